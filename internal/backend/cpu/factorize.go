package cpu

import (
	"math"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

// These are unblocked, since gonum's LAPACK has only float64, and from Python
// NumPy's serves instead.

// field is the arithmetic of a type that Go's generics do not give.
type field[T float32 | float64 | complex64 | complex128] struct {
	widen  func(T) complex128
	narrow func(complex128) T
}

type factorizer interface {
	backend.LUFactorizer
	backend.CholeskyFactorizer
	backend.TriangularSolver
}

func realField[T float32 | float64]() factorizer {
	return field[T]{func(x T) complex128 { return complex(float64(x), 0) }, func(z complex128) T { return T(real(z)) }}
}

func complexField[T complex64 | complex128]() factorizer {
	return field[T]{func(x T) complex128 { return complex128(x) }, func(z complex128) T { return T(z) }}
}

var fields = map[dtype.DType]factorizer{
	dtype.Float32: realField[float32](), dtype.Float64: realField[float64](),
	dtype.Complex64: complexField[complex64](), dtype.Complex128: complexField[complex128](),
}

func inField[Request any](t dtype.DType, run func(factorizer, Request) error, r Request) error {
	if fields[t] == nil {
		return unsupported("factorize", t)
	}
	backend.KernelsLaunched.Add(1)
	return run(fields[t], r)
}

// LU eliminates one column after another.
func (*Device) LU(r backend.LU) error { return inField(r.Type, factorizer.LU, r) }

// Cholesky eliminates one column after another.
func (*Device) Cholesky(r backend.Cholesky) error { return inField(r.Type, factorizer.Cholesky, r) }

// TriangularSolve substitutes in each column of B.
func (*Device) TriangularSolve(r backend.TriangularSolve) error {
	return inField(r.Type, factorizer.TriangularSolve, r)
}

// each shares items among the cores, where one takes some multiply-adds.
func each(items, multiplyAdds int, work func(item int)) error {
	job := split.Job{Items: items, Time: split.Nanos(items) * split.Nanos(multiplyAdds), Interruptible: true}
	return job.Run(func(_, from, to int) {
		for item := from; item < to; item++ {
			work(item)
		}
	})
}

func subtractMultiple[T float32 | float64 | complex64 | complex128](y, x []T, times T) {
	for i, element := range x[:len(y)] {
		y[i] -= element * times
	}
}

// eliminate takes every matrix through each step. First pivot finishes the
// step's own column, and then update takes that from each later column.
func eliminate(batch, n int, pivot func(matrix, step int), update func(matrix, step, column int)) error {
	for step := range n {
		later := n - 1 - step
		err := each(batch, 2*n, func(matrix int) { pivot(matrix, step) })
		if err == nil && later > 0 {
			err = each(batch*later, later, func(item int) { update(item/later, step, step+1+item%later) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f field[T]) LU(r backend.LU) error {
	n := r.N
	all, pivots := strided.Elements[T](r.A, r.Batch*n*n), strided.Elements[int64](r.Pivots, r.Batch*n)
	column := func(matrix, j int) []T { return all[(matrix*n+j)*n:][:n] }
	return eliminate(r.Batch, n, func(matrix, k int) {
		own, row, greatest := column(matrix, k), k, -1.0
		for i := k; i < n; i++ {
			if z := f.widen(own[i]); math.Abs(real(z))+math.Abs(imag(z)) > greatest {
				row, greatest = i, math.Abs(real(z))+math.Abs(imag(z))
			}
		}
		pivots[matrix*n+k] = int64(row)
		for j := range n {
			c := column(matrix, j)
			c[k], c[row] = c[row], c[k]
		}
		for i := k + 1; i < n && own[k] != 0; i++ {
			own[i] /= own[k]
		}
	}, func(matrix, k, j int) {
		subtractMultiple(column(matrix, j)[k+1:], column(matrix, k)[k+1:], column(matrix, j)[k])
	})
}

func (f field[T]) Cholesky(r backend.Cholesky) error {
	n := r.N
	all := strided.Elements[T](r.A, r.Batch*n*n)
	column := func(matrix, j int) []T { return all[(matrix*n+j)*n:][:n] }
	return eliminate(r.Batch, n, func(matrix, k int) {
		own := column(matrix, k)
		own[k] = f.narrow(complex(math.Sqrt(max(real(f.widen(own[k])), 0)), 0))
		for i := k + 1; i < n; i++ {
			own[i] /= own[k]
		}
	}, func(matrix, k, j int) {
		z := f.widen(column(matrix, k)[j])
		subtractMultiple(column(matrix, j)[j:], column(matrix, k)[j:], f.narrow(complex(real(z), -imag(z))))
	})
}

func (field[T]) TriangularSolve(r backend.TriangularSolve) error {
	n := r.N
	as, bs := strided.Elements[T](r.A, r.Batch*n*n), strided.Elements[T](r.B, r.Batch*n*r.Columns)
	return each(r.Batch*r.Columns, n*n/2+n, func(item int) {
		matrix, x := item/r.Columns, bs[item*n:][:n]
		if r.Pivots.Memory.Bytes > 0 {
			for k, row := range strided.Elements[int64](r.Pivots, r.Batch*n)[matrix*n:][:n] {
				x[k], x[row] = x[row], x[k]
			}
		}
		for step := range n {
			k, from, to := step, step+1, n
			if r.Upper {
				k, from, to = n-1-step, 0, n-1-step
			}
			column := as[(matrix*n+k)*n:][:n]
			if !r.Unit {
				x[k] /= column[k]
			}
			subtractMultiple(x[from:to], column[from:to], x[k])
		}
	})
}
