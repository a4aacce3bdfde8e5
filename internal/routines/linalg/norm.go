// Package linalg holds the routines of linear algebra.
package linalg //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
)

// VectorNorm returns the norm of some order over the given axes, or over all if
// none are given. Order 2 is the Euclidean norm, and over two axes Frobenius's.
// Order 0 counts the elements that are not zero, and an infinite order gives the
// greatest or least magnitude. The result is of a real floating-point type.
func VectorNorm(a *array.Array, order float64, axes ...int) *array.Array {
	if order == 2 && (a.DType() == array.Float32 || a.DType() == array.Float64) { // whose squares need no magnitudes
		return a.Compose("vector_norm", func(a *array.Array) *array.Array { return a.Square().Sum(axes...).Sqrt() })
	}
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
