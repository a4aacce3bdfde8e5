package codegen_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

var stress = os.Getenv("NDBRIDGE_STRESS") == "1"

// disguised is a device that claims other limits, so that a machine with no GPU
// runs a GPU's kernels too.
type disguised struct {
	*opencl.Device
	limits codegen.Limits
}

func (d disguised) Limits() codegen.Limits                            { return d.limits }
func (d disguised) Prepare(p *kernel.Program) (backend.Kernel, error) { return codegen.Prepare(d, p) }

func eachDisguise(t *testing.T, test func(*testing.T, disguised)) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		eachLimits(t, func(t *testing.T, limits codegen.Limits) {
			cltest.SkipUnfit(t, d, limits)
			limits.LaunchSteps = 1 << 20 // so that small work is cut as large work is
			test(t, disguised{d, limits})
		})
	})
}

func alloc(t testing.TB, d *opencl.Device, bytes int) backend.Memory {
	block, err := d.Alloc(bytes, backend.Plain)
	must(t, err)
	t.Cleanup(func() { d.Free(block) })
	return block
}

func asBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

func upload[T any](t testing.TB, d *opencl.Device, values []T) backend.Memory {
	block := alloc(t, d, len(asBytes(values)))
	must(t, d.Upload(block, 0, asBytes(values)))
	return block
}

func download[T any](t testing.TB, d *opencl.Device, block backend.Memory, count int) []T {
	values := make([]T, count)
	must(t, d.Download(asBytes(values), block, 0))
	return values
}

// Package opencl runs the suite on each device's own kernels.
func TestSuiteInDisguise(t *testing.T) {
	if !stress {
		t.Skip("compiles many kernels: set NDBRIDGE_STRESS=1")
	}
	eachDisguise(t, func(t *testing.T, d disguised) { backendtest.RunPrograms(t, d) })
}

func TestOutputsInAGPUsKernels(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) { backendtest.RunOutputs(t, disguised{d, gpuLimits}) })
}

// mixed is int64(x)*c + int64(y), for an int8 x and a complex64 y.
func mixed(r kernel.Reduction) *kernel.Program {
	return &kernel.Program{Reduction: r, Instrs: []kernel.Instr{
		{Code: kernel.Load, Type: dtype.Int8},
		{Code: kernel.Load, Type: dtype.Complex64, Slot: 1},
		{Code: kernel.Const, Type: dtype.Int64},
		{Code: kernel.Cast, Type: dtype.Int64, Args: [3]kernel.Value{0}},
		{Code: kernel.Cast, Type: dtype.Int64, Args: [3]kernel.Value{1}},
		{Code: kernel.Apply, Type: dtype.Int64, Op: op.Multiply, Args: [3]kernel.Value{3, 2}},
		{Code: kernel.Apply, Type: dtype.Int64, Op: op.Add, Args: [3]kernel.Value{5, 4}},
	}}
}

// randomShape has up to most points, often in multiples of a vector's lanes.
func randomShape(random *rand.Rand, leastRank, most int) []int {
	shape := make([]int, leastRank+[]int{0, 0, 1, 2, 3, 9, 62}[random.IntN(7)])
	for i, d := range random.Perm(len(shape)) {
		limit := min(most, 1<<random.IntN(18))
		if len(shape)-i > 3 {
			limit = min(most, 3)
		}
		shape[d] = 1 + random.IntN(limit)
		if shape[d] > 8 && random.IntN(2) == 0 {
			shape[d] &^= 7
		}
		most /= shape[d]
	}
	return shape
}

// randomOperand lies in a block of size elements, in C order or in any other,
// with axes reversed or broadcast.
func randomOperand(random *rand.Rand, block backend.Memory, size int, shape []int, plain bool) backend.Operand {
	o := backend.Operand{Memory: block, Strides: layout.Dense(shape, nil).Strides}
	o.Offset = random.IntN(2) * random.IntN(size-layout.Size(shape)+1)
	if plain {
		return o
	}
	stride := 1
	for _, d := range random.Perm(len(shape)) {
		o.Strides[d] = stride * []int{1, 1, 1, 1, -1, 0}[random.IntN(6)]
		o.Offset += max(0, -o.Strides[d]) * (shape[d] - 1)
		stride *= shape[d]
	}
	return o
}

// positions lists an operand's elements in C order.
func positions(o backend.Operand, shape []int) []int {
	all := []int{o.Offset}
	for d, extent := range shape {
		if extent == 1 {
			continue
		}
		next := make([]int, 0, len(all)*extent)
		for _, at := range all {
			for i := range extent {
				next = append(next, at+i*o.Strides[d])
			}
		}
		all = next
	}
	return all
}

func reduceOnHost(r kernel.Reduction, row []int64) (result int64) {
	if r == kernel.ArgMax {
		return int64(slices.Index(row, slices.Max(row)))
	}
	for _, value := range row {
		result += value
	}
	return result
}

