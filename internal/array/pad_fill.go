package array

import (
	"slices"

	"ndbridge/internal/layout"
)

// PadBy puts the array inside a larger one, and calls fill for each end of each
// axis, 0 before and 1 after. Fill gets a view that starts at that end, and
// writes its first width lines. A corner keeps what the last axis gives it.
func (a *Array) PadBy(paddings []Padding, fill func(lines *Array, axis, end, width int) error) *Array {
	return a.Compose("pad", func(a *Array) *Array {
		if len(paddings) == 1 {
			paddings = slices.Repeat(paddings, a.Rank())
		}
		if len(paddings) != a.Rank() {
			return Invalid(ErrShape, "%d paddings for %d dimensions", len(paddings), a.Rank())
		}
		spec := Spec{Device: a.device, DType: a.DType(), Shape: a.Shape()}
		for axis, p := range paddings {
			if p.Before < 0 || p.After < 0 {
				return Invalid(ErrValue, "a width must not be negative")
			}
			if spec.Shape[axis] += p.Before + p.After; p.Before+p.After < 0 || spec.Shape[axis] < 0 {
				return Invalid(ErrShape, "axis %d would exceed the limit of 64 bits", axis)
			}
		}
		if !a.IsContiguous() && a.Transpose().IsContiguous() {
			spec.Order = layout.Reversed(a.Rank())
		}
		out := a.scope.Load().Own(spec.Empty())
		inside := out
		for axis, p := range paddings {
			inside = inside.SliceAxis(axis, p.Before, a.view.Shape[axis])
		}
		err := inside.Assign(a)
		for axis, p := range paddings {
			if err == nil && p.Before > 0 {
				err = fill(out, axis, 0, p.Before)
			}
			if err == nil && p.After > 0 {
				err = fill(out.Flip(axis), axis, 1, p.After)
			}
		}
		return out.OrFail(err)
	})
}
