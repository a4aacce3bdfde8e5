package ndimage //bridge:export

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Regions are the sets of an array's elements that a measurement takes.
type Regions struct {
	// Labels broadcast with the array. If nil, all of it is one region.
	Labels *array.Array
	// Index holds the label of each region, and gives the result its shape. If nil,
	// the elements with positive labels are one region.
	Index *array.Array
}

// SumLabels adds the elements of each region. If the index has any axes, the sums are of
// the device's widest float.
func SumLabels(a *array.Array, regions Regions) *array.Array {
	return measured("sum_labels", a, regions, func(a *array.Array, sum summer) *array.Array { return sum(a) })
}

// MeanLabels averages the elements of each region. One that has none gives NaN.
func MeanLabels(a *array.Array, regions Regions) *array.Array {
	return measured("mean", a, regions, func(a *array.Array, sum summer) *array.Array {
		return sum(a).Divide(sum(nil).As(widestFloat(a)))
	})
}

// CenterOfMass averages the indices in each region, weighted by the elements. The result
// has a last axis more than the index, which runs over the array's.
func CenterOfMass(a *array.Array, regions Regions) *array.Array {
	return measured("center_of_mass", a, regions, func(a *array.Array, sum summer) *array.Array {
		if a.Rank() == 0 {
			return array.Invalid(errs.ErrShape, "the array must have an axis")
		}
		moments := make([]*array.Array, a.Rank())
		for axis, extent := range a.Shape() {
			along := slices.Repeat([]int{1}, a.Rank()-axis)
			along[0] = extent
			moments[axis] = sum(a.Multiply(a.Iota(extent).Reshape(along...).As(widestFloat(a))))
		}
		return array.Stack(-1, moments...).Divide(sum(a).ExpandDims(-1))
	})
}

// A summer adds some values in each region. Given nil, it counts.
type summer func(values *array.Array) *array.Array

func measured(name string, a *array.Array, r Regions, measure func(*array.Array, summer) *array.Array) *array.Array {
	operands := []*array.Array{a}
	if r.Labels != nil {
		operands = append(operands, r.Labels)
	}
	if r.Index != nil {
		operands = append(operands, r.Index)
	}
	return array.Compose(name, operands, func(in []*array.Array) *array.Array {
		a := in[0]
		if r.Labels == nil && r.Index != nil {
			return array.Invalid(errs.ErrValue, "an index needs labels")
		} else if r.Labels == nil {
			return measure(a, maskedSummer(full(a, true, array.Bool, a.Shape())))
		}
		shape, err := layout.BroadcastShapes(a.Shape(), r.Labels.Shape())
		if err != nil {
			return array.Failed(err)
		}
		a, labels := a.BroadcastTo(shape...), in[1].BroadcastTo(shape...)
		switch {
		case r.Index == nil:
			return measure(a, maskedSummer(labels.Greater(0)))
		case r.Index.Rank() == 0:
			return measure(a, maskedSummer(labels.Equal(in[2])))
		case array.CommonType(in...).Is(dtype.Complex):
			return array.Invalid(errs.ErrDType, "an index of several labels takes real numbers")
		}
		return measure(a, binnedSummer(labels, in[2]))
	})
}

func maskedSummer(mask *array.Array) summer {
	return func(values *array.Array) *array.Array {
		if values == nil {
			return mask.CountNonzero()
		}
		return array.Where(mask, values, false).Sum()
	}
}

func binnedSummer(labels, index *array.Array) summer {
	bins, wanted, count := binned(labels.Ravel(), index)
	return func(values *array.Array) *array.Array {
		if values != nil {
			values = values.As(widestFloat(labels))
		}
		return bins.Tally(count+1, values).Lookup(wanted)
	}
}

// binned gives each element and each entry of the index one of count bins. An element that no
// entry wants gets -1, and an entry with no elements may get the empty bin after the last.
func binned(labels, index *array.Array) (bins, wanted *array.Array, count int) {
	if labels.Size() == 0 || index.Size() == 0 {
		return full(labels, -1, array.Int64, labels.Shape()), full(index, 0, array.Int64, index.Shape()), 0
	}
	if labels.DType().Is(dtype.Integer) && index.DType().Is(dtype.Integer) {
		// Small integers are their own bins, which saves a search for each element.
		labels, index := labels.As(array.Int64), index.As(array.Int64)
		ends, err := array.ToSlice[int64](array.Stack(0, labels.Min(), labels.Max()))
		if err != nil {
			return array.Failed(err), index, 0
		} else if count = int(ends[1]) + 1; ends[0] >= 0 && ends[1] <= int64(labels.Size()) {
			wanted = array.Where(index.GreaterEqual(0).LogicalAnd(index.Less(count)), index, count)
			return array.Where(wanted.Ravel().Tally(count+1, nil).Greater(0).Lookup(labels), labels, -1), wanted, count
		}
	}
	sorted := index.Ravel().Sort(0, array.Ascending)
	bins = sorted.SearchSorted(labels, array.Left)
	return array.Where(sorted.Lookup(bins).Equal(labels), bins, -1), sorted.SearchSorted(index, array.Left), index.Size()
}