// TestRandomGeometry takes three programs through every plan.
func TestRandomGeometry(t *testing.T) {
	const factor = -3
	size, trials := 1<<16, 100
	if testing.Short() {
		size, trials = 1<<11, 20
	}
	eachDisguise(t, func(t *testing.T, d disguised) {
		random := rand.New(rand.NewPCG(1, 2))
		xs, ys := make([]int8, size), make([]complex64, size)
		for i := range xs {
			xs[i], ys[i] = int8(random.Int()), complex(float32(random.IntN(9)), 1)
		}
		x, y := upload(t, d.Device, xs), upload(t, d.Device, ys)
		stored := make([]int64, size)
		out := upload(t, d.Device, stored)
		pool := backendtest.NewCheckedAllocator(t, d)

		for _, r := range []kernel.Reduction{kernel.NoReduction, kernel.Sum, kernel.ArgMax} {
			k, err := d.Prepare(mixed(r))
			must(t, err)
			for range trials {
				l := &backend.Launch{Scratch: backend.Scratch{Pool: pool}, Shape: randomShape(random, 1, size)}
				if r != kernel.NoReduction {
					l.Shape = randomShape(random, 2, size)
					l.Reduced = 1 + random.IntN(len(l.Shape)-1)
				}
				kept, plain := l.Shape[:len(l.Shape)-l.Reduced], random.IntN(3) == 0
				l.Out = randomOperand(random, out, size, kept, true)
				l.Inputs = []backend.Operand{
					randomOperand(random, x, size, l.Shape, plain), randomOperand(random, y, size, l.Shape, plain),
				}
				l.Consts = []dtype.Bits{dtype.FromInt(dtype.Int64, factor)}
				must(t, k.Run(l))

				inY := positions(l.Inputs[1], l.Shape)
				values := make([]int64, len(inY))
				for i, at := range positions(l.Inputs[0], l.Shape) {
					values[i] = int64(xs[at])*factor + int64(real(ys[inY[i]]))
				}
				length := len(values) / layout.Size(kept)
				for row, at := range positions(l.Out, kept) {
					stored[at] = reduceOnHost(r, values[row*length:][:length])
				}
				if !slices.Equal(download[int64](t, d.Device, out, size), stored) {
					t.Fatalf("reduction %d is wrong for %+v", r, l)
				}
			}
		}
	})
}

// TestLargestProgram has more constants than fit among a kernel's arguments.
func TestLargestProgram(t *testing.T) {
	eachDisguise(t, func(t *testing.T, d disguised) {
		p := program(dtype.Complex64, kernel.Sum, largest)
		k, err := d.Prepare(p)
		must(t, err)
		l := launchOf(p, backendtest.NewCheckedAllocator(t, d), []int{2, 3})
		l.Out.Memory = alloc(t, d.Device, 16)
		in := upload(t, d.Device, []complex64{1, 2i, 3, 4i, 5, 6i})
		for slot := range l.Inputs {
			l.Inputs[slot].Memory = in
		}
		must(t, k.Run(l))
		const constants = 3 * 2 * kernel.MaxConsts
		want := []complex64{kernel.MaxInputs*(4+2i) + constants, kernel.MaxInputs*(5+10i) + constants}
		if got := download[complex64](t, d.Device, l.Out.Memory, 2); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// TestPast32Bits fills more than 2^32 bytes, changes the last, and finds it.
func TestPast32Bits(t *testing.T) {
	const rows, columns = 1<<16 + 1, 1<<16 + 3
	const n = rows * columns
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		if !d.Info().GPU || d.Info().MaxAlloc < n {
			t.Skip("needs a GPU with room for 4 GiB")
		}
		block, result := alloc(t, d, n), alloc(t, d, 8)
		run := func(r kernel.Reduction, write func(*kerneltest.Builder), out backend.Memory, shape ...int) {
			p := program(dtype.Uint8, r, write)
			k, err := d.Prepare(p)
			must(t, err)
			l := launchOf(p, d, shape)
			l.Out.Memory = out
			for slot := range l.Inputs {
				l.Inputs[slot].Memory = block
			}
			must(t, k.Run(l))
		}
		run(kernel.NoReduction, func(b *kerneltest.Builder) { b.Constant() }, block, n)
		run(kernel.NoReduction, scaled, block, rows, columns)
		run(kernel.NoReduction, scaled, block, n)
		run(kernel.Min, kerneltest.Copy, result, 1, n)
		if least := download[uint8](t, d, result, 1)[0]; least != 8 {
			t.Errorf("the least element is %d, want 8", least)
		}
		must(t, d.Upload(block, n-1, []byte{9}))
		run(kernel.ArgMax, kerneltest.Copy, result, 1, n)
		if at := download[int64](t, d, result, 1)[0]; at != n-1 {
			t.Errorf("the greatest element is at %d, want %d", at, n-1)
		}
	})
}
