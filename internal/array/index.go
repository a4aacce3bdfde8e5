package array //bridge:export

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// selection is an index, resolved as far as it can be without reading arrays.
type selection struct {
	// layout is the view that the integers, slices and markers make. It lacks
	// the axes that arrays index.
	layout layout.Layout
	picks  []advancedIndex
	// place is where the picks' common shape goes among the layout's axes.
	place int
	// element says that an integer indexed every axis.
	element bool
}

// advancedIndex is an array or a bool in an index.
type advancedIndex struct {
	array *Array
	flag  bool // if array is nil
	axis  int  // the first that it indexes
}

// axesTaken counts the axes that an item of an index consumes.
func axesTaken(item any) (int, error) {
	switch v := item.(type) {
	case Marker, bool:
		return 0, nil
	case Slice, int, int64:
		return 1, nil
	case *Array:
		if v.DType() == Bool {
			return v.Rank(), nil
		}
		if v.DType().Is(dtype.Integer) {
			return 1, nil
		}
		return 0, errs.New(ErrIndex, "arrays used as indices must hold integers or bools, not %s", v.DType())
	}
	if s, err := scalarOf(item); err == nil && s.family&dtype.Integer != 0 {
		return 1, nil
	}
	return 0, errs.New(ErrIndex, "only integers, slices, ellipsis, new axes and arrays are indices, not %T", item)
}

func outOfBounds(index any, axis, extent int) error {
	return errs.New(ErrIndex, "index %v is out of bounds for axis %d with size %d", index, axis, extent)
}

func integerIndex(item any, axis, extent int) (int, error) {
	s, _ := scalarOf(item)
	if s.beyond(Int64) != 0 {
		return 0, outOfBounds(s.value, axis, extent)
	}
	bits, _ := s.encode(Int64)
	i := int(bits[0])
	if i < -extent || i >= extent {
		return 0, outOfBounds(i, axis, extent)
	}
	return (i + extent) % extent, nil
}

func (a *Array) resolve(index []any) (selection, error) {
	from, taken, ellipses := a.view.Layout, 0, 0
	for _, item := range index {
		n, err := axesTaken(item)
		if err != nil {
			return selection{}, err
		}
		if taken += n; item == Ellipsis {
			ellipses++
		}
	}
	if ellipses > 1 {
		return selection{}, errs.New(ErrIndex, "an index can only have a single ellipsis")
	}
	if taken > from.Rank() {
		return selection{}, errs.New(ErrIndex,
			"too many indices: the array is %d-dimensional, but %d were indexed", from.Rank(), taken)
	}

	s := selection{layout: layout.Layout{Offset: from.Offset}, element: taken == from.Rank()}
	axis, runs, inRun := 0, 0, false
	keep := func(extent, stride int) {
		s.layout.Shape, s.layout.Strides = append(s.layout.Shape, extent), append(s.layout.Strides, stride)
	}
	keepWhole := func(n int) {
		for end := axis + n; axis < end; axis++ {
			keep(from.Shape[axis], from.Strides[axis])
		}
	}
	for _, item := range index {
		picks := true
		switch v := item.(type) {
		case Marker:
			if picks = false; v == Ellipsis {
				keepWhole(from.Rank() - taken)
			} else {
				keep(1, 0)
			}
		case Slice:
			start, count, step, err := v.resolve(from.Shape[axis])
			if err != nil {
				return s, err
			}
			part := layout.Layout{Shape: from.Shape[axis : axis+1], Strides: from.Strides[axis : axis+1]}.
				Slice(0, start, count, step)
			keep(count, part.Strides[0])
			s.layout.Offset, picks = s.layout.Offset+part.Offset, false
			axis++
		case bool:
			s.picks = append(s.picks, advancedIndex{flag: v})
		case *Array:
			s.picks = append(s.picks, advancedIndex{array: v, axis: axis})
			n, _ := axesTaken(v)
			axis += n
		default:
			i, err := integerIndex(item, axis, from.Shape[axis])
			if err != nil {
				return s, err
			}
			s.layout.Offset += i * from.Strides[axis]
			axis++
		}
		// As in NumPy, picks and integers that stand together keep their place,
		// and those that stand apart go first.
		if picks && !inRun {
			if runs++; runs == 1 {
				s.place = s.layout.Rank()
			} else {
				s.place = 0
			}
		}
		inRun, s.element = picks, s.element && picks
	}
	if keepWhole(from.Rank() - axis); s.layout.Rank() > layout.MaxRank {
		return s, errs.New(ErrIndex, "the result would exceed the limit of %d dimensions", layout.MaxRank)
	}
	return s, nil
}

// Index selects elements as NumPy's a[index] does. An item is an integer, a
// [Slice], a [Marker], a bool, or an *Array of integers or bools.
//
// Slices, markers and integers give a view. Arrays give a copy, and so does an
// integer on every axis, so that an element never changes with its source.
// Checking an array of integers, or counting a mask, waits for the device.
func (a *Array) Index(index ...any) *Array {
	if err := FirstError(append(index[:len(index):len(index)], a)...); err != nil {
		return Failed(err)
	}
	s, err := a.resolve(index)
	switch {
	case err != nil:
		return Failed(WithOpName("index", err))
	case s.picks != nil:
		return a.Compose("index", func(a *Array) *Array { return a.gather(a.locate(s)) })
	case s.element:
		return a.Compose("index", func(a *Array) *Array { return a.WithLayout(s.layout).Copy() })
	}
	return a.WithLayout(s.layout)
}

// SetIndex writes a number, or an array that broadcasts, to the elements that
// [Array.Index] selects. Of several values for one element, the last wins.
func (a *Array) SetIndex(value any, index ...any) error {
	if err := FirstError(append(index[:len(index):len(index)], a, value)...); err != nil {
		return err
	}
	s, err := a.resolve(index)
	if err != nil {
		return WithOpName("index", err)
	}
	var temporaries Scope
	defer temporaries.Release()
	a = temporaries.Use(a)
	if s.picks == nil {
		return a.WithLayout(s.layout).Assign(value)
	}
	if err := a.checkWritable(); err != nil {
		return WithOpName("assign", err)
	}
	values := a.asValues(value)
	if mask := s.picks[0].array; len(index) == 1 && values.Size() == 1 && values.Rank() <= 1 &&
		mask != nil && mask.DType() == Bool && slices.Equal(mask.view.Shape, a.view.Shape) {
		// One value under a whole mask needs no list of positions.
		return a.Assign(Where(temporaries.Use(mask), values.Reshape(), a))
	}
	return WithOpName("assign", a.scatter(a.locate(s), values))
}

// asValues turns what is assigned to a into an array of its type, in its scope.
func (a *Array) asValues(value any) *Array {
	if values, isArray := value.(*Array); isArray {
		return a.borrow(values).As(a.DType())
	}
	values := a.NewEmpty(a.DType())
	return values.OrFail(values.Assign(value))
}

// borrow views another array of the same device in a's scope.
func (a *Array) borrow(other *Array) *Array {
	if err := FirstError(a, other); err != nil {
		return Failed(err)
	}
	return a.scope.Load().Use(other).OrFail(a.device.checkSameDevice(other))
}
