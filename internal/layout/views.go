package layout

import (
	"slices"

	"ndbridge/internal/errs"
)

// Axis resolves an axis that may count from the end.
func Axis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, errs.New(errs.ErrAxis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	if axis < 0 {
		axis += rank
	}
	return axis, nil
}

// DistinctAxes resolves several axes, and refuses one given twice.
func DistinctAxes(axes []int, rank int) ([]int, error) {
	resolved := make([]int, 0, len(axes))
	for _, given := range axes {
		axis, err := Axis(given, rank)
		if err != nil {
			return nil, err
		}
		if slices.Contains(resolved, axis) {
			return nil, errs.New(errs.ErrValue, "axis %d is repeated in %s", axis, Format(axes))
		}
		resolved = append(resolved, axis)
	}
	return resolved, nil
}

// Permute reorders the axes by a valid permutation; nil leaves them.
func (l Layout) Permute(axes []int) Layout {
	if axes == nil {
		return l
	}
	out := Layout{Shape: make([]int, len(axes)), Strides: make([]int, len(axes)), Offset: l.Offset}
	for i, axis := range axes {
		out.Shape[i], out.Strides[i] = l.Shape[axis], l.Strides[axis]
	}
	return out
}

// Slice keeps count elements of an axis, from start, step apart.
func (l Layout) Slice(axis, start, count, step int) Layout {
	out := Layout{Shape: slices.Clone(l.Shape), Strides: slices.Clone(l.Strides), Offset: l.Offset}
	out.Shape[axis] = count
	if count > 0 {
		out.Offset += start * l.Strides[axis]
	}
	if count > 1 {
		out.Strides[axis] *= step
	}
	return out
}

// BroadcastShapes returns the shape that a and b broadcast to. It may be one of
// the two slices.
func BroadcastShapes(a, b []int) ([]int, error) {
	long, short := a, b
	if len(long) < len(short) {
		long, short = short, long
	}
	shape, shared := long, true
	for i, extent := range short {
		axis := len(long) - len(short) + i
		if extent == 1 || extent == long[axis] {
			continue
		}
		if long[axis] != 1 {
			return nil, errs.New(errs.ErrShape, "shapes %s and %s do not broadcast", Format(a), Format(b))
		}
		if shared {
			shape, shared = slices.Clone(long), false
		}
		shape[axis] = extent
	}
	return shape, nil
}

// Broadcast is BroadcastShapes, at the end of d, where a may lie already. It
// returns nil if the shapes do not broadcast, or do not fit.
func (d *Dims) Broadcast(a, b []int) []int {
	rank := max(len(a), len(b))
	if rank > len(d) {
		return nil
	}
	for back := 1; back <= rank; back++ {
		extent := 1
		if back <= len(a) {
			extent = a[len(a)-back]
		}
		if back <= len(b) && b[len(b)-back] != 1 {
			if extent != 1 && extent != b[len(b)-back] {
				return nil
			}
			extent = b[len(b)-back]
		}
		d[len(d)-back] = extent
	}
	return d[len(d)-rank:]
}

// Broadcast repeats the layout to fill a shape, which it keeps.
func (l Layout) Broadcast(shape []int) (Layout, error) {
	if slices.Equal(l.Shape, shape) {
		return l, nil
	}
	added := len(shape) - l.Rank()
	out := Layout{Shape: shape, Strides: make([]int, len(shape)), Offset: l.Offset}
	for axis, extent := range l.Shape {
		if added < 0 || extent != 1 && extent != shape[added+axis] {
			return Layout{}, errs.New(errs.ErrShape,
				"shape %s does not broadcast to %s", Format(l.Shape), Format(shape))
		}
		if extent == shape[added+axis] {
			out.Strides[added+axis] = l.Strides[axis]
		}
	}
	return out, nil
}

// BroadcastStrides fills in the strides with which the layout repeats to fill a
// shape, and reports whether it can.
func (l *Layout) BroadcastStrides(strides, shape []int) bool {
	added := len(shape) - len(l.Shape)
	if added < 0 {
		return false
	}
	for axis := range strides {
		switch own := axis - added; {
		case own < 0 || l.Shape[own] == 1:
			strides[axis] = 0
		case l.Shape[own] == shape[axis]:
			strides[axis] = l.Strides[own]
		default:
			return false
		}
	}
	return true
}

// Reshape views the elements, in C order, in another shape of the same size.
// It reports false if that takes a copy.
func (l Layout) Reshape(shape []int) (Layout, bool) {
	out := Dense(shape, nil)
	out.Offset = l.Offset
	if l.CContiguous() {
		return out, true
	}
	// Each new axis is cut from a run of evenly spaced old elements.
	old, run, stride := l.Rank()-1, 1, 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		for ; run%shape[axis] != 0; old-- {
			switch {
			case l.Shape[old] == 1:
			case run == 1:
				run, stride = l.Shape[old], l.Strides[old]
			case l.Strides[old] == run*stride:
				run *= l.Shape[old]
			default:
				return Layout{}, false
			}
		}
		out.Strides[axis] = stride
		run, stride = run/shape[axis], stride*shape[axis]
	}
	return out, true
}

// InferShape fills in the one extent of -1, and checks the shape against size.
func InferShape(shape []int, size, itemSize int) ([]int, error) {
	full := slices.Clone(shape)
	unknown := slices.Index(full, -1)
	if unknown >= 0 {
		full[unknown] = 1
		if slices.Contains(full, -1) {
			return nil, errs.New(errs.ErrShape, "shape %s has more than one unknown extent", Format(shape))
		}
	}
	if _, err := Bytes(full, itemSize); err != nil {
		return nil, err
	}
	known := Size(full)
	if unknown >= 0 && known > 0 {
		full[unknown] = size / known
	}
	if Size(full) != size || unknown >= 0 && known == 0 {
		return nil, errs.New(errs.ErrShape, "cannot reshape array of size %d into shape %s", size, Format(shape))
	}
	return full, nil
}
