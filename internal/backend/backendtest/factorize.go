package backendtest

import (
	"fmt"
	"math/cmplx"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testFactorize(r *rig) {
	all := []dtype.DType{dtype.Float32, dtype.Float64, dtype.Complex64, dtype.Complex128}
	r.eachType(all, []dtype.DType{dtype.Float32, dtype.Complex64}, func(r *rig, t dtype.DType) {
		for _, size := range [][2]int{{1, 1}, {300, 5}, {19, 16}, {2, 33}, {1, 70}} {
			r.run(fmt.Sprint(size), func(r *rig) {
				r.skipIfShort(size[0]*size[1]*size[1], 5000)
				r.checkSolution(t, size[0], size[1])
				r.checkCholesky(t, size[0], size[1])
			})
		}
	})
}

// element reads a stack of column-major matrices with n rows.
func (b *buffer) element(n, row, column int) complex128 {
	return number(b.dtype, b.at(guard+column*n+row))
}

func within(tolerance float64) matcher {
	return func(t dtype.DType, got, want dtype.Bits) bool {
		return got == want || cmplx.Abs(number(t, got)-number(t, want)) <= tolerance
	}
}

// checkSolution recovers whole numbers from their product with matrices that have
// one large element in each row, off the diagonal, and so need pivoting.
func (r *rig) checkSolution(t dtype.DType, batch, n int) {
	r.Helper()
	const columns = 5
	small := r.between(t, -1, 1)
	matrices, x := r.denseInput(t, batch*n*n, small), r.denseInput(t, batch*n*columns, r.between(t, -4, 4))
	var as, bs []dtype.Bits
	for m := range batch {
		for column, row := range r.random.Perm(n) {
			matrices.set(guard+(m*n+column)*n+row, dtype.FromInt(t, int64(2*n)))
		}
		for i := range n * n {
			as = append(as, matrices.at(guard+m*n*n+i))
		}
		for i := range n * columns {
			sum := 0i
			for k := range n {
				sum += matrices.element(n, i%n, m*n+k) * x.element(n, k, m*columns+i/n)
			}
			bs = append(bs, dtype.FromComplex(t, sum))
		}
	}
	a, b := r.denseInput(t, len(as), replay(as)), r.denseInput(t, len(bs), replay(bs))
	pivots := r.denseOutput(dtype.Int64, batch*n)
	r.launches(func() error {
		return backend.LU{Scratch: r.scratch, Type: t, A: a.dense(), Pivots: pivots.dense(), Batch: batch, N: n}.Run(r.backend)
	})
	back := backend.TriangularSolve{Scratch: r.scratch, Type: t, A: a.dense(), B: b.dense(), Batch: batch, N: n, Columns: columns}
	forward := back
	forward.Pivots, forward.Unit, back.Upper = pivots.dense(), true, true
	r.launches(func() error { return forward.Run(r.backend) })
	r.launches(func() error { return back.Run(r.backend) })
	for i := range bs {
		b.set(guard+i, x.at(guard+i))
	}
	r.verify(within(1e-4), b)
}

// checkCholesky recovers a factor of whole numbers, with noise above the diagonal.
func (r *rig) checkCholesky(t dtype.DType, batch, n int) {
	r.Helper()
	factors := r.denseInput(t, batch*n*n, r.between(t, -1, 1))
	for i := range batch * n {
		factors.set(guard+i*n+i%n, dtype.FromInt(t, int64(n)))
	}
	products := make([]dtype.Bits, batch*n*n)
	for i := range products {
		first, row, column, sum := i/n/n*n, i%n, i/n%n, 0i
		for k := range column + 1 {
			sum += factors.element(n, row, first+k) * cmplx.Conj(factors.element(n, column, first+k))
		}
		products[i] = dtype.FromComplex(t, sum)
	}
	a := r.denseInput(t, len(products), replay(products))
	r.launches(func() error {
		return backend.Cholesky{Scratch: r.scratch, Type: t, A: a.dense(), Batch: batch, N: n}.Run(r.backend)
	})
	got := r.contents(a)
	for i := range products {
		if a.set(guard+i, got.at(guard+i)); i%n >= i/n%n {
			a.set(guard+i, factors.at(guard+i))
		}
	}
	r.verify(within(1e-4), a)
}
