package array //bridge:export

import (
	"math"
	"slices"

	"ndbridge/internal/dtype"
)

// Median returns the middle element over axes, or the mean of the middle two,
// typed as [Array.Mean] is. It is NaN if an element is, or if there are none.
func (a *Array) Median(axes ...int) *Array {
	return a.ofRows("median", axes, func(rows *Array) *Array {
		// The middle and the last of these are those of the whole row.
		if n := rows.view.Shape[1]; n > 2 {
			if few := rows.SelectRanks(slices.Compact([]int{0, (n - 1) / 2, n / 2, n - 1})); few != nil {
				return middle(few)
			}
		}
		return middle(rows.Sort(1, Ascending))
	})
}

// NaNMedian is [Array.Median] of the elements that are not NaN.
func (a *Array) NaNMedian(axes ...int) *Array {
	return a.ofRows("nanmedian", axes, func(rows *Array) *Array {
		if rows = rows.Sort(1, Ascending); !rows.DType().Is(dtype.Inexact) {
			return middle(rows)
		}
		count := rows.IsNaN().LogicalNot().CountNonzero(1).ExpandDims(1)
		pair := rows.TakeAlongAxis(Concat(1, count.Subtract(1), count).FloorDivide(2), 1)
		low, high := pair.Index(All(), 0), pair.Index(All(), 1)
		return Where(low.Equal(high), low, pair.Mean(1)) // The mean of a value with itself could overflow.
	})
}

// middle takes sorted rows, with NaN last.
func middle(rows *Array) *Array {
	if rows.Err() != nil {
		return rows
	}
	n := rows.view.Shape[1]
	median := rows.SliceAxis(1, (n-1)/2, 2-n%2).Mean(1)
	if !rows.DType().Is(dtype.Inexact) {
		return median
	}
	return Where(rows.Index(All(), -1).IsNaN(), math.NaN(), median)
}

// ofRows reduces over axes, whose elements pick gets as the rows of a matrix.
func (a *Array) ofRows(name string, axes []int, pick func(rows *Array) *Array) *Array {
	return a.Compose(name, func(a *Array) *Array {
		if a.Size() == 0 {
			return a.Mean(axes...)
		}
		rows, kept := a.AsRows(axes)
		if rows.Err() != nil {
			return rows
		}
		return pick(rows).Reshape(kept...)
	})
}
