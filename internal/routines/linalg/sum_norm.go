package linalg

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
)

// SumNorm is the matrix norms of order 1 and infinity and their negatives, which need no decomposition.
func SumNorm(a *array.Array, order float64) *array.Array {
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
			return array.Invalid(errs.ErrValue, "the order must be 1, 2, infinite or the negative of one of those, not %v", order)
		}
		if order < 0 {
			return sums.Min(-1)
		}
		return greatest(sums, -1)
	})
}
