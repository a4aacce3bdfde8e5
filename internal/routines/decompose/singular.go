package decompose //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/internal/routines/linalg"
)

// MatrixNorm returns a norm of each matrix in the last two axes. Order 1 is the
// greatest sum of magnitudes in a column, infinity that in a row, and 2 the greatest
// of [SVDValues]. Their negatives give the least. For Frobenius's norm, call
// [VectorNorm](a, 2, -2, -1).
func MatrixNorm(a *array.Array, order float64) *array.Array {
	if math.Abs(order) != 2 {
		return linalg.SumNorm(a, order)
	}
	return a.Compose("matrix_norm", func(a *array.Array) *array.Array {
		return linalg.VectorNorm(SVDValues(a), order*math.Inf(1), -1)
	})
}

// NuclearNorm returns the sum of each matrix's [SVDValues].
func NuclearNorm(a *array.Array) *array.Array {
	return a.Compose("nuclear_norm", func(a *array.Array) *array.Array { return SVDValues(a).Sum(-1) })
}

// MatrixRank counts, as int64, each matrix's [SVDValues] that exceed tolerance times the
// greatest. A negative tolerance stands for the longer side times the type's epsilon.
func MatrixRank(a *array.Array, tolerance float64) *array.Array {
	return a.Compose("matrix_rank", func(a *array.Array) *array.Array {
		return significant(a, SVDValues(a), tolerance).Sum(-1)
	})
}

// Pinv returns each matrix's pseudo-inverse, from its [SVD], with the singular values that
// [MatrixRank] counts. Pinv(a, -1).MatMul(b) is the least-squares solution of least norm.
func Pinv(a *array.Array, tolerance float64) *array.Array {
	return a.Compose("pinv", func(a *array.Array) *array.Array {
		u, values, vh := SVD(a, ReducedFactors)
		scaled := u.Divide(array.Where(significant(a, values, tolerance), values, math.Inf(1)).ExpandDims(-2))
		return scaled.MatMul(vh).SwapAxes(-1, -2).Conj().Copy()
	})
}

func significant(a, values *array.Array, tolerance float64) *array.Array {
	switch {
	case values.Err() != nil:
		return values
	case math.IsNaN(tolerance):
		return array.Invalid(errs.ErrValue, "the tolerance is NaN")
	case tolerance < 0:
		_, rows, columns := sides(a)
		tolerance = float64(max(rows, columns)) * epsilons[values.DType()]
	}
	return values.Greater(linalg.VectorNorm(values, math.Inf(1), -1).ExpandDims(-1).Multiply(tolerance))
}

var epsilons = map[array.DType]float64{array.Float16: 0x1p-10, array.Float32: 0x1p-23, array.Float64: 0x1p-52}
