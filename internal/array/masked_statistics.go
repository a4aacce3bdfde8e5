package array

import "ndbridge/internal/dtype"

// Statistics of the elements that a mask chooses, which broadcasts to the array.

// ReplaceNaN puts a number in place of each NaN. It may give a view.
func (a *Array) ReplaceNaN(value any) *Array {
	return a.Compose("replace_nan", func(a *Array) *Array {
		if !a.DType().Is(dtype.Inexact) {
			return a
		}
		return Where(a.IsNaN(), value, a)
	})
}

// MeanWhere is [Array.Mean] under a mask.
func (a *Array) MeanWhere(mask *Array, axes ...int) *Array {
	return a.statisticWhere("mean", mask, axes, func(x, mask *Array, axes []int) *Array {
		return maskedMean(x, mask, 0, axes)
	})
}

// VarWhere is [Array.Var] under a mask.
func (a *Array) VarWhere(mask *Array, correction float64, axes ...int) *Array {
	return a.statisticWhere("var", mask, axes, func(x, mask *Array, axes []int) *Array {
		return maskedVariance(x, mask, correction, axes)
	})
}

// StdWhere is [Array.Std] under a mask.
func (a *Array) StdWhere(mask *Array, correction float64, axes ...int) *Array {
	return a.statisticWhere("std", mask, axes, func(x, mask *Array, axes []int) *Array {
		return maskedVariance(x, mask, correction, axes).Sqrt()
	})
}

func (a *Array) statisticWhere(name string, mask *Array, axes []int, f func(x, mask *Array, axes []int) *Array) *Array {
	return a.statistic(name, axes, func(x *Array, axes []int, _ int) *Array {
		return f(x, x.borrow(mask).BroadcastTo(a.view.Shape...), axes)
	})
}

func maskedMean(x, mask *Array, correction float64, axes []int) *Array {
	sums := Where(mask, x, 0).Sum(axes...)
	counts := mask.CountNonzero(axes...).As(sums.RealView().DType())
	return sums.Divide(counts.Subtract(correction).Maximum(0))
}

func maskedVariance(x, mask *Array, correction float64, axes []int) *Array {
	deviations := x.Subtract(maskedMean(x, mask, 0, axes).ExpandDims(axes...))
	return maskedMean(squaredMagnitudes(deviations), mask, correction, axes)
}
