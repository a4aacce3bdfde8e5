package decompose

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/parallel"
	"ndbridge/internal/profile"
)

var library gonum.Implementation

// output is the type of one result, and its shape for one matrix.
type output struct {
	dtype array.DType
	shape []int
}

// task is the work on one matrix. All are in row-major order, and in double precision.
type task struct {
	a []float64 // which may be overwritten
	// outputs start as zeros, and hold complex numbers as pairs.
	outputs [][]float64
	room    []float64
}

// withRoom asks a routine how much room it would like, and then runs it.
func (t *task) withRoom(routine func(room []float64, size int)) {
	var best [1]float64
	routine(best[:], -1)
	size := max(int(best[0]), 1)
	t.room = slices.Grow(t.room[:0], size)[:size]
	routine(t.room, size)
}

// onHost runs a routine on a cpu copy of each matrix, on every core, and puts its outputs on a's device.
func onHost(a *array.Array, outputs []output, routine func(*task) (converged bool)) []*array.Array {
	if a.Err() != nil {
		return fail(a.Err())
	}
	if a.DType().Is(dtype.Complex) {
		return fail(errs.New(errs.ErrUnsupported, "gonum's LAPACK does not take %s", a.DType()))
	}
	batch, _, _ := sides(a)
	count, cpu := layout.Size(batch), array.CPU()
	copied := a.CopyAs(array.Spec{Device: cpu, DType: array.Float64})
	stack, err := array.View[float64](copied)
	results, stacks := make([]*array.Array, len(outputs)), make([][]float64, len(outputs))
	for i := 0; err == nil && i < len(outputs); i++ {
		results[i] = copied.NewEmpty(dtype.Promote(outputs[i].dtype, array.Float64), slices.Concat(batch, outputs[i].shape)...)
		stacks[i], err = doublesOf(results[i])
	}
	if err != nil {
		return fail(err)
	}
	if slices.ContainsFunc(stacks, func(s []float64) bool { return len(s) > 0 }) {
		err = inParallel(count, stack, stacks, routine)
	}
	for i, result := range results {
		results[i] = result.OrFail(err).CopyAs(array.Spec{Device: a.Device(), DType: outputs[i].dtype})
	}
	return results
}

func inParallel(count int, stack []float64, stacks [][]float64, routine func(*task) bool) error {
	const leastChunk = 1 << 12 // elements
	step := max(leastChunk/max(len(stack)/count, 1), 1)
	loop, start := parallel.Loop{Chunks: (count + step - 1) / step, Interruptible: true}, time.Now()
	err := loop.Run(func(_, chunk int) error {
		t := task{outputs: make([][]float64, len(stacks))}
		for i := chunk * step; i < min(count, (chunk+1)*step); i++ {
			nth := func(all []float64) []float64 { return all[i*(len(all)/count):][:len(all)/count] }
			for j := range stacks {
				t.outputs[j] = nth(stacks[j])
				clear(t.outputs[j])
			}
			if t.a = nth(stack); slices.ContainsFunc(t.a, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
				return errs.New(errs.ErrValue, "a matrix has an element that is not finite")
			}
			if !routine(&t) {
				return errs.New(errs.ErrValue, "the iteration did not converge")
			}
		}
		return nil
	})
	if profile.On() {
		profile.Record(profile.Event{Kind: profile.Fallback, Device: "host", Start: start, Duration: time.Since(start), Count: 1, Bytes: 8 * len(stack)})
	}
	return err
}

func doublesOf(a *array.Array) ([]float64, error) {
	if a.Err() != nil || a.DType() == array.Float64 {
		return array.View[float64](a)
	}
	numbers, err := array.View[complex128](a)
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(numbers))), 2*len(numbers)), err
}

// count is the number of vectors in a factor along one side of a matrix.
func (size FactorSize) count(side, other int) int {
	if size == CompleteFactors {
		return side
	}
	return min(side, other)
}

// setIdentity is for the complete factors of an empty matrix, which LAPACK leaves alone.
func setIdentity(zeros []float64, n int) {
	for i := 0; i < len(zeros); i += n + 1 {
		zeros[i] = 1
	}
}

