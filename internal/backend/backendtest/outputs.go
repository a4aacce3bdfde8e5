package backendtest

import (
	"fmt"
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// store has the job store a value, or its reduction, in a poisoned operand.
func (r *rig) store(j *job, how kernel.Reduction, v kernel.Value, arrange arrangement) kernel.Value {
	in := kernel.Instr{Code: kernel.Store, Type: j.Instrs[v].Type, Args: [3]kernel.Value{v}}
	if how == kernel.NoReduction {
		return j.read(in, r.newView(in.Type, arrange(j.shape), nil))
	}
	in.Code, in.Reduction = kernel.Reduce, how
	out := r.newView(in.Type, arrange(j.shape[:len(j.shape)-j.reduced]), nil)
	out.layout.Shape, out.layout.Strides = j.shape, slices.Concat(out.layout.Strides, make([]int, j.reduced))
	return j.read(in, out)
}

// endAt makes an earlier value the job's result.
func (j *job) endAt(result kernel.Value) { j.Trailing = uint8(len(j.Instrs)-1) - uint8(result) }

func testSeveralOutputs(r *rig) {
	for _, c := range []struct {
		shape   []int
		in, out arrangement
	}{
		{[]int{5003}, contiguous, contiguous},
		{[]int{67, 45}, padded, transposed},
		{[]int{3, 5, 7, 2, 9}, reversed, spaced},
	} {
		r.run(fmt.Sprint(c.shape), func(r *rig) {
			j := &job{shape: c.shape}
			x := j.load(r.newView(dtype.Float32, c.in(c.shape), r.spread(dtype.Float32)))
			square := j.apply(op.Multiply, x, x)
			result := j.apply(op.Add, square, x)
			r.store(j, kernel.NoReduction, square, c.out)
			r.store(j, kernel.NoReduction, j.apply(op.Less, x, result), contiguous)
			r.store(j, kernel.NoReduction, x, c.in)
			r.store(j, kernel.NoReduction, result, contiguous)
			j.endAt(result)
			r.check(j, r.output(j, c.out))
		})
	}
}

func testSeveralReductions(r *rig) {
	for _, c := range slices.Concat(commonReductions, rareReductions) {
		r.run(c.name, func(r *rig) {
			j := r.reduction(kernel.Sum, dtype.Float32, c, r.between(dtype.Float32, -9, 9))
			r.store(j, kernel.Max, 0, contiguous)
			r.store(j, kernel.Sum, j.apply(op.Multiply, 0, 0), c.out)
			j.endAt(0)
			r.check(j, r.output(j, c.out))
		})
	}
}

// testMeans divides by powers of two, which every device does exactly.
func testMeans(r *rig) {
	t := dtype.Float32
	for _, shape := range [][]int{{1, 1 << 17}, {33, 1}, {301, 16}, {3, 2048}} {
		r.run(fmt.Sprint(shape), func(r *rig) {
			c := reductionCase{"", shape, 1, contiguous, spaced}
			j := r.reduction(kernel.Mean, t, c, r.between(t, -9, 9))
			r.check(j, r.output(j, c.out))
			r.store(j, kernel.Mean, j.apply(op.Multiply, 0, 0), c.out)
			j.endAt(0)
			r.check(j, r.output(j, c.out))
			if shape[1] > 1 && shape[1] <= kernel.MaxRow {
				j = r.reduction(kernel.NoReduction, t, c, r.between(t, -9, 9))
				j.apply(op.Add, 0, r.store(j, kernel.Mean, 0, c.out))
				r.check(j, r.output(j, c.out))
			}
		})
	}
}

func testRowPrograms(r *rig) {
	for _, c := range []reductionCase{
		{"one row", []int{1, kernel.MaxRow}, 1, shifted(1), contiguous},
		{"tiny rows", []int{5003, 2}, 1, contiguous, contiguous},
		{"short rows", []int{301, 33}, 1, padded, padded},
		{"long rows", []int{7, 1031}, 1, reversed, spaced},
		{"four kept axes", []int{3, 2, 5, 2, 130}, 1, transposed, reversed},
	} {
		for _, how := range []kernel.Reduction{kernel.NoReduction, kernel.Min} {
			r.run(fmt.Sprint(c.name, how), func(r *rig) {
				t := dtype.Float32
				j := r.reduction(how, t, c, r.between(t, -9, 9))
				greatest := r.store(j, kernel.Max, 0, contiguous)
				shifted := j.apply(op.Add, 0, j.apply(op.Multiply, greatest, j.constant(t, dtype.FromInt(t, -2))))
				total := r.store(j, kernel.Sum, shifted, c.out)
				r.store(j, kernel.Min, 0, spaced)
				j.apply(op.Add, j.apply(op.Where, j.apply(op.Less, 0, greatest), shifted, total), total)
				r.check(j, r.output(j, c.out))
			})
		}
	}
}

// testStencils reads shifted views of rows that have gaps between them.
func testStencils(r *rig) {
	for _, shape := range [][]int{{61, 59}, {9, 7, 23}, {700, 13}, {5, 200}} {
		r.run(fmt.Sprint(shape), func(r *rig) {
			t, j := dtype.Float32, &job{shape: shape}
			field := r.newView(t, padded(shape), r.spread(t))
			sum := j.apply(op.Add, j.load(field), j.load(r.newView(t, padded(shape), r.spread(t))))
			sum = j.apply(op.Multiply, sum, j.load(r.newView(t, contiguous(shape), r.spread(t))))
			sum = j.apply(op.Add, sum, j.load(r.newView(t, padded(shape), r.spread(t))))
			j.apply(op.Add, sum, j.constant(t, dtype.FromInt(t, 3)))
			r.check(j, r.output(j, padded))
			r.check(j, r.output(j, contiguous))
			r.check(j, field)
		})
	}
}
