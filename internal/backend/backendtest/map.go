package backendtest

import (
	"fmt"
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func testMap(r *rig) {
	r.run("lengths", testMapLengths)
	r.run("layouts", testMapLayouts)
	r.run("in place", testInPlace)
	r.run("copy", func(r *rig) { r.eachType(dtype.All, dtype.All, testCopy) })
	r.run("fill", func(r *rig) { r.eachType(dtype.All, []dtype.DType{dtype.Int8, dtype.Complex128}, testFill) })
	r.run("position", testPosition)
	r.run("gather", func(r *rig) { r.eachType(dtype.All, []dtype.DType{dtype.Bool, dtype.Complex64}, testGather) })
	r.run("mixed types", testMixedTypes)
	r.run("limits", testLimits)
}

// multiplyAdd is x*y + c. A backend that contracted it would round differently.
func (r *rig) multiplyAdd(shape []int, x, y arrangement) *job {
	const t = dtype.Float32
	j, values := &job{shape: shape}, r.spread(t)
	product := j.apply(op.Multiply, j.load(r.newView(t, x(shape), values)), j.load(r.newView(t, y(shape), values)))
	j.apply(op.Add, product, j.constant(t, values()))
	return j
}

func testMapLengths(r *rig) {
	for _, n := range lengths() {
		r.run(fmt.Sprint(n), func(r *rig) {
			j := r.multiplyAdd([]int{n}, contiguous, contiguous)
			r.check(j, r.output(j, contiguous))
		})
	}
}

func testMapLayouts(r *rig) {
	for _, c := range []struct {
		name      string
		shape     []int
		out, x, y arrangement
	}{
		{"misaligned inputs", []int{4099}, contiguous, shifted(1), shifted(2)},
		{"misaligned output", []int{4099}, shifted(3), contiguous, contiguous},
		{"misaligned alike", []int{4099}, shifted(1), shifted(1), shifted(1)},
		{"reversed input", []int{70_001}, contiguous, reversed, spaced},
		{"reversed output", []int{4099}, reversed, contiguous, reversed},
		{"spaced output", []int{4099}, spaced, contiguous, contiguous},
		{"one element for all", []int{4099}, contiguous, contiguous, uniform},
		{"one element alone", []int{1}, uniform, uniform, uniform},
		{"row and column", []int{67, 129}, contiguous, repeated(0), repeated(1)},
		{"short rows", []int{5003, 3}, contiguous, padded, repeated(0)},
		{"long rows", []int{3, 20_011}, padded, padded, repeated(1)},
		{"transposed", []int{257, 131}, contiguous, transposed, contiguous},
		{"all transposed", []int{64, 128}, padded, transposed, transposed},
		{"rank 3", []int{7, 33, 18}, padded, transposed, reversed},
		{"rank 20", slices.Repeat([]int{2, 1, 2, 1, 2}, 4), spaced, transposed, reversed},
	} {
		r.run(c.name, func(r *rig) {
			j := r.multiplyAdd(c.shape, c.x, c.y)
			r.check(j, r.output(j, c.out))
		})
	}
}

// testInPlace would see an element that is computed twice, as by a last vector
// that overlaps the one before.
func testInPlace(r *rig) {
	for _, arrange := range []arrangement{contiguous, shifted(1), reversed} {
		for slot := range 2 {
			j := r.multiplyAdd([]int{10_007}, arrange, arrange)
			r.check(j, j.inputs[slot])
		}
	}
}

// anyBytes is awkward, but its bools are bytes other than 0 and 1 too.
func (r *rig) anyBytes(t dtype.DType) source {
	if t == dtype.Bool {
		return r.oneOf(dtype.Bits{0}, dtype.Bits{0}, dtype.Bits{1}, dtype.Bits{2}, dtype.Bits{128}, dtype.Bits{255})
	}
	return r.awkward(t)
}

func testCopy(r *rig, t dtype.DType) {
	copies := func(shape []int, to, from arrangement) {
		j := &job{shape: shape}
		j.load(r.newView(t, from(shape), r.anyBytes(t)))
		r.check(j, r.output(j, to))
	}
	copies([]int{37, 67}, padded, transposed)
	if stress || t == dtype.Bool {
		copies([]int{5001}, contiguous, contiguous)
		copies([]int{5001}, shifted(1), shifted(3))
		copies([]int{5001}, spaced, reversed)
	}
}

func testFill(r *rig, t dtype.DType) {
	for _, arrange := range []arrangement{contiguous, spaced} {
		j := &job{shape: []int{5001}}
		j.constant(t, r.spread(t)())
		r.check(j, r.output(j, arrange))
	}
}

// testPosition goes past 32 bits and below zero, which costs no memory here.
func testPosition(r *rig) {
	for _, l := range []layout.Layout{
		contiguous([]int{5001}),
		{Shape: []int{5001}, Strides: []int{1 << 20}, Offset: -7},
		{Shape: []int{33, 65}, Strides: []int{-1 << 33, 3}, Offset: 1 << 35},
	} {
		j := &job{shape: l.Shape}
		j.position(l)
		r.check(j, r.output(j, contiguous))
	}
}

// testGather picks from each row of a table, either side of the row's middle.
func testGather(r *rig, t dtype.DType) {
	const rows, width, picks = 19, 101, 263
	shape := []int{rows, picks}
	table := r.newBuffer(t, 0, rows*width, r.anyBytes(t))
	middles := layout.Layout{Shape: shape, Strides: []int{width, 0}, Offset: width / 2}
	j := &job{shape: shape}
	by := j.load(r.newView(dtype.Int64, contiguous(shape), r.between(dtype.Int64, -width/2, width/2)))
	j.gather(view{table, middles}, by)
	r.check(j, r.output(j, contiguous))
}

// testMixedTypes has elements of four widths, and values that are used twice.
func testMixedTypes(r *rig) {
	shape := []int{9001}
	j := &job{shape: shape}
	input := func(t dtype.DType) kernel.Value { return j.load(r.newView(t, contiguous(shape), r.anyBytes(t))) }
	count := j.apply(op.Add, j.cast(input(dtype.Bool), dtype.Int16), j.cast(input(dtype.Int8), dtype.Int16))
	x := j.apply(op.Add, j.cast(count, dtype.Float32), j.cast(j.position(contiguous(shape)), dtype.Float32))
	y := j.cast(input(dtype.Float16), dtype.Float32)
	least := j.apply(op.Where, j.apply(op.Less, x, y), x, y)
	j.cast(j.apply(op.Where, input(dtype.Bool), least, x), dtype.Float16)
	r.check(j, r.output(j, contiguous))
}

// testLimits runs the largest program, with all its inputs live at once.
func testLimits(r *rig) {
	const t = dtype.Uint32
	shape := []int{5, 7, 31}
	arrangements := []arrangement{contiguous, transposed, reversed, spaced, repeated(1)}
	j := &job{shape: shape}
	for slot := range kernel.MaxInputs {
		j.load(r.newView(t, arrangements[slot%len(arrangements)](shape), r.exact(kernel.Prod, t, 0)))
	}
	for range kernel.MaxConsts {
		j.constant(t, r.exact(kernel.Prod, t, 0)())
	}
	const leaves = kernel.MaxInputs + kernel.MaxConsts
	total := kernel.Value(leaves - 1)
	for i := 0; len(j.Instrs) < kernel.MaxInstrs; i++ {
		total = j.apply([]op.Op{op.Multiply, op.Add}[i%2], total, kernel.Value(i%leaves))
	}
	r.check(j, r.output(j, contiguous))
}
