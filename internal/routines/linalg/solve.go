package linalg //bridge:export

import (
	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// Triangle says which part of a matrix is read.
type Triangle uint8

// The triangles. A unit one is taken to have ones on its diagonal.
const (
	LowerTriangle Triangle = iota
	UpperTriangle
	UnitLowerTriangle
	UnitUpperTriangle
)

// LU factors each square matrix in the last two axes, with partial pivoting, as
// LAPACK's getrf does. factors holds the upper triangle, and under it the unit
// lower one. Row i was exchanged, in its turn, with the int64 row pivots[i].
//
// Like the other factorizations, it turns integers into the device's default
// float, and computes float16 in float32.
func LU(a *array.Array) (factors, pivots *array.Array) {
	return pair(array.ComposeMany("lu", []*array.Array{a}, func(in []*array.Array) []*array.Array {
		t := floatingType(in...)
		factors, pivots := factorLU(in[0], t)
		return []*array.Array{rowMajor(factors, t), pivots}
	}))
}

// Cholesky returns the lower factor of each Hermitian matrix, whose lower triangle
// it reads. If one is not positive definite, the error is [ErrSingular].
func Cholesky(a *array.Array) *array.Array {
	return a.Compose("cholesky", func(a *array.Array) *array.Array {
		t := floatingType(a)
		factors := factorCholesky(a, t)
		return rowMajor(factors.OrFail(checkDiagonal(factors, "not positive definite")).Triu(0), t)
	})
}

// Solve returns the x for which a.MatMul(x) is b. b is one vector, or matrices
// whose leading axes broadcast with a's. If a is singular, the error is [ErrSingular].
func Solve(a, b *array.Array) *array.Array {
	return array.Compose("solve", []*array.Array{a, b}, func(in []*array.Array) *array.Array {
		t := floatingType(in...)
		factors, pivots := factorLU(in[0], t)
		return solve(factors, pivots, in[1], t, UnitLowerTriangle, UpperTriangle)
	})
}

// SolveTriangular is [Solve] with one triangle of a.
func SolveTriangular(a, b *array.Array, triangle Triangle) *array.Array {
	return array.Compose("solve_triangular", []*array.Array{a, b}, func(in []*array.Array) *array.Array {
		if triangle > UnitUpperTriangle {
			return array.Invalid(errs.ErrValue, "there is no triangle %d", triangle)
		}
		t := floatingType(in...)
		return solve(squareColumns(in[0], t), nil, in[1], t, triangle)
	})
}

// Inv returns the inverse of each matrix. If one is singular, the error is [ErrSingular].
func Inv(a *array.Array) *array.Array {
	return a.Compose("inv", func(a *array.Array) *array.Array {
		t := floatingType(a)
		factors, pivots := factorLU(a, t)
		if factors.Err() != nil {
			return factors
		}
		rows := a.Iota(side(a))
		return solve(factors, pivots, rows.ExpandDims(1).Equal(rows), t, UnitLowerTriangle, UpperTriangle)
	})
}

// Det returns the determinant of each matrix.
func Det(a *array.Array) *array.Array {
	return a.Compose("det", func(a *array.Array) *array.Array {
		t := floatingType(a)
		sign, logarithm := logDet(a, t)
		return sign.Multiply(logarithm.Exp()).As(t) // as in NumPy, only the result can overflow
	})
}

// LogDet returns each determinant as a sign, which is zero or has magnitude one,
// and the logarithm of its magnitude, which does not overflow.
func LogDet(a *array.Array) (sign, logarithm *array.Array) {
	return pair(array.ComposeMany("slogdet", []*array.Array{a}, func(in []*array.Array) []*array.Array {
		t := floatingType(in...)
		sign, logarithm := logDet(in[0], t)
		if !t.Is(dtype.Complex) {
			logarithm = logarithm.As(t)
		}
		return []*array.Array{sign.As(t), logarithm}
	}))
}
