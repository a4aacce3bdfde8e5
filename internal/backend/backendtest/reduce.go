package backendtest

import (
	"fmt"
	"math"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// reductionCase is an index space whose last axes are reduced.
type reductionCase struct {
	name    string
	shape   []int
	reduced int
	in, out arrangement
}

// commonReductions run for every reduction and type.
var commonReductions = []reductionCase{
	{"full", []int{1, 70_001}, 1, shifted(1), uniform},
	{"rows", []int{13, 1031}, 1, contiguous, contiguous},
	{"columns", []int{67, 301}, 1, transposed, contiguous},
}

// rareReductions run for two programs, unless under stress.
var rareReductions = []reductionCase{
	{"rows of one", []int{1031, 1}, 1, contiguous, contiguous},
	{"tiny rows", []int{10_007, 3}, 1, contiguous, spaced},
	{"short rows", []int{301, 33}, 1, padded, reversed},
	{"long rows", []int{3, 40_009}, 1, padded, spaced},
	{"short columns", []int{10_007, 3}, 1, transposed, contiguous},
	{"long columns", []int{3, 40_009}, 1, transposed, reversed},
	{"backwards", []int{2, 20_011}, 1, reversed, contiguous},
	{"broadcast rows", []int{5, 1031}, 1, repeated(0), contiguous},
	{"broadcast values", []int{5, 1031}, 1, repeated(1), contiguous},
	{"full over two axes", []int{1, 131, 257}, 2, transposed, contiguous},
	{"two kept axes", []int{9, 17, 65}, 1, transposed, padded},
	{"several of each", []int{3, 5, 7, 4, 33}, 3, transposed, padded},
}

func testReduce(r *rig) {
	for _, c := range []struct {
		name        string
		how         kernel.Reduction
		all, sample []dtype.DType
	}{
		{"sum", kernel.Sum, summable, []dtype.DType{dtype.Int64, dtype.Float32, dtype.Complex128}},
		{"prod", kernel.Prod, summable, []dtype.DType{dtype.Complex64}},
		{"min", kernel.Min, ordered, []dtype.DType{dtype.Bool, dtype.Float64}},
		{"max", kernel.Max, ordered, []dtype.DType{dtype.Int8}},
		{"argmin", kernel.ArgMin, ordered, []dtype.DType{dtype.Uint64}},
		{"argmax", kernel.ArgMax, ordered, []dtype.DType{dtype.Float32}},
	} {
		r.run(c.name, func(r *rig) {
			r.eachType(c.all, c.sample, func(r *rig, t dtype.DType) { testReduction(r, c.how, t) })
		})
	}
	r.run("fused", testFusedReduction)
	r.run("range", func(r *rig) { r.eachFloat(testProductRange) })
	r.run("accuracy", testSumAccuracy)
}

func (r *rig) reduction(how kernel.Reduction, t dtype.DType, c reductionCase, values source) *job {
	j := &job{Program: kernel.Program{Reduction: how}, shape: c.shape, reduced: c.reduced}
	j.load(r.newView(t, c.in(c.shape), values))
	return j
}

func testReduction(r *rig, how kernel.Reduction, t dtype.DType) {
	cases := append([]reductionCase(nil), commonReductions...)
	if stress || t == dtype.Float32 {
		cases = append(cases, rareReductions...)
		for _, n := range lengths() {
			cases = append(cases, reductionCase{fmt.Sprint(n), []int{1, n}, 1, contiguous, contiguous})
		}
	}
	for _, c := range cases {
		r.run(c.name, func(r *rig) {
			j := r.reduction(how, t, c, r.reducible(how, t, layout.Size(c.shape[len(c.shape)-c.reduced:])))
			r.check(j, r.output(j, c.out))
		})
	}
	if how == kernel.Sum || how == kernel.Prod {
		return
	}
	// Rows of one extreme value show a wrong identity, and a tie that is lost.
	r.run("all alike", func(r *rig) {
		for _, x := range extremes(t) {
			for _, in := range []arrangement{contiguous, transposed} {
				j := r.reduction(how, t, reductionCase{shape: []int{3, 1031}, reduced: 1, in: in}, r.oneOf(x))
				r.check(j, r.output(j, contiguous))
			}
		}
	})
}

// reducible yields values for rows of a length. For a comparison, some rows
// have no extreme value or NaN, and others have several.
func (r *rig) reducible(how kernel.Reduction, t dtype.DType, length int) source {
	switch {
	case how == kernel.Sum || how == kernel.Prod:
		return r.exact(how, t, length)
	case t != dtype.Bool:
		return r.mix(r.spread(t), r.oneOf(extremes(t)...), 2+length/4)
	case how == kernel.Min || how == kernel.ArgMin:
		return r.mix(r.between(t, 1, 1), r.anyBytes(t), 2+length/4)
	}
	return r.mix(r.between(t, 0, 0), r.anyBytes(t), 2+length/4)
}

// testFusedReduction sums a program that has every kind of instruction.
func testFusedReduction(r *rig) {
	const t = dtype.Int64
	for _, c := range commonReductions {
		j := &job{Program: kernel.Program{Reduction: kernel.Sum}, shape: c.shape, reduced: c.reduced}
		by := j.cast(j.load(r.newView(dtype.Uint8, c.in(c.shape), r.spread(dtype.Uint8))), t)
		picked := j.gather(view{r.newBuffer(t, 1, 256, r.spread(t)), uniform(c.shape)}, by)
		j.apply(op.Multiply, picked, j.apply(op.Add, j.position(reversed(c.shape)), j.constant(t, dtype.Bits{5})))
		r.check(j, r.output(j, c.out))
	}
}

// testSumAccuracy adds so many tenths that a running float32 total would be out
// by a percent, and totals in a few dozen lanes by far more than is allowed.
func testSumAccuracy(r *rig) {
	const t, count = dtype.Float32, 3_000_000
	const tolerance = 32 * 0x1p-24
	values := r.newBuffer(t, 0, count, r.mix(r.oneOf(floats(t, 0.1)...), r.oneOf(floats(t, 0.3, 1.7)...), 100))
	for _, l := range []layout.Layout{contiguous([]int{1, count}), transposed([]int{3, count / 3})} {
		j := &job{Program: kernel.Program{Reduction: kernel.Sum}, shape: l.Shape, reduced: 1}
		j.load(view{values, l})
		out := r.output(j, contiguous)
		r.repeatable(out.buffer, func() { r.must(r.launch(j, out)) })
		sums := r.contents(out.buffer)
		for row := range l.Shape[0] {
			want := 0.0
			for i := range l.Shape[1] {
				want += real(number(t, values.at(row*l.Strides[0]+i*l.Strides[1])))
			}
			if got := real(number(t, sums.at(row))); math.IsNaN(got) || math.Abs(got-want) > tolerance*want {
				r.Errorf("shape %v: sum %d is %v, want %v", l.Shape, row, got, want)
			}
		}
	}
}
