// Package linalg holds the routines of linear algebra.
package linalg //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// VectorNorm returns the norm of some order over the given axes, or over all if
// none are given. Order 2 is the Euclidean norm, and over two axes Frobenius's.
// Order 0 counts the elements that are not zero, and an infinite order gives the
// greatest or least magnitude. The result is of a real floating-point type.
func VectorNorm(a *array.Array, order float64, axes ...int) *array.Array {
	return norm("vector_norm", a, func(sizes *array.Array) *array.Array {
		switch order {
		case math.Inf(1):
			return greatest(sizes, axes...)
		case math.Inf(-1):
			return sizes.Min(axes...)
		case 0:
			return sizes.NotEqual(0).As(sizes.DType()).Sum(axes...)
		case 1:
			return sizes.Sum(axes...)
		case 2:
			return sizes.Square().Sum(axes...).Sqrt()
		}
		return sizes.Pow(order).Sum(axes...).Pow(1 / order)
	})
}

// MatrixNorm returns a norm of each matrix in the last two axes. Order 1 is the
// greatest sum of magnitudes in a column, and infinity that in a row. Their
// negatives give the least. For Frobenius's norm, call [VectorNorm](a, 2, -2, -1).
func MatrixNorm(a *array.Array, order float64) *array.Array {
	return norm("matrix_norm", a, func(sizes *array.Array) *array.Array {
		var sums *array.Array
		switch {
		case a.Rank() < 2:
			return array.Invalid(errs.ErrShape, "the array has %d dimensions, and needs two or more", a.Rank())
		case math.Abs(order) == 1:
			sums = sizes.Sum(-2)
		case math.IsInf(order, 0):
			sums = sizes.Sum(-1)
		default:
			return array.Invalid(errs.ErrValue, "the order must be 1, -1 or infinite, not %v", order)
		}
		if order < 0 {
			return sums.Min(-1)
		}
		return greatest(sums, -1)
	})
}

// norm reduces the magnitudes of the elements, in float32 at least.
func norm(name string, a *array.Array, reduce func(sizes *array.Array) *array.Array) *array.Array {
	return a.Compose(name, func(a *array.Array) *array.Array {
		sizes := a.Inexact().Abs()
		return reduce(sizes.As(dtype.Promote(sizes.DType(), dtype.Float32))).As(sizes.DType())
	})
}

// greatest takes the greatest of no magnitudes to be zero, as their sum is.
func greatest(sizes *array.Array, axes ...int) *array.Array {
	if sizes.Size() == 0 {
		return sizes.Sum(axes...)
	}
	return sizes.Max(axes...)
}
