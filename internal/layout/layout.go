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
func Dense(shape, order []int) Layout { return denseIn(make([]int, 2*len(shape)), shape, order) }

// Dims is room for the shape and strides of up to four axes, so that a layout
// can lie on the stack or inside its array. A longer one goes to the heap.
type Dims [8]int

func (d *Dims) room(rank int) []int {
	if 2*rank > len(d) {
		return make([]int, 2*rank)
	}
	return d[:2*rank]
}

// Dense is the function of that name, in d.
func (d *Dims) Dense(shape, order []int) Layout { return denseIn(d.room(len(shape)), shape, order) }

// Copy returns a copy of a layout, in d.
func (d *Dims) Copy(l *Layout) Layout {
	rank := len(l.Shape)
	both := d.room(rank)
	for axis, extent := range l.Shape {
		both[axis], both[rank+axis] = extent, l.Strides[axis]
	}
	return Layout{Shape: both[:rank:rank], Strides: both[rank : 2*rank : 2*rank], Offset: l.Offset}
}

// Empty returns a layout of no axes, to which some can be appended in d.
func (d *Dims) Empty() Layout { return Layout{Shape: d[: 0 : len(d)/2], Strides: d[len(d)/2:][:0]} }

func denseIn(both, shape, order []int) Layout {
	rank := len(shape)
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

// Run returns the number of elements and, if they are evenly spaced in C order,
// the stride from each to the next.
func (l *Layout) Run() (count, stride int, even bool) {
	count, stride, even = 1, 1, true
	for axis := len(l.Shape) - 1; axis >= 0; axis-- {
		extent := l.Shape[axis]
		if extent > 1 && count == 1 {
			stride = l.Strides[axis]
		} else if extent > 1 && l.Strides[axis] != count*stride {
			even = false
		}
		count *= extent
	}
	return count, stride, even
}

// Contiguous reports whether the elements are dense in some order of the axes.
func (l Layout) Contiguous() bool { return l.CContiguous() || l.Permute(l.Order()).CContiguous() }

// Order lists the axes from the slowest in memory to the fastest, as NumPy's
// ravel and ufuncs do under order "K". It is nil for C order.
func (l Layout) Order() []int {
	if l.Descends() || l.Size() == 0 {
		return nil
	}
	if l.FContiguous() {
		return Reversed(l.Rank())
	}
	return StrideOrder(l.Shape, l.Strides)
}

// StrideOrder is Order for strides in any unit. From the last axis to the first,
// each moves behind those with longer strides. Broadcast axes and those of one
// element have no say: they are passed over, and never move by themselves.
func StrideOrder(shape, strides []int) []int {
	step := func(axis int) int { return abs(strides[axis]) * min(shape[axis]-1, 1) }
	order := Axes(len(shape))
	for axis := len(order) - 2; axis >= 0; axis-- {
		place := axis
		for next := axis + 1; next < len(order) && step(axis) > 0; next++ {
			if other := step(order[next]); other > step(axis) {
				place = next
			} else if other > 0 {
				break
			}
		}
		copy(order[axis:], order[axis+1:place+1])
		order[place] = axis
	}
	if slices.IsSorted(order) {
		return nil
	}
	return order
}

// CopyOrder is the order of NumPy's copies under "K". Unlike Order, it has
// broadcast axes last.
func (l Layout) CopyOrder() []int {
	if l.CContiguous() || l.FContiguous() {
		return l.Order()
	}
	order := Axes(l.Rank())
	slices.SortStableFunc(order, func(a, b int) int { return abs(l.Strides[b]) - abs(l.Strides[a]) })
	return order
}

// Descends reports whether no axis steps further than one before it.
func (l Layout) Descends() bool {
	last := math.MaxInt
	for axis, extent := range l.Shape {
		if step := abs(l.Strides[axis]); extent > 1 && step != 0 {
			if step > last {
				return false
			}
			last = step
		}
	}
	return true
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

// Repeats reports whether several elements share a place through a stride of zero.
func (l Layout) Repeats() bool {
	for axis, extent := range l.Shape {
		if extent > 1 && l.Strides[axis] == 0 {
			return l.Size() > 0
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
