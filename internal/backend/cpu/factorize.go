package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/factor"
	"ndbridge/internal/dtype"
)

func inField[Request any](t dtype.DType, run func(factor.Field, Request) error, r Request) error {
	field := factor.FieldOf(t)
	if field == nil {
		return unsupported("factorize", t)
	}
	backend.KernelsLaunched.Add(1)
	return run(field, r)
}

// LU factors with partial pivoting.
func (*Device) LU(r backend.LU) error { return inField(r.Type, factor.Field.LU, r) }

// Cholesky factors positive definite matrices.
func (*Device) Cholesky(r backend.Cholesky) error { return inField(r.Type, factor.Field.Cholesky, r) }

// TriangularSolve substitutes in each column of B.
func (*Device) TriangularSolve(r backend.TriangularSolve) error {
	return inField(r.Type, factor.Field.TriangularSolve, r)
}
