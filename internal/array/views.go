package array //bridge:export

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// viewAs makes the view whose type and layout arrange returns.
func (a *Array) viewAs(name string, arrange func() (DType, layout.Layout, error)) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	t, l, err := arrange()
	if err != nil {
		return Failed(WithOpName(name, err))
	}
	return a.newView(name, t, l)
}

func (a *Array) newView(name string, t DType, l layout.Layout) *Array {
	out := a.device.blank()
	_, err := layout.Bytes(l.Shape, t.Size())
	if err == nil {
		err = a.view.View(&out.view, t, l)
	}
	return out.finish(name, a.scope.Load(), err)
}

func (a *Array) viewBy(name string, arrange func(l layout.Layout) (layout.Layout, error)) *Array {
	return a.viewAs(name, func() (DType, layout.Layout, error) {
		l, err := arrange(a.view.Layout)
		return a.DType(), l, err
	})
}

// Reshape gives the elements, in row-major order, another shape, of which one
// extent may be -1. The result is a view if the strides allow it, or else a copy.
func (a *Array) Reshape(shape ...int) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	shape, err := layout.InferShape(shape, a.Size(), a.DType().Size())
	if err != nil {
		return Failed(WithOpName("reshape", err))
	}
	if l, ok := a.view.Reshape(shape); ok {
		return a.WithLayout(l)
	}
	return a.Compose("reshape", func(a *Array) *Array { return a.Copy().Reshape(shape...) })
}

// Ravel returns the elements along one axis, as a view where it can.
func (a *Array) Ravel() *Array { return a.Reshape(-1) }

func permutation(axes []int, rank int) ([]int, error) {
	if len(axes) != rank {
		return nil, errs.New(ErrValue, "axes %s do not match an array of dimension %d", layout.Format(axes), rank)
	}
	return layout.DistinctAxes(axes, rank)
}

// Transpose views the array with its axes in the given order, or reversed if
// none are given.
func (a *Array) Transpose(axes ...int) *Array {
	return a.viewBy("transpose", func(l layout.Layout) (layout.Layout, error) {
		if axes == nil {
			return l.Permute(layout.Reversed(l.Rank())), nil
		}
		axes, err := permutation(axes, l.Rank())
		return l.Permute(axes), err
	})
}

// MoveAxes views the array with some axes moved to new places, and the others
// in their old order.
func (a *Array) MoveAxes(from, to []int) *Array {
	return a.viewBy("moveaxis", func(l layout.Layout) (layout.Layout, error) {
		from, err := layout.DistinctAxes(from, l.Rank())
		if err != nil {
			return l, err
		}
		to, err := layout.DistinctAxes(to, l.Rank())
		if err != nil {
			return l, err
		}
		if len(from) != len(to) {
			return l, errs.New(ErrValue, "%d axes cannot move to %d places", len(from), len(to))
		}
		order := otherAxes(from, l.Rank())
		for place := range l.Rank() {
			if i := slices.Index(to, place); i >= 0 {
				order = slices.Insert(order, place, from[i])
			}
		}
		return l.Permute(order), nil
	})
}

func otherAxes(axes []int, rank int) []int {
	return slices.DeleteFunc(layout.Axes(rank), func(axis int) bool { return slices.Contains(axes, axis) })
}

// SwapAxes views the array with two axes exchanged.
func (a *Array) SwapAxes(first, second int) *Array {
	return a.viewBy("swapaxes", func(l layout.Layout) (layout.Layout, error) {
		first, err := layout.Axis(first, l.Rank())
		if err != nil {
			return l, err
		}
		second, err := layout.Axis(second, l.Rank())
		if err != nil {
			return l, err
		}
		order := layout.Axes(l.Rank())
		order[first], order[second] = second, first
		return l.Permute(order), nil
	})
}

// ExpandDims views the array with axes of one element at the given places in
// the result.
func (a *Array) ExpandDims(axes ...int) *Array {
	return a.viewBy("expand_dims", func(l layout.Layout) (layout.Layout, error) {
		axes, err := layout.DistinctAxes(axes, l.Rank()+len(axes))
		slices.Sort(axes)
		for _, axis := range axes {
			l = withAxis(l, axis, 1)
		}
		return l, err
	})
}

// withAxis inserts an axis along which the elements repeat.
func withAxis(l layout.Layout, axis, extent int) layout.Layout {
	l.Shape = slices.Insert(slices.Clone(l.Shape), axis, extent)
	l.Strides = slices.Insert(slices.Clone(l.Strides), axis, 0)
	return l
}

// Squeeze views the array without the given axes, which must have one element
// each. Given none, it drops all such axes.
func (a *Array) Squeeze(axes ...int) *Array {
	return a.viewBy("squeeze", func(l layout.Layout) (layout.Layout, error) {
		if axes == nil {
			axes = slices.DeleteFunc(layout.Axes(l.Rank()), func(axis int) bool { return l.Shape[axis] != 1 })
		}
		axes, err := layout.DistinctAxes(axes, l.Rank())
		for _, axis := range axes {
			if l.Shape[axis] != 1 {
				return l, errs.New(ErrShape, "axis %d has %d elements, not one", axis, l.Shape[axis])
			}
		}
		return l.Permute(otherAxes(axes, l.Rank())), err
	})
}

