package linalg

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// A backend takes matrices in column-major order, so here each is held as a dense
// copy of its transpose.

func floatingType(operands ...*array.Array) array.DType {
	if t := array.CommonType(operands...); t.Is(dtype.Inexact) {
		return t
	}
	if operands[0].Device().FP64() {
		return array.Float64
	}
	return array.Float32
}

func pair(results []*array.Array) (first, second *array.Array) {
	return results[0], results[len(results)-1] // after an error there is one
}

func side(a *array.Array) int { return a.Shape()[a.Rank()-1] }

// columns is a copy that a backend may overwrite.
func columns(a *array.Array, t array.DType) *array.Array {
	return a.SwapAxes(-1, -2).As(dtype.Promote(t, dtype.Float32)).Copy()
}

func rowMajor(columns *array.Array, t array.DType) *array.Array {
	return columns.SwapAxes(-1, -2).As(t).Copy()
}

func squareColumns(a *array.Array, t array.DType) *array.Array {
	if a.Rank() < 2 || side(a) != a.Shape()[a.Rank()-2] {
		return array.Invalid(errs.ErrShape, "the last two axes must be square, and the shape is %s", layout.Format(a.Shape()))
	}
	return columns(a, t)
}

// inPlace has a backend overwrite some arrays. If the first is empty, there is nothing to do.
func inPlace(reads, writes []*array.Array, work func(backend.Backend, backend.Scratch) error) error {
	if err := array.FirstError(slices.Concat(reads, writes)...); err != nil || writes[0].Size() == 0 {
		return err
	}
	views := func(arrays []*array.Array) (views []*lazy.Array) {
		for _, a := range arrays {
			views = append(views, a.Lazy())
		}
		return views
	}
	engine, err := writes[0].Device().Engine()
	if err != nil {
		return err
	}
	return engine.Use(views(slices.Concat(reads, writes)), views(writes), work)
}

func factorLU(a *array.Array, t array.DType) (factors, pivots *array.Array) {
	if factors = squareColumns(a, t); factors.Err() != nil {
		return factors, factors
	}
	pivots = a.NewEmpty(array.Int64, a.Shape()[:a.Rank()-1]...)
	err := inPlace(nil, []*array.Array{factors, pivots}, func(b backend.Backend, s backend.Scratch) error {
		n := side(a)
		return backend.LU{
			Scratch: s, Type: factors.DType(), A: factors.Lazy().Dense(), Pivots: pivots.Lazy().Dense(), Batch: a.Size() / n / n, N: n,
		}.Run(b)
	})
	return factors.OrFail(err), pivots.OrFail(err)
}

func factorCholesky(a *array.Array, t array.DType) *array.Array {
	factors := squareColumns(a, t)
	return factors.OrFail(inPlace(nil, []*array.Array{factors}, func(b backend.Backend, s backend.Scratch) error {
		n := side(a)
		return backend.Cholesky{Scratch: s, Type: factors.DType(), A: factors.Lazy().Dense(), Batch: a.Size() / n / n, N: n}.Run(b)
	}))
}

// checkDiagonal waits for the device, so that the error comes at the call.
func checkDiagonal(factors *array.Array, fault string) error {
	hasZero, err := array.Item[bool](factors.Diagonal(0).Equal(0).Any())
	if hasZero {
		return errs.New(errs.ErrSingular, "the matrix is %s", fault)
	}
	return err
}

// solve substitutes with each triangle of the factors in turn, after any pivots.
func solve(factors, pivots, b *array.Array, t array.DType, triangles ...Triangle) *array.Array {
	if err := array.FirstError(factors, b); err != nil {
		return array.Failed(err)
	}
	n, isVector, unbroadcast := side(factors), b.Rank() == 1, factors
	if isVector {
		b = b.ExpandDims(1)
	}
	if b.Rank() < 2 || b.Shape()[b.Rank()-2] != n {
		return array.Invalid(errs.ErrShape, "the right-hand side must have %d rows", n)
	}
	batch, err := layout.BroadcastShapes(factors.Shape()[:factors.Rank()-2], b.Shape()[:b.Rank()-2])
	if err != nil {
		return array.Failed(err)
	}
	stacked := func(a *array.Array, extents ...int) *array.Array {
		return a.BroadcastTo(slices.Concat(batch, extents)...)
	}
	x := columns(stacked(b, n, side(b)), t)
	// One matrix takes all the right-hand sides as its columns, and is not repeated.
	count := 1
	if factors.Size() != n*n {
		if factors, count = stacked(factors, n, n).Dense(), layout.Dense(batch, nil).Size(); pivots != nil {
			pivots = stacked(pivots, n).Dense()
		}
	}
	reads := []*array.Array{factors}
	if pivots != nil {
		reads = append(reads, pivots)
	}
	err = inPlace(reads, []*array.Array{x}, func(b backend.Backend, s backend.Scratch) (err error) {
		for i := 0; i < len(triangles) && err == nil; i++ {
			r := backend.TriangularSolve{
				Scratch: s, Type: x.DType(), A: factors.Lazy().Dense(), B: x.Lazy().Dense(),
				Batch: count, N: n, Columns: x.Size() / count / n,
				Upper: triangles[i] == UpperTriangle || triangles[i] == UnitUpperTriangle, Unit: triangles[i] >= UnitLowerTriangle,
			}
			if i == 0 && pivots != nil {
				r.Pivots = pivots.Lazy().Dense()
			}
			err = r.Run(b)
		}
		return err
	})
	if x = rowMajor(x, t); err == nil && triangles[len(triangles)-1] < UnitLowerTriangle {
		err = checkDiagonal(unbroadcast, "singular")
	}
	if isVector {
		x = x.Squeeze(-1)
	}
	return x.OrFail(err)
}

func logDet(a *array.Array, t array.DType) (sign, logarithm *array.Array) {
	factors, pivots := factorLU(a, t)
	if factors.Err() != nil {
		return factors, factors
	}
	diagonal := factors.Diagonal(0)
	signs := array.Where(pivots.NotEqual(a.Iota(side(a))), diagonal.Negative(), diagonal).Sign()
	return signs.Prod(-1).Add(0), diagonal.Abs().Log().Sum(-1) // adding makes a zero positive
}
