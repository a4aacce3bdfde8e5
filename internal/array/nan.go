package array //bridge:export

import (
	"math"

	"ndbridge/internal/dtype"
)

// NaNSum is [Array.Sum] with NaN taken for zero.
func (a *Array) NaNSum(axes ...int) *Array {
	return a.Compose("nansum", func(a *Array) *Array { return a.ReplaceNaN(0).Sum(axes...) })
}

// NaNProd is [Array.Prod] with NaN taken for one.
func (a *Array) NaNProd(axes ...int) *Array {
	return a.Compose("nanprod", func(a *Array) *Array { return a.ReplaceNaN(1).Prod(axes...) })
}

// NaNCumSum is [Array.CumSum] with NaN taken for zero.
func (a *Array) NaNCumSum(axis int) *Array {
	return a.Compose("nancumsum", func(a *Array) *Array { return a.ReplaceNaN(0).CumSum(axis) })
}

// NaNCumProd is [Array.CumProd] with NaN taken for one.
func (a *Array) NaNCumProd(axis int) *Array {
	return a.Compose("nancumprod", func(a *Array) *Array { return a.ReplaceNaN(1).CumProd(axis) })
}

// NaNMin is [Array.Min] of the elements that are not NaN, or NaN where all are.
func (a *Array) NaNMin(axes ...int) *Array { return a.nanExtreme("nanmin", (*Array).Min, +1, axes) }

// NaNMax is [Array.Max] of the elements that are not NaN, or NaN where all are.
func (a *Array) NaNMax(axes ...int) *Array { return a.nanExtreme("nanmax", (*Array).Max, -1, axes) }

type reducer = func(a *Array, axes ...int) *Array

func (a *Array) nanExtreme(name string, reduce reducer, losing int, axes []int) *Array {
	return a.Compose(name, func(a *Array) *Array {
		if !a.DType().Is(dtype.Inexact) {
			return reduce(a, axes...)
		}
		var farthest any = math.Inf(losing)
		if a.DType().Is(dtype.Complex) {
			farthest = complex(math.Inf(losing), math.Inf(losing))
		}
		return Where(a.IsNaN().All(axes...), math.NaN(), reduce(a.ReplaceNaN(farthest), axes...))
	})
}

// NaNArgMin is [Array.ArgMin] with NaN taken for infinity. It waits for the
// device, and fails with [ErrValue] if all the elements of a reduction are NaN.
func (a *Array) NaNArgMin(axes ...int) *Array {
	return a.nanPosition("nanargmin", (*Array).ArgMin, +1, axes)
}

// NaNArgMax is [Array.ArgMax] with NaN taken for minus infinity. It fails as
// [Array.NaNArgMin] does.
func (a *Array) NaNArgMax(axes ...int) *Array {
	return a.nanPosition("nanargmax", (*Array).ArgMax, -1, axes)
}

func (a *Array) nanPosition(name string, reduce reducer, losing int, axes []int) *Array {
	return a.Compose(name, func(a *Array) *Array {
		if a.DType().Is(dtype.Inexact) && a.Size() > 0 {
			blank, err := Item[bool](a.IsNaN().All(axes...).Any())
			if err != nil {
				return Failed(err)
			}
			if blank {
				return Invalid(ErrValue, "All-NaN slice encountered") // Dask and xarray read these words.
			}
		}
		return reduce(a.ReplaceNaN(math.Inf(losing)), axes...)
	})
}

// NaNMean is [Array.Mean] of the elements that are not NaN, or NaN where all are.
func (a *Array) NaNMean(axes ...int) *Array {
	return a.Compose("nanmean", func(a *Array) *Array { return a.MeanWhere(a.IsNaN().LogicalNot(), axes...) })
}

// NaNPopVar is [Array.PopVar] of the elements that are not NaN.
func (a *Array) NaNPopVar(axes ...int) *Array { return NaNVariance(a, 0, axes...) }

// NaNSampleVar is [Array.SampleVar] of the elements that are not NaN.
func (a *Array) NaNSampleVar(axes ...int) *Array { return NaNVariance(a, 1, axes...) }

// NaNPopStd is [Array.PopStd] of the elements that are not NaN.
func (a *Array) NaNPopStd(axes ...int) *Array { return NaNDeviation(a, 0, axes...) }

// NaNSampleStd is [Array.SampleStd] of the elements that are not NaN.
func (a *Array) NaNSampleStd(axes ...int) *Array { return NaNDeviation(a, 1, axes...) }

func (a *Array) nanSpread(name string, spread func(a, mask *Array, correction float64, axes ...int) *Array,
	correction float64, axes []int,
) *Array {
	return a.Compose(name, func(a *Array) *Array {
		present := a.IsNaN().LogicalNot()
		result := spread(a, present, correction, axes...)
		if correction == 0 {
			return result
		}
		return Where(present.CountNonzero(axes...).Greater(correction), result, math.NaN())
	})
}
