package array

import "ndbridge/internal/dtype"

// Variance divides the squared deviations over axes by their count less correction.
func Variance(a *Array, correction float64, axes ...int) *Array {
	return a.statistic("var", axes, func(x *Array, axes []int, count int) *Array {
		return variance(x, axes, count, correction)
	})
}

// Deviation is the square root of [Variance].
func Deviation(a *Array, correction float64, axes ...int) *Array {
	return a.statistic("std", axes, func(x *Array, axes []int, count int) *Array {
		return variance(x, axes, count, correction).Sqrt()
	})
}

// NaNVariance is [Variance] of the elements that are not NaN, or NaN where their
// count does not exceed the correction.
func NaNVariance(a *Array, correction float64, axes ...int) *Array {
	return a.nanSpread("nanvar", (*Array).VarWhere, correction, axes)
}

// NaNDeviation is the square root of [NaNVariance].
func NaNDeviation(a *Array, correction float64, axes ...int) *Array {
	return a.nanSpread("nanstd", (*Array).StdWhere, correction, axes)
}

func variance(x *Array, axes []int, count int, correction float64) *Array {
	deviations := x.Subtract(x.Mean(axes...).ExpandDims(axes...))
	return squaredMagnitudes(deviations).sumOver(axes, max(float64(count)-correction, 0), count)
}

func squaredMagnitudes(x *Array) *Array {
	if x.DType().Is(dtype.Complex) {
		return x.Real().Square().Add(x.Imag().Square())
	}
	return x.Square()
}
