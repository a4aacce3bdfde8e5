// Package layout maps array indices to positions in flat memory. Strides and
// offsets count elements. A Layout is immutable: its slices may be shared.
package layout

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"ndbridge/internal/errs"
)

// MaxRank is the most dimensions that an array may have, as in NumPy.
const MaxRank = 64

// Layout places element (i, j, ...) at Offset + i*Strides[0] + j*Strides[1] + ...
type Layout struct {
	Shape   []int
	Strides []int
	Offset  int
}

// Bytes validates a shape and returns the size of a dense array of it.
func Bytes(shape []int, itemSize int) (int, error) {
	if len(shape) > MaxRank {
		return 0, errs.New(errs.ErrShape, "%d dimensions exceed the limit of %d", len(shape), MaxRank)
	}
	total, empty := uint64(itemSize), false
	for _, extent := range shape {
		if extent < 0 {
			return 0, errs.New(errs.ErrShape, "shape %s has a negative extent", Format(shape))
		}
		empty = empty || extent == 0
		high, low := bits.Mul64(total, uint64(max(extent, 1)))
		if high != 0 || low > math.MaxInt64 {
			return 0, errs.New(errs.ErrShape,
				"shape %s is too big: its size in bytes exceeds the limit of 2**63 - 1", Format(shape))
		}
		total = low
	}
	if empty {
		return 0, nil
	}
	return int(total), nil
}

// Size is the number of elements in a valid shape.
func Size(shape []int) int {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	return size
}

// Format spells a shape as Python does.
func Format(shape []int) string {
	parts := make([]string, len(shape))
	for i, extent := range shape {
		parts[i] = strconv.Itoa(extent)
	}
	if len(parts) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Dense lays a shape out without gaps. order lists the axes from the slowest to
// the fastest; nil is C order.
func Dense(shape, order []int) Layout {
	rank := len(shape)
	both := make([]int, 2*rank)
	l := Layout{Shape: both[:rank:rank], Strides: both[rank:]}
	copy(l.Shape, shape)
	stride := 1
	for i := rank - 1; i >= 0; i-- {
		axis := i
		if order != nil {
			axis = order[i]
		}
		l.Strides[axis] = stride
		stride *= max(shape[axis], 1)
	}
	return l
}

// Axes returns 0, 1, ..., rank-1: the axes in C order.
func Axes(rank int) []int {
	axes := make([]int, rank)
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// Reversed returns the axes in Fortran order.
func Reversed(rank int) []int {
	axes := Axes(rank)
	slices.Reverse(axes)
	return axes
}

// Rank is the number of dimensions.
func (l Layout) Rank() int { return len(l.Shape) }

// Size is the number of elements.
func (l Layout) Size() int { return Size(l.Shape) }

// CContiguous reports whether the elements are dense in C order.
func (l Layout) CContiguous() bool { return l.denseFrom(l.Rank()-1, -1) }

// FContiguous reports whether the elements are dense in Fortran order.
func (l Layout) FContiguous() bool { return l.denseFrom(0, 1) }

func (l Layout) denseFrom(axis, step int) bool {
	for want := 1; 0 <= axis && axis < l.Rank(); axis += step {
		if l.Shape[axis] != 1 && l.Strides[axis] != want {
			return l.Size() == 0
		}
		want *= l.Shape[axis]
	}
	return true
}

// Contiguous reports whether the elements are dense in some order of the axes.
func (l Layout) Contiguous() bool { return l.CContiguous() || l.Permute(l.Order()).CContiguous() }

// Order lists the axes from the slowest in memory to the fastest, which is
// NumPy's order "K". It is nil for C order.
func (l Layout) Order() []int {
	if l.CContiguous() {
		return nil
	}
	if l.FContiguous() {
		return Reversed(l.Rank())
	}
	// Broadcast axes and those of one element have no say, and keep their place.
	var places []int
	for axis, extent := range l.Shape {
		if extent > 1 && l.Strides[axis] != 0 {
			places = append(places, axis)
		}
	}
	sorted := slices.Clone(places)
	slices.SortStableFunc(sorted, func(a, b int) int { return abs(l.Strides[b]) - abs(l.Strides[a]) })
	if slices.Equal(sorted, places) {
		return nil
	}
	order := Axes(l.Rank())
	for i, place := range places {
		order[place] = sorted[i]
	}
	return order
}

// Span returns the half-open range of positions that the layout reaches.
func (l Layout) Span() (low, high int) {
	low, high = l.Offset, l.Offset+1
	for axis, extent := range l.Shape {
		if extent == 0 {
			return l.Offset, l.Offset
		}
		reach := (extent - 1) * l.Strides[axis]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	return low, high
}

// Repeats reports whether an axis of several elements has a stride of zero.
func (l Layout) Repeats() bool {
	for axis, extent := range l.Shape {
		if extent > 1 && l.Strides[axis] == 0 {
			return true
		}
	}
	return false
}

// Same reports whether two layouts place every index alike.
func (l Layout) Same(other Layout) bool {
	if l.Offset != other.Offset || !slices.Equal(l.Shape, other.Shape) {
		return false
	}
	for axis, extent := range l.Shape {
		if extent > 1 && l.Strides[axis] != other.Strides[axis] {
			return false
		}
	}
	return true
}

func abs(x int) int { return max(x, -x) }
