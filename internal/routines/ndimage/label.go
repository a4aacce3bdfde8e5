package ndimage //bridge:export

import (
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Label numbers the connected sets of elements that are not zero, as int32, from 1 and in
// the order of their first elements. It also counts them, for which it waits.
//
// The structure has 3 elements on each axis, is symmetric about its centre, and is true at
// the neighbours that touch. If it is nil, those are the nearest on each axis.
func Label(a, structure *array.Array) (labels *array.Array, count int, err error) {
	labels = a.Compose("label", func(a *array.Array) *array.Array {
		if a.DType().Is(dtype.Complex) {
			return array.Invalid(errs.ErrDType, "not defined for complex numbers")
		}
		var touching *taps
		if structure != nil {
			f, _ := newFilter(a, FilterOptions{}) // which are valid
			t, err := f.footprint(structure)
			if err != nil {
				return array.Failed(err)
			} else if !slices.Equal(t.shape, slices.Repeat([]int{3}, a.Rank())) {
				return array.Invalid(errs.ErrShape, "the structure must have 3 elements on each axis, not shape %v", t.shape)
			} else if !slices.Equal(t.places, t.reflected().places) {
				return array.Invalid(errs.ErrValue, "the structure is not symmetric")
			}
			touching = &t
		}
		if !isLabelable(a.Shape()) {
			return array.Invalid(errs.ErrShape, "int32 cannot number the elements of shape %v", a.Shape())
		}
		labels, count = components(a, touching)
		return labels.Dense()
	})
	return labels, count, labels.Err()
}

// spacedOut has a false element after each line, which keeps its end from touching the next line's start.
func spacedOut(shape []int) (wider []int, paddings []array.Padding) {
	wider, paddings = slices.Clone(shape), make([]array.Padding, len(shape))
	for axis := 1; axis < len(shape); axis++ {
		if shape[axis] > 1 {
			wider[axis], paddings[axis].After = shape[axis]+1, 1
		}
	}
	return wider, paddings
}

func isLabelable(shape []int) bool {
	wider, _ := spacedOut(shape)
	size, err := layout.Bytes(wider, 1)
	return err == nil && size <= math.MaxInt32
}

// components takes the taps of a structure, or nil for the nearest neighbours.
func components(a *array.Array, touching *taps) (labels *array.Array, count int) {
	if a.Size() == 0 {
		return a.AsType(array.Int32), 0
	}
	shape, paddings := spacedOut(a.Shape())
	mask := a.NotEqual(false).Dense().PadWith(false, paddings...)
	labels = mask.RunPrimitive(array.Int32, shape, []*array.Array{mask}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
		return backend.Label{Scratch: s, Out: out, Mask: mask.Lazy().Dense(), Length: mask.Size(), Gaps: gapsIn(shape, touching)}.Run(b)
	})
	greatest, err := array.Item[int32](labels.Max())
	for axis, extent := range a.Shape() {
		labels = labels.SliceAxis(axis, 0, extent)
	}
	return labels.OrFail(err), int(greatest)
}

// gapsIn lists the distances at which the elements of a shape touch, in C order.
func gapsIn(shape []int, touching *taps) (gaps []int) {
	strides := layout.Dense(shape, nil).Strides
	if touching == nil {
		for axis, stride := range slices.Backward(strides) {
			if shape[axis] > 1 {
				gaps = append(gaps, stride)
			}
		}
		return gaps
	}
	for _, place := range touching.places {
		gap, exists := 0, true
		for _, axis := range slices.Backward(touching.axes) {
			gap, exists = gap+(place%3-1)*strides[axis], exists && (shape[axis] > 1 || place%3 == 1)
			place /= 3
		}
		if exists && gap > 0 {
			gaps = append(gaps, gap)
		}
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}
