package backend

import "ndbridge/internal/dtype"

// The requests below follow LAPACK. They work in place, on stacks of Batch dense
// matrices in column-major order, of float32, float64, complex64 or complex128.
// Ctrl-C may stop them half done.

// LU factors each (N, N) matrix, with partial pivoting, into a lower triangle with
// ones on its diagonal and an upper one. A pivot of zero is no error.
type LU struct {
	Scratch
	Type dtype.DType
	A    Dense
	// Pivots gets, as int64, the row with which each row was exchanged in its turn.
	Pivots   Dense
	Batch, N int
}

// Cholesky replaces the lower triangle of each Hermitian (N, N) matrix with its
// factor, and may spoil the upper one. If a matrix is not positive definite, its
// factor has a zero on the diagonal.
type Cholesky struct {
	Scratch
	Type     dtype.DType
	A        Dense
	Batch, N int
}

// TriangularSolve replaces each (N, Columns) matrix of B with the solution of
// A X = B, reading one triangle of A.
type TriangularSolve struct {
	Scratch
	Type dtype.DType
	A, B Dense
	// Pivots, if it has memory, holds an LU's exchanges, which B's rows undergo first.
	Pivots            Dense
	Batch, N, Columns int
	Upper             bool
	Unit              bool // takes the diagonal to be ones
}

// The abilities of dense linear algebra.
type (
	// LUFactorizer factors general matrices.
	LUFactorizer interface{ LU(LU) error }
	// CholeskyFactorizer factors positive definite matrices.
	CholeskyFactorizer interface{ Cholesky(Cholesky) error }
	// TriangularSolver substitutes forward and back.
	TriangularSolver interface{ TriangularSolve(TriangularSolve) error }
)

// Run needs an LUFactorizer.
func (r LU) Run(b Backend) error { return require(b, LUFactorizer.LU, r) }

// Run needs a CholeskyFactorizer.
func (r Cholesky) Run(b Backend) error { return require(b, CholeskyFactorizer.Cholesky, r) }

// Run needs a TriangularSolver.
func (r TriangularSolve) Run(b Backend) error { return require(b, TriangularSolver.TriangularSolve, r) }
