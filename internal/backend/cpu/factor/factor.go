// Package factor has the cpu device's LU, Cholesky and triangular solves.
//
// Each halves its matrix until a few columns are left, so that nearly all the work
// is in matrix products, of a size for every cache.
package factor

import (
	"math"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

// leaf is the most columns that plain loops take.
const leaf = 8

// Field does the requests in one type.
type Field interface {
	backend.LUFactorizer
	backend.CholeskyFactorizer
	backend.TriangularSolver
}

// field is the arithmetic of a type that Go's generics do not give.
type field[T element] struct {
	widen  func(T) complex128
	narrow func(complex128) T
}

func realField[T float32 | float64]() Field {
	return field[T]{func(x T) complex128 { return complex(float64(x), 0) }, func(z complex128) T { return T(real(z)) }}
}

func complexField[T complex64 | complex128]() Field {
	return field[T]{func(x T) complex128 { return complex128(x) }, func(z complex128) T { return T(z) }}
}

var fields = map[dtype.DType]Field{
	dtype.Float32: realField[float32](), dtype.Float64: realField[float64](),
	dtype.Complex64: complexField[complex64](), dtype.Complex128: complexField[complex128](),
}

// FieldOf returns nil for a type that cannot be factored.
func FieldOf(t dtype.DType) Field { return fields[t] }

func (f field[T]) conjugate(x T) T {
	z := f.widen(x)
	return f.narrow(complex(real(z), -imag(z)))
}

func (f field[T]) LU(r backend.LU) error {
	pivots := strided.Elements[int64](r.Pivots, r.Batch*r.N)
	return forEach(r.Type, r.Batch, r.N, r.N, func(w *worker[T], i int) {
		f.lu(w, nth[T](r.A, i, r.N, r.N), pivots[i*r.N:][:r.N])
	})
}

// lu factors a matrix that is not wide.
func (f field[T]) lu(w *worker[T], a matrix[T], pivots []int64) {
	if w.err != nil {
		return
	}
	if a.columns > leaf {
		half := halve(a.columns)
		left, right := a.cutColumns(half)
		f.lu(w, left, pivots[:half])
		if w.err != nil {
			return
		}
		right.exchangeRows(pivots[:half])
		triangle, below := left.cutRows(half)
		above, rest := right.cutRows(half)
		w.solve(triangle, above, false, true)
		w.subtractProduct(rest, below, above)
		if f.lu(w, rest, pivots[half:]); w.err != nil {
			return
		}
		below.exchangeRows(pivots[half:])
		for k := range pivots[half:] {
			pivots[half+k] += int64(half)
		}
		return
	}
	for k := range a.columns {
		own, row, greatest := a.column(k), k, -1.0
		for i := k; i < a.rows; i++ {
			if z := f.widen(own[i]); math.Abs(real(z))+math.Abs(imag(z)) > greatest {
				row, greatest = i, math.Abs(real(z))+math.Abs(imag(z))
			}
		}
		pivots[k] = int64(row)
		for j := range a.columns {
			c := a.column(j)
			c[k], c[row] = c[row], c[k]
		}
		for i := k + 1; i < a.rows && own[k] != 0; i++ {
			own[i] /= own[k]
		}
		for j := k + 1; j < a.columns; j++ {
			subtractMultiple(a.column(j)[k+1:], own[k+1:], a.column(j)[k])
		}
	}
}

func (f field[T]) Cholesky(r backend.Cholesky) error {
	return forEach(r.Type, r.Batch, r.N, r.N, func(w *worker[T], i int) { f.cholesky(w, nth[T](r.A, i, r.N, r.N)) })
}

// cholesky factors the first columns of a Hermitian matrix.
func (f field[T]) cholesky(w *worker[T], a matrix[T]) {
	if w.err != nil {
		return
	}
	if a.columns > leaf {
		half := halve(a.columns)
		left, right := a.cutColumns(half)
		f.cholesky(w, left)
		_, below := left.cutRows(half)
		adjoint, rest := right.cutRows(half) // which lies in the upper triangle, and so is spare
		for j := range adjoint.columns {
			for i, column := 0, adjoint.column(j); i < half; i++ {
				column[i] = f.conjugate(below.data[i*below.stride+j])
			}
		}
		w.subtractProduct(rest, below, adjoint)
		f.cholesky(w, rest)
		return
	}
	for k := range a.columns {
		own := a.column(k)
		own[k] = f.narrow(complex(math.Sqrt(max(real(f.widen(own[k])), 0)), 0))
		for i := k + 1; i < a.rows; i++ {
			own[i] /= own[k]
		}
		for j := k + 1; j < a.columns; j++ {
			subtractMultiple(a.column(j)[j:], own[j:], f.conjugate(own[j]))
		}
	}
}

func (field[T]) TriangularSolve(r backend.TriangularSolve) error {
	return forEach(r.Type, r.Batch, r.N, r.Columns, func(w *worker[T], i int) {
		b := nth[T](r.B, i, r.N, r.Columns)
		if r.Pivots.Memory.Bytes > 0 {
			b.exchangeRows(strided.Elements[int64](r.Pivots, r.Batch*r.N)[i*r.N:][:r.N])
		}
		w.solve(nth[T](r.A, i, r.N, r.N), b, r.Upper, r.Unit)
	})
}

// solve replaces b with the solution for one triangle of a.
func (w *worker[T]) solve(a, b matrix[T], upper, unit bool) {
	if w.err != nil {
		return
	}
	n := a.rows
	if n > leaf {
		half := halve(n)
		left, right := a.cutColumns(half)
		first, coupling := left.cutRows(half)
		above, second := right.cutRows(half)
		known, unknown := b.cutRows(half)
		if upper {
			first, second, coupling, known, unknown = second, first, above, unknown, known
		}
		w.solve(first, known, upper, unit)
		w.subtractProduct(unknown, coupling, known)
		w.solve(second, unknown, upper, unit)
		return
	}
	w.eachColumn(b.columns, split.Nanos(n*n), func(j int) {
		x := b.column(j)
		for step := range n {
			k, from, to := step, step+1, n
			if upper {
				k, from, to = n-1-step, 0, n-1-step
			}
			column := a.column(k)
			if !unit {
				x[k] /= column[k]
			}
			subtractMultiple(x[from:to], column[from:to], x[k])
		}
	})
}

// halve keeps the first part to whole leaves.
func halve(n int) int { return split.Count(n, 2*leaf) * leaf }
