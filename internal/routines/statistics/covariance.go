package statistics //bridge:export

import (
	"cmp"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// Covariance returns the covariances of the rows of a matrix, whose columns are
// observations. It divides by their number less a correction: 1 for a sample, and 0
// for a population.
func Covariance(a *array.Array, correction float64) *array.Array {
	return a.Compose("cov", func(a *array.Array) *array.Array {
		if a.Rank() != 2 {
			return notMatrix(a)
		}
		centred := a.Subtract(a.Mean(1).ExpandDims(1))
		return centred.MatMul(adjoint(centred)).Divide(max(float64(a.Shape()[1])-correction, 0))
	})
}

// WeightedCovariance is [Covariance] with two vectors over the observations: how often
// each occurred, and its relative importance. Neither may be negative.
func WeightedCovariance(a, frequencies, importances *array.Array, correction float64) *array.Array {
	return array.Compose("cov", []*array.Array{a, frequencies, importances}, func(in []*array.Array) *array.Array {
		if a.Rank() != 2 {
			return notMatrix(a)
		}
		x := in[0].Inexact()
		for _, w := range in[1:] {
			if w.Rank() != 1 || w.Size() != x.Shape()[1] || w.DType().Is(dtype.Complex) {
				return array.Invalid(errs.ErrShape, "the weights must be real vectors of %d elements", x.Shape()[1])
			}
			if negative, err := array.Item[bool](w.Less(0).Any()); err != nil || negative {
				return array.Failed(cmp.Or(err, errs.New(errs.ErrValue, "the weights cannot be negative")))
			}
		}
		weights := in[1].Inexact().Multiply(in[2])
		total := weights.Sum()
		centred := x.Subtract(x.Multiply(weights).Sum(1).Divide(total).ExpandDims(1))
		freedom := total.Subtract(weights.Multiply(in[2]).Sum().Multiply(correction).Divide(total))
		return centred.MatMul(adjoint(centred.Multiply(weights))).Divide(freedom.Maximum(0))
	})
}

// CorrCoef returns Pearson's correlation coefficients of the rows of a matrix.
func CorrCoef(a *array.Array) *array.Array {
	return a.Compose("corrcoef", func(a *array.Array) *array.Array {
		c := Covariance(a, 1)
		deviations := c.Diagonal(0).Real().Sqrt()
		c = c.Divide(deviations.ExpandDims(1)).Divide(deviations)
		if c.Err() != nil || !c.DType().Is(dtype.Complex) {
			return c.Clip(-1, 1) // which rounding may have passed
		}
		return c.Real().Clip(-1, 1).Add(c.Imag().Clip(-1, 1).Multiply(1i))
	})
}

func notMatrix(a *array.Array) *array.Array {
	return array.Invalid(errs.ErrShape, "takes a matrix, not %d dimensions", a.Rank())
}

func adjoint(a *array.Array) *array.Array { return conjugate(a).Transpose() }

func conjugate(a *array.Array) *array.Array {
	if a.DType().Is(dtype.Complex) {
		return a.Conj()
	}
	return a
}
