package ndimage //bridge:export

import (
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
)

// MinimumFilter takes the least of each element's neighbours, less any heights, which is a
// grey erosion. Here and in the other order filters, a NaN among the neighbours gives NaN.
func MinimumFilter(a *array.Array, w Window, options FilterOptions) *array.Array {
	return ordered("minimum_filter", a, options, func(a *array.Array, f filter) *array.Array { return f.erode(a, w) })
}

// MaximumFilter takes the greatest of each element's neighbours, plus any heights.
func MaximumFilter(a *array.Array, w Window, options FilterOptions) *array.Array {
	return ordered("maximum_filter", a, options, func(a *array.Array, f filter) *array.Array {
		return f.extreme(a, w, backend.StencilMax, false)
	})
}

// GreyErosion is [MinimumFilter].
func GreyErosion(a *array.Array, w Window, options FilterOptions) *array.Array {
	return ordered("grey_erosion", a, options, func(a *array.Array, f filter) *array.Array { return f.erode(a, w) })
}

// GreyDilation is [MaximumFilter] with the window reflected.
func GreyDilation(a *array.Array, w Window, options FilterOptions) *array.Array {
	return ordered("grey_dilation", a, options, func(a *array.Array, f filter) *array.Array { return f.dilate(a, w) })
}

// GreyOpening erodes and then dilates, which removes bright details smaller than the window.
func GreyOpening(a *array.Array, w Window, options FilterOptions) *array.Array {
	return inTurn("grey_opening", a, w, options, filter.erode, filter.dilate)
}

// GreyClosing dilates and then erodes, which removes dark details smaller than the window.
func GreyClosing(a *array.Array, w Window, options FilterOptions) *array.Array {
	return inTurn("grey_closing", a, w, options, filter.dilate, filter.erode)
}

func inTurn(name string, a *array.Array, w Window, options FilterOptions, first, second func(filter, *array.Array, Window) *array.Array) *array.Array {
	return ordered(name, a, options, func(a *array.Array, f filter) *array.Array {
		same := f
		same.result = a.DType()
		between := first(same, a, w)
		if between.Err() != nil {
			return between
		}
		return second(f, between, w)
	})
}

// RankFilter takes the neighbour that a sort would put at a rank, which may count from the end.
func RankFilter(a *array.Array, rank int, w Window, options FilterOptions) *array.Array {
	return ranked("rank_filter", a, w, options, func(n int) int {
		if rank < 0 {
			return rank + n
		}
		return rank
	})
}

// MedianFilter takes the middle neighbour, or the greater of the middle two.
func MedianFilter(a *array.Array, w Window, options FilterOptions) *array.Array {
	return ranked("median_filter", a, w, options, func(n int) int { return n / 2 })
}

// PercentileFilter takes the neighbour that has a percentage of them below it.
func PercentileFilter(a *array.Array, percent float64, w Window, options FilterOptions) *array.Array {
	if !(percent >= 0 && percent <= 100) {
		return array.Failf("percentile_filter", errs.ErrValue, "the percentile must be from 0 to 100, not %v", percent)
	}
	return ranked("percentile_filter", a, w, options, func(n int) int { return min(int(float64(n)*percent/100), n-1) })
}
