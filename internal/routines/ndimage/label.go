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
		// A false element after each line keeps its end from touching the next line's start.
		shape, paddings := a.Shape(), make([]array.Padding, a.Rank())
		for axis := 1; axis < len(shape); axis++ {
			paddings[axis].After = min(shape[axis]-1, 1) * min(a.Size(), 1)
			shape[axis] += paddings[axis].After
		}
		gaps, err := touchingGaps(structure, shape)
		if err != nil {
			return array.Failed(err)
		} else if layout.Size(shape) > math.MaxInt32 {
			return array.Invalid(errs.ErrShape, "int32 cannot number the elements of shape %v", a.Shape())
		}
		mask := a.As(array.Bool).PadWith(false, paddings...).Dense()
		labels := mask.RunPrimitive(array.Int32, shape, []*array.Array{mask}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
			return backend.Label{Scratch: s, Out: out, Mask: mask.Lazy().Dense(), Length: mask.Size(), Gaps: gaps}.Run(b)
		})
		if labels.Size() > 0 {
			greatest, err := array.Item[int32](labels.Max())
			labels, count = labels.OrFail(err), int(greatest)
		}
		for axis, extent := range a.Shape() {
			labels = labels.SliceAxis(axis, 0, extent)
		}
		return labels.Dense()
	})
	return labels, count, labels.Err()
}

// touchingGaps lists the distances at which elements of a shape touch, in C order.
func touchingGaps(structure *array.Array, shape []int) (gaps []int, err error) {
	strides := layout.Dense(shape, nil).Strides
	if structure == nil {
		for axis, stride := range slices.Backward(strides) {
			if shape[axis] > 1 {
				gaps = append(gaps, stride)
			}
		}
		return gaps, nil
	}
	touches, err := onHost[bool](structure)
	if err != nil {
		return nil, err
	} else if !slices.Equal(structure.Shape(), slices.Repeat([]int{3}, len(shape))) {
		return nil, errs.New(errs.ErrShape, "the structure must have 3 elements on each of %d axes, not shape %v", len(shape), structure.Shape())
	}
	for place, touch := range touches {
		if touch != touches[len(touches)-1-place] {
			return nil, errs.New(errs.ErrValue, "the structure is not symmetric")
		}
		gap := 0
		for axis, extent := range slices.Backward(shape) {
			gap, touch = gap+(place%3-1)*strides[axis], touch && (extent > 1 || place%3 == 1)
			place /= 3
		}
		if touch && gap > 0 {
			gaps = append(gaps, gap)
		}
	}
	slices.Sort(gaps)
	return slices.Compact(gaps), nil
}
