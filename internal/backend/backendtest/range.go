package backendtest

import (
	"fmt"
	"math"
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
)

// sequence gives the factor at each step of a row.
type sequence func(step, length int) float64

// farFlung lists rows whose running product is exact and in range, though the
// product of other groups of their factors is not.
func farFlung(t dtype.DType) []sequence {
	huge, least := 0x1p100, float64(math.SmallestNonzeroFloat32)
	if dtype.NeedsFP64(t) {
		huge, least = 0x1p900, math.SmallestNonzeroFloat64
	}
	cycle := func(values ...float64) sequence {
		return func(step, _ int) float64 { return values[step%len(values)] }
	}
	// midway has ones, then some values, then another for the rest of the row.
	midway := func(rest float64, values ...float64) sequence {
		return func(step, length int) float64 {
			if step -= length / 2; step < 0 {
				return 1
			} else if step < len(values) {
				return values[step]
			}
			return rest
		}
	}
	rows := []sequence{
		cycle(huge, -1/huge),
		cycle(1/huge, huge, huge, 1/huge),
		midway(-huge, 0),
		midway(-huge, 1/huge, 1/huge), // the zero of an underflow lasts too
		midway(1, least, huge, 2),
		midway(1, 1/huge, least*huge, huge),
		midway(1, math.NaN()),
	}
	if t.Is(dtype.Float) {
		rows = append(rows,
			midway(1/huge, math.Inf(-1)), midway(1, 1/huge, 1/huge, math.Inf(1)), midway(huge, 1))
	}
	return rows
}

// A zero product has the sign of its factors, unless it is complex.
func sameProduct(t dtype.DType, got, want dtype.Bits) bool {
	if t.Is(dtype.Complex) {
		return equal(t, got, want) || isNaN(t, got) && isNaN(t, want)
	}
	return identical(t, got, want)
}

// eachFloat runs a subtest for each layout of a product's Total.
func (r *rig) eachFloat(test func(*rig, dtype.DType)) {
	floats := []dtype.DType{dtype.Float32, dtype.Float64, dtype.Complex64, dtype.Complex128}
	r.eachType(floats, []dtype.DType{dtype.Float32, dtype.Complex64, dtype.Complex128}, test)
}

// rowsOf lays the sequences out in turn, each along a run of length points of
// the layout. Complex values are turned by right angles.
func (r *rig) rowsOf(t dtype.DType, l layout.Layout, length int, rows []sequence) source {
	low, high := l.Span()
	values, i := make([]dtype.Bits, high-low), 0
	for at := range points(l.Shape, []layout.Layout{l}) {
		x := rows[i/length%len(rows)](i%length, length)
		z := complex(x, 0)
		if t.Is(dtype.Complex) && r.random.IntN(2) == 0 {
			z = complex(0, x)
		}
		values[at[0]-low] = dtype.FromComplex(t, z)
		i++
	}
	return replay(values)
}

func testProductRange(r *rig, t dtype.DType) {
	rows := farFlung(t)
	for _, c := range []reductionCase{
		{"short rows", []int{30, 7}, 1, contiguous, contiguous},
		{"rows", []int{10, 1024}, 1, contiguous, contiguous},
		{"long rows", []int{10, 40_009}, 1, padded, contiguous},
		{"columns", []int{67, 301}, 1, transposed, contiguous},
		{"long columns", []int{10, 20_011}, 1, transposed, contiguous},
		{"against memory", []int{10, 33, 65}, 2, transposed, contiguous},
	} {
		r.run(c.name, func(r *rig) {
			length := layout.Size(c.shape[1:])
			j := r.reduction(kernel.Prod, t, c, r.rowsOf(t, c.in(c.shape), length, rows))
			out := r.output(j, c.out)
			r.must(r.launch(j, out))
			j.interpret(out)
			r.verify(sameProduct, out.buffer)
		})
	}
}

func testRunningProductRange(r *rig, t dtype.DType) {
	rows := farFlung(t)
	shapes := [][3]int{{30, 7, 1}, {10, 1031, 1}, {1, 5003, 10}, {2, 301, 33}}
	for i, shape := range append(shapes, slices.Repeat([][3]int{{1, 20_011, 1}}, len(rows))...) {
		r.run(fmt.Sprint(shape), func(r *rig) {
			l := contiguous(shape[:]).Permute([]int{0, 2, 1})
			turn := i % len(rows)
			r.checkScan(kernel.Prod, t, shape, r.rowsOf(t, l, shape[1], slices.Concat(rows[turn:], rows[:turn])), sameProduct)
		})
	}
}