func hostQR(a *array.Array, size FactorSize) []*array.Array {
	_, m, n := sides(a)
	k, count := min(m, n), size.count(m, n)
	return onHost(a, []output{{a.DType(), []int{m, count}}, {a.DType(), []int{count, n}}}, func(t *task) bool {
		q, r, scales := t.outputs[0], t.outputs[1], make([]float64, k)
		if k == 0 {
			setIdentity(q, m)
			return true
		}
		t.withRoom(func(room []float64, size int) { library.Dgeqrf(m, n, t.a, n, scales, room, size) })
		library.Dlacpy(blas.Upper, k, n, t.a, n, r, n)
		library.Dlacpy(blas.Lower, m, k, t.a, n, q, count)
		t.withRoom(func(room []float64, size int) { library.Dorgqr(m, count, k, q, count, scales, room, size) })
		return true
	})
}

func hostSVD(a *array.Array, vectors bool, size FactorSize) []*array.Array {
	_, m, n := sides(a)
	left, right, job := size.count(m, n), size.count(n, m), lapack.SVDNone
	outputs := []output{{a.DType(), []int{min(m, n)}}}
	if vectors {
		outputs = []output{{a.DType(), []int{m, left}}, outputs[0], {a.DType(), []int{right, n}}}
		job = map[FactorSize]lapack.SVDJob{ReducedFactors: lapack.SVDStore, CompleteFactors: lapack.SVDAll}[size]
	}
	return onHost(a, outputs, func(t *task) (converged bool) {
		u, values, vh := t.outputs[0], t.outputs[len(outputs)/2], t.outputs[len(outputs)-1]
		if len(t.a) == 0 {
			setIdentity(u, m)
			setIdentity(vh, n)
			return true
		}
		t.withRoom(func(room []float64, size int) {
			converged = library.Dgesvd(job, job, m, n, t.a, n, values, u, left, vh, n, room, size)
		})
		return converged
	})
}

func hostEigh(a *array.Array, vectors bool) []*array.Array {
	_, n, _ := sides(a)
	outputs, job := []output{{a.DType(), []int{n}}}, lapack.EVNone
	if vectors {
		outputs, job = append(outputs, output{a.DType(), []int{n, n}}), lapack.EVCompute
	}
	return onHost(a, outputs, func(t *task) (converged bool) {
		t.withRoom(func(room []float64, size int) {
			converged = library.Dsyev(job, blas.Upper, n, t.a, n, t.outputs[0], room, size)
		})
		if vectors {
			copy(t.outputs[1], t.a)
		}
		return converged
	})
}

func hostEig(a *array.Array, vectors bool) []*array.Array {
	if a.Err() != nil {
		return fail(a.Err())
	}
	_, n, _ := sides(a)
	pairs := dtype.Promote(a.DType(), array.Complex64)
	outputs, job := []output{{pairs, []int{n}}}, lapack.RightEVNone
	if vectors {
		outputs, job = append(outputs, output{pairs, []int{n, n}}), lapack.RightEVCompute
	}
	return onHost(a, outputs, func(t *task) bool {
		re, im, unconverged := make([]float64, n), make([]float64, n), 0
		// LAPACK's real form of the vectors goes in the second half of their output.
		out := t.outputs[len(outputs)-1]
		packed := out[len(out)/2:]
		t.withRoom(func(room []float64, size int) {
			unconverged = library.Dgeev(lapack.LeftEVNone, job, n, t.a, n, re, im, nil, 1, packed, n, room, size)
		})
		for j := range n {
			t.outputs[0][2*j], t.outputs[0][2*j+1] = re[j], im[j]
		}
		for i := 0; vectors && i < n; i++ {
			copy(re, packed[i*n:])
			unpackRow(out[2*i*n:], re, im)
		}
		return unconverged == 0
	})
}

// unpackRow spells out conjugate eigenvectors, whose two columns hold the parts of the first.
func unpackRow(pairs, packed, imaginaryValues []float64) {
	for j, im := range imaginaryValues {
		switch {
		case im > 0:
			pairs[2*j], pairs[2*j+1] = packed[j], packed[j+1]
		case im < 0:
			pairs[2*j], pairs[2*j+1] = packed[j-1], -packed[j]
		default:
			pairs[2*j], pairs[2*j+1] = packed[j], 0
		}
	}
}
