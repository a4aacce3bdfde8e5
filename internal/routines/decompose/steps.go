package decompose

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// compose gives steps a stack of floating-point matrices, and returns count arrays even if it fails.
func compose(name string, a *array.Array, count int, steps func(a *array.Array) []*array.Array) []*array.Array {
	results := array.ComposeMany(name, []*array.Array{a}, func(in []*array.Array) []*array.Array {
		if a.Rank() < 2 {
			return fail(errs.New(errs.ErrShape, "the array has %d dimensions, and needs two or more", a.Rank()))
		}
		return steps(in[0].Inexact())
	})
	if len(results) < count {
		return slices.Repeat(results, count)
	}
	return results
}

func fail(err error) []*array.Array { return []*array.Array{array.Failed(err)} }

// answer takes that of a device's library, and is nil if the library declined.
func answer(results []*array.Array, err error) []*array.Array {
	if err != nil {
		return fail(err)
	}
	return results
}

func sides(a *array.Array) (batch []int, rows, columns int) {
	shape := a.Shape()
	if len(shape) < 2 { // as a failed array's is
		return nil, 0, 0
	}
	return shape[:len(shape)-2], shape[len(shape)-2], shape[len(shape)-1]
}

func square(a *array.Array) *array.Array {
	if _, rows, columns := sides(a); rows != columns {
		return array.Invalid(errs.ErrShape, "the last two axes must be square, and the shape is %s", layout.Format(a.Shape()))
	}
	return a
}

// hermitian mirrors the lower triangle, so that nothing above it counts, finite or not.
func hermitian(a *array.Array) *array.Array {
	if a = square(a); a.Err() != nil {
		return a
	}
	below := a.Tril(-1)
	return below.Add(below.SwapAxes(-1, -2).Conj()).Add(a.Real().Tril(0).Triu(0))
}

// realValues finds the sorted values of a complex matrix A + iB in the real one
// [A -B; B A], which has each of them twice.
func realValues(a *array.Array, find func(*array.Array) []*array.Array) []*array.Array {
	if a.Err() != nil || !a.DType().Is(dtype.Complex) {
		return find(a)
	}
	re, im := a.Real(), a.Imag()
	twice := find(array.Concat(-2, array.Concat(-1, re, im.Negative()), array.Concat(-1, im, re)))[0]
	return []*array.Array{twice.Index(array.Ellipsis, array.All().By(2)).Copy()}
}