// Flip views the array with the given axes reversed, or all if none are given.
func (a *Array) Flip(axes ...int) *Array {
	return a.viewBy("flip", func(l layout.Layout) (layout.Layout, error) {
		axes, err := a.AxesOrAll(axes)
		for _, axis := range axes {
			l = l.Slice(axis, l.Shape[axis]-1, l.Shape[axis], -1)
		}
		return l, err
	})
}

// BroadcastTo returns a read-only view that repeats the array to fill a shape.
func (a *Array) BroadcastTo(shape ...int) *Array {
	return a.viewBy("broadcast_to", func(l layout.Layout) (layout.Layout, error) {
		return l.Broadcast(slices.Clone(shape))
	}).readOnly()
}

func (a *Array) readOnly() *Array { return a.OrFail(a.SetWritable(false)) }

// Diagonal returns a read-only view of diagonal k of the last two axes.
func (a *Array) Diagonal(k int) *Array {
	return a.viewBy("diagonal", func(l layout.Layout) (layout.Layout, error) {
		row := l.Rank() - 2
		if row < 0 {
			return l, errs.New(ErrShape, "the array has %d dimensions, and needs two or more", l.Rank())
		}
		k = max(-l.Shape[row], min(k, l.Shape[row+1]))
		count := min(l.Shape[row]+min(k, 0), l.Shape[row+1]-max(k, 0))
		l = l.Slice(row, max(-k, 0), count, 1).Slice(row+1, max(k, 0), count, 1)
		l.Strides[row] += l.Strides[row+1]
		l.Shape, l.Strides = l.Shape[:row+1], l.Strides[:row+1]
		return l, nil
	}).readOnly()
}

// Windows returns a read-only view of every run of length elements along an
// axis, which a new last axis steps through.
func (a *Array) Windows(length, axis int) *Array {
	return a.viewBy("sliding_window_view", func(l layout.Layout) (layout.Layout, error) {
		axis, err := a.Axis(axis)
		if err != nil {
			return l, err
		}
		if length < 0 || length > l.Shape[axis] {
			return l, errs.New(ErrShape, "a window of %d does not fit an axis of %d", length, l.Shape[axis])
		}
		l = withAxis(l, l.Rank(), length)
		l.Shape[axis] -= length - 1
		l.Strides[l.Rank()-1] = l.Strides[axis]
		return l, nil
	}).readOnly()
}

// RealView views the real parts of a complex array, and all of any other.
func (a *Array) RealView() *Array { return a.component("real", 0) }

// ImagView views the imaginary parts of a complex array.
func (a *Array) ImagView() *Array { return a.component("imag", 1) }

func (a *Array) component(name string, which int) *Array {
	return a.viewAs(name, func() (DType, layout.Layout, error) {
		l := a.view.Layout
		if a.DType().Is(dtype.Complex) {
			l = rescaled(l, 2, 1)
			l.Offset += which
		} else if which == 1 {
			return a.DType(), l, errs.New(ErrDType, "%s has no imaginary part", a.DType())
		}
		return dtype.Part(a.DType()), l, nil
	})
}

func rescaled(l layout.Layout, numerator, denominator int) layout.Layout {
	l.Strides, l.Offset = slices.Clone(l.Strides), l.Offset*numerator/denominator
	for axis := range l.Strides {
		l.Strides[axis] = l.Strides[axis] * numerator / denominator
	}
	return l
}

// Reinterpret views the same bytes as another type. If its size differs, the
// last axis must be contiguous, and its extent changes.
func (a *Array) Reinterpret(t DType) *Array {
	return a.viewAs("view", func() (DType, layout.Layout, error) {
		l, from, to := a.view.Layout, a.DType().Size(), t.Size()
		if err := a.device.checkDType(t); err != nil || from == to {
			return t, l, err
		}
		if l.Size() == 0 { // Its strides and offset place nothing.
			l = layout.Dense(l.Shape, nil)
		}
		last := l.Rank() - 1
		fits := last >= 0 && (l.Strides[last] == 1 || l.Shape[last] <= 1) &&
			l.Shape[last]*from%to == 0 && l.Offset*from%to == 0
		for axis := 0; fits && axis < last; axis++ {
			fits = l.Shape[axis] <= 1 || l.Size() == 0 || l.Strides[axis]*from%to == 0
		}
		if !fits {
			return t, l, errs.New(ErrShape,
				"to view %s as %s, the last axis must be contiguous and hold whole, aligned elements", a.DType(), t)
		}
		l = rescaled(l, from, to)
		l.Shape = slices.Clone(l.Shape)
		l.Shape[last], l.Strides[last] = l.Shape[last]*from/to, 1
		return t, l, nil
	})
}
