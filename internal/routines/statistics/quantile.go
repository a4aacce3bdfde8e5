package statistics //bridge:export

import (
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// QuantileMethod says how a quantile follows from the two elements around it.
type QuantileMethod uint8

// The methods, which are NumPy's. Up to QuantileNearest they interpolate, and give
// floats. From there on they choose an element.
const (
	QuantileLinear QuantileMethod = iota // the usual one
	QuantileMidpoint
	QuantileAveragedInvertedCDF
	QuantileInterpolatedInvertedCDF
	QuantileHazen
	QuantileWeibull
	QuantileMedianUnbiased
	QuantileNormalUnbiased
	QuantileNearest
	QuantileLower
	QuantileHigher
	QuantileInvertedCDF
	QuantileClosestObservation
)

// Quantiles returns the quantiles at some fractions between 0 and 1, over the given
// axes or over all. The result's first axis is that of the fractions. It is NaN
// where an element is.
func Quantiles(a *array.Array, fractions []float64, method QuantileMethod, axes ...int) *array.Array {
	return quantiles("quantile", a, fractions, method, axes, false)
}

// NaNQuantiles is [Quantiles] of the elements that are not NaN.
func NaNQuantiles(a *array.Array, fractions []float64, method QuantileMethod, axes ...int) *array.Array {
	return quantiles("nanquantile", a, fractions, method, axes, true)
}

func quantiles(name string, a *array.Array, fractions []float64, method QuantileMethod, axes []int, skipNaN bool) *array.Array {
	return a.Compose(name, func(a *array.Array) *array.Array {
		switch {
		case a.DType().Is(dtype.Complex):
			return array.Invalid(errs.ErrDType, "not defined for %s, which has no order", a.DType())
		case method > QuantileClosestObservation:
			return array.Invalid(errs.ErrValue, "there is no method %d", method)
		case len(fractions) == 0 || slices.ContainsFunc(fractions, func(q float64) bool { return !(q >= 0 && q <= 1) }):
			return array.Invalid(errs.ErrValue, "takes one fraction or more, each between 0 and 1")
		case a.Size() == 0:
			return array.Invalid(errs.ErrValue, "the array is empty")
		}
		rows, kept := a.AsRows(axes)
		if rows.Err() != nil {
			return rows
		}
		return pick(rows, fractions, method, skipNaN).Transpose().Reshape(append([]int{len(fractions)}, kept...)...)
	})
}

// pick returns the quantiles of each row. Their places are worked out on the
// host, in double precision, once for each number of elements that rows have.
func pick(rows *array.Array, fractions []float64, method QuantileMethod, skipNaN bool) *array.Array {
	length, floats := rows.Shape()[1], rows.DType().Is(dtype.Float)
	counts, ofRow := []int{length}, func(table *array.Array) *array.Array { return table }
	if skipNaN && floats {
		each := rows.IsNaN().LogicalNot().CountNonzero(1)
		distinct := each.Unique()
		var err error
		if counts, err = array.ToSlice[int](distinct); err != nil {
			return array.Failed(err)
		}
		which := distinct.SearchSorted(each, array.Left)
		ofRow = func(table *array.Array) *array.Array { return table.Take(which, 0) }
	}
	const bytesPerPlace = 3 * 8
	total := len(counts) * len(fractions)
	if err := array.CheckHostRoom(total * bytesPerPlace); err != nil {
		return array.Failed(err)
	}
	lows, highs, weights := make([]int, 0, total), make([]int, 0, total), make([]float64, 0, total)
	for _, n := range counts {
		for _, q := range fractions {
			place, weight := method.place(float64(n), q)
			within := func(place float64) int { return max(0, min(int(place), n-1)) }
			lows, highs, weights = append(lows, within(place)), append(highs, within(place+1)), append(weights, weight)
		}
	}
	var result, high, last *array.Array
	if n := len(fractions); !skipNaN || !floats {
		if few := rows.SelectRanks(slices.Concat(lows, highs, []int{length - 1})); few != nil {
			result, high, last = few.SliceAxis(1, 0, n), few.SliceAxis(1, n, n), few.SliceAxis(1, 2*n, 1)
		}
	}
	if result == nil {
		sorted := rows.Sort(1, array.Ascending)
		flat, starts := sorted.Ravel(), rows.Iota(rows.Shape()[0]).Multiply(length).ExpandDims(1)
		at := func(places []int) *array.Array {
			return flat.Lookup(starts.Add(ofRow(array.Constants(rows, places, len(counts), len(fractions)))))
		}
		if result, last = at(lows), sorted.SliceAxis(1, length-1, 1); method < QuantileNearest {
			high = at(highs)
		}
	}
	if method < QuantileNearest {
		low, high := result.Inexact(), high.Inexact()
		if low.Err() != nil {
			return low
		}
		weight := ofRow(floatConstants(rows, weights).Reshape(len(counts), len(fractions))).As(low.DType())
		gap := high.Subtract(low) // Measuring from the nearer end keeps both ends exact.
		result = array.Where(weight.Less(0.5), low.Add(gap.Multiply(weight)), high.Subtract(gap.Multiply(array.Subtract(1, weight))))
	}
	if floats && !skipNaN {
		return array.Where(last.IsNaN(), math.NaN(), result)
	}
	return result
}

func floatConstants(beside *array.Array, values []float64) *array.Array {
	if beside.Device().FP64() {
		return array.Constants(beside, values)
	}
	singles := make([]float32, len(values))
	for i, value := range values {
		singles[i] = float32(value)
	}
	return array.Constants(beside, singles)
}

// place returns the position among n sorted elements of the one before a quantile,
// and the weight of the next. The conversions keep products from being fused.
func (m QuantileMethod) place(n, q float64) (position, weight float64) {
	linear, inverted := float64((n-1)*q), float64(n*q)-1
	plotted := func(alpha, beta float64) float64 { return float64(n*q) + (alpha + float64(q*(1-alpha-beta))) - 1 }
	switch m {
	case QuantileLinear:
		position = linear
	case QuantileMidpoint:
		position = (math.Floor(linear) + math.Ceil(linear)) / 2
	case QuantileAveragedInvertedCDF:
		if position = math.Floor(inverted); position == inverted {
			return position, 0.5
		}
		return position, 1
	case QuantileInterpolatedInvertedCDF:
		position = plotted(0, 1)
	case QuantileHazen:
		position = plotted(0.5, 0.5)
	case QuantileWeibull:
		position = plotted(0, 0)
	case QuantileMedianUnbiased:
		position = plotted(1.0/3, 1.0/3)
	case QuantileNormalUnbiased:
		position = plotted(3.0/8, 3.0/8)
	case QuantileNearest:
		position = math.RoundToEven(linear)
	case QuantileLower:
		position = math.Floor(linear)
	case QuantileHigher:
		position = math.Ceil(linear)
	case QuantileInvertedCDF:
		position = math.Ceil(inverted)
	case QuantileClosestObservation:
		position = math.RoundToEven(float64(n*q)) - 1
	}
	return math.Floor(position), position - math.Floor(position)
}
