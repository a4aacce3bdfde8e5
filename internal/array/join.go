package array //bridge:export

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

// Concat joins arrays along an axis that they have, in their common type.
func Concat(axis int, arrays ...*Array) *Array {
	if len(arrays) == 0 {
		return Failf("concat", ErrValue, "needs at least one array")
	}
	return Compose("concat", arrays, func(in []*Array) *Array {
		axis, err := in[0].Axis(axis)
		if err != nil {
			return Failed(err)
		}
		shape, total := in[0].Shape(), 0
		for _, part := range in {
			if part.Rank() == len(shape) {
				shape[axis] = part.view.Shape[axis]
			}
			if !slices.Equal(shape, part.view.Shape) {
				return Invalid(ErrShape, "shapes %s and %s differ other than along axis %d",
					layout.Format(in[0].view.Shape), layout.Format(part.view.Shape), axis)
			}
			if total += shape[axis]; total < 0 {
				return Invalid(ErrShape, "the joined axis exceeds the limit of 64 bits")
			}
		}
		shape[axis] = total
		out, at := in[0].NewEmpty(CommonType(in...), shape...), 0
		for _, part := range in {
			if err := out.SliceAxis(axis, at, part.view.Shape[axis]).Assign(part); err != nil {
				return Failed(err)
			}
			at += part.view.Shape[axis]
		}
		return out
	})
}

// Stack joins arrays of one shape along a new axis.
func Stack(axis int, arrays ...*Array) *Array {
	if len(arrays) == 0 {
		return Failf("stack", ErrValue, "needs at least one array")
	}
	return Compose("stack", arrays, func(in []*Array) *Array {
		for i, part := range arrays {
			if !slices.Equal(part.view.Shape, arrays[0].view.Shape) {
				return Invalid(ErrShape, "shapes %s and %s differ",
					layout.Format(arrays[0].view.Shape), layout.Format(part.view.Shape))
			}
			in[i] = in[i].ExpandDims(axis)
		}
		return Concat(axis, in...)
	})
}

// Roll shifts the elements along an axis; those that leave one end return at
// the other.
func (a *Array) Roll(shift, axis int) *Array {
	return a.ComposeAlong("roll", axis, func(a *Array, axis int) *Array {
		n := a.view.Shape[axis]
		if n > 0 {
			shift = (shift%n + n) % n
		} else {
			shift = 0
		}
		return Concat(axis, a.SliceAxis(axis, n-shift, shift), a.SliceAxis(axis, 0, n-shift))
	})
}

// repeatBlocks repeats an axis as a whole if place is the axis, and each of its
// elements if place is the one after.
func (a *Array) repeatBlocks(axis, place, count int) *Array {
	if count < 0 {
		return Invalid(ErrValue, "cannot repeat %d times", count)
	}
	if a.Err() != nil {
		return a
	}
	spread := a.WithLayout(withAxis(a.view.Layout, place, count))
	shape := a.Shape()
	shape[axis] *= count
	return spread.Copy().Reshape(shape...)
}

// Tile repeats the whole array along each axis. The counts are matched to the
// last axes, and any beyond those add axes in front.
func (a *Array) Tile(counts ...int) *Array {
	return a.Compose("tile", func(a *Array) *Array {
		out := a.ExpandDims(layout.Axes(max(len(counts)-a.Rank(), 0))...)
		if !slices.ContainsFunc(counts, func(count int) bool { return count != 1 }) {
			return out.Copy()
		}
		for i, count := range slices.Backward(counts) {
			if axis := out.Rank() - len(counts) + i; count != 1 {
				out = out.repeatBlocks(axis, axis, count)
			}
		}
		return out
	})
}

// Repeat repeats each element along an axis count times.
func (a *Array) Repeat(count, axis int) *Array {
	return a.ComposeAlong("repeat", axis, func(a *Array, axis int) *Array {
		return a.repeatBlocks(axis, axis+1, count)
	})
}

// RepeatEach repeats each element along an axis by its own count.
func (a *Array) RepeatEach(counts *Array, axis int) *Array {
	return Compose("repeat", []*Array{a, counts}, func(in []*Array) *Array {
		axis, err := a.Axis(axis)
		if err != nil {
			return Failed(err)
		}
		if counts.DType().Is(dtype.Inexact) {
			return Invalid(ErrDType, "the counts must be integers, not %s", counts.DType())
		}
		n := a.view.Shape[axis]
		counts := in[1].As(Int64).BroadcastTo(n)
		if n == 0 {
			return in[0].Copy().OrFail(counts.Err())
		}
		ends := counts.CumSum(0)
		// A sum that overflows goes negative on the way.
		facts, err := ToSlice[int](Stack(0, counts.Minimum(ends).Min(), ends.Index(-1)))
		if err != nil {
			return Failed(err)
		}
		if facts[0] < 0 {
			return Invalid(ErrValue, "a count is negative or too large")
		}
		return in[0].Take(ends.SearchSorted(in[0].Iota(facts[1]), Right), axis)
	})
}

// Diff returns each element along an axis less the one before it; for bools,
// whether they differ.
func (a *Array) Diff(axis int) *Array {
	return a.ComposeAlong("diff", axis, func(a *Array, axis int) *Array {
		n := max(a.view.Shape[axis]-1, 0)
		if a.DType() == Bool {
			return a.SliceAxis(axis, 1, n).NotEqual(a.SliceAxis(axis, 0, n))
		}
		return a.SliceAxis(axis, 1, n).Subtract(a.SliceAxis(axis, 0, n))
	})
}

// Clip limits the elements to a range. Each bound is a number, an array that
// broadcasts, or nil for none.
func (a *Array) Clip(low, high any) *Array {
	if err := FirstError(low, high); err != nil {
		return Failed(err)
	}
	return a.Compose("clip", func(a *Array) *Array {
		// A Go integer beyond the dtype's range on its own side limits nothing.
		limits := func(bound any, side int) bool {
			s, err := scalarOf(bound)
			return bound != nil && (err != nil || s.dtype != dtype.None || s.family&dtype.Integer == 0 ||
				!a.DType().Is(dtype.Integer) || s.beyond(a.DType()) != side)
		}
		// The three promote together: a pair at a time can give a wider type.
		operands, hasLow, hasHigh := []any{a}, limits(low, -1), limits(high, +1)
		if hasLow {
			operands = append(operands, low)
		}
		if hasHigh {
			operands = append(operands, high)
		}
		t, err := ResultType(a.device, operands)
		out := a.OrFail(err).AsType(t)
		if hasLow {
			out = out.Maximum(low)
		}
		if hasHigh {
			out = out.Minimum(high)
		}
		return out
	})
}
