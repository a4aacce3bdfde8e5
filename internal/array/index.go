package array //bridge:export

import (
	"cmp"
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/profile"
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
	switch i := item.(type) {
	case int:
		return wrapIndex(i, axis, extent)
	case int64:
		return wrapIndex(int(i), axis, extent)
	}
	s, _ := scalarOf(item)
	if s.beyond(Int64) != 0 {
		return 0, outOfBounds(s.value, axis, extent)
	}
	bits, _ := s.encode(Int64)
	return wrapIndex(int(bits[0]), axis, extent)
}

func wrapIndex(i, axis, extent int) (int, error) {
	if i < -extent || i >= extent {
		return 0, outOfBounds(i, axis, extent)
	}
	if i < 0 {
		i += extent
	}
	return i, nil
}

// resolve keeps the selection's layout in dims, if it fits.
func (a *Array) resolve(index []any, dims *layout.Dims) (selection, error) {
	from, taken, ellipses := a.view.Layout, 0, 0
	for _, item := range index {
		n, err := axesTaken(item)
		if err != nil {
			return selection{}, err
		}
		if taken += n; n == 0 && item == Ellipsis {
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

	s := selection{element: taken == from.Rank()}
	kept := dims.Empty()
	shape, strides, offset := kept.Shape, kept.Strides, from.Offset
	axis, runs, inRun := 0, 0, false
	for _, item := range index {
		picks := true
		switch v := item.(type) {
		case Marker:
			if picks = false; v == Ellipsis {
				end := axis + from.Rank() - taken
				shape, strides, axis = append(shape, from.Shape[axis:end]...), append(strides, from.Strides[axis:end]...), end
			} else {
				shape, strides = append(shape, 1), append(strides, 0)
			}
		case Slice:
			start, count, step, err := v.resolve(from.Shape[axis])
			if err != nil {
				return s, err
			}
			stride := from.Strides[axis]
			if count > 0 {
				offset += start * stride
			}
			if count > 1 {
				stride *= step
			}
			shape, strides, picks = append(shape, count), append(strides, stride), false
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
			offset += i * from.Strides[axis]
			axis++
		}
		// As in NumPy, picks and integers that stand together keep their place,
		// and those that stand apart go first.
		if picks && !inRun {
			if runs++; runs == 1 {
				s.place = len(shape)
			} else {
				s.place = 0
			}
		}
		inRun, s.element = picks, s.element && picks
	}
	s.layout = layout.Layout{Shape: append(shape, from.Shape[axis:]...), Strides: append(strides, from.Strides[axis:]...), Offset: offset}
	if s.layout.Rank() > layout.MaxRank {
		return s, errs.New(ErrIndex, "the result would exceed the limit of %d dimensions", layout.MaxRank)
	}
	return s, nil
}

// Index selects elements as NumPy's a[index] does. An item is an integer, a
// [Slice], a [Marker], a bool, or an *Array of integers or bools.
//
// Slices, markers and integers give a view. Arrays give a copy, and so does an
// integer on every axis, so that an element never changes with its source.
// Counting a mask waits for the device, as does checking integers whose range is
// not known.
func (a *Array) Index(index ...any) *Array {
	var dims layout.Dims
	if part, ok := a.selectPlainly(index, &dims); ok && len(part.Shape) == 0 {
		return a.element(part.Offset)
	} else if ok {
		out := a.device.blank()
		return out.finish("index", a.scope.Load(), a.view.View(&out.view, a.view.Type, part))
	}
	if err := cmp.Or(FirstError(index...), a.Err()); err != nil {
		return Failed(err)
	}
	if mask := a.wholeMask(index); mask != nil {
		return a.pack(mask)
	}
	s, err := a.resolve(index, &dims)
	switch {
	case err != nil:
		return Failed(WithOpName("index", err))
	case s.picks != nil:
		return a.gatherIndex(index)
	case s.element:
		return a.element(s.layout.Offset)
	}
	return a.WithLayout(s.layout)
}

// gatherIndex resolves a valid index again, since the steps keep its layout.
func (a *Array) gatherIndex(index []any) *Array {
	if plain, err := a.plainIndex(index); err != nil {
		return Failed(WithOpName("index", err))
	} else if plain != nil {
		selected := a.Index(plain...)
		if !selected.view.IsView() {
			return selected
		}
		defer selected.Release()
		return selected.Copy()
	}
	s, _ := a.resolve(index, new(layout.Dims))
	return a.Compose("index", func(a *Array) *Array { return a.gather(a.locate(s)) })
}

// plainIndex replaces each array in an index with its value, if all are single
// integers that can be read with no wait. Otherwise it returns nil.
func (a *Array) plainIndex(index []any) (plain []any, err error) {
	if slices.ContainsFunc(index, func(item any) bool {
		v, isArray := item.(*Array)
		_, isBool := item.(bool)
		return isBool || isArray && (v.Rank() > 0 || v.DType() == Bool || v.device != a.device)
	}) {
		return nil, nil
	}
	plain = slices.Clone(index)
	for i, item := range index {
		v, isArray := item.(*Array)
		if !isArray {
			continue
		}
		if a.device.info.Queued {
			bits, found, err := a.engine().Recall(&v.view, v.transferEvent(profile.Download, 0, v.bytes()))
			if plain[i] = bits.Value(v.DType()); !found {
				return nil, err
			}
		} else if plain[i], err = v.value(); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// element copies the element at a position in the array's storage.
func (a *Array) element(position int) *Array {
	out, x := a.device.blank(), lazy.Identity(&a.view, a.DType())
	x.Args[0].Part = &layout.Layout{Offset: position}
	return out.finish("index", a.scope.Load(), a.engine().Defer(&out.view, &x, layout.Layout{}, a.view.Kind()))
}

// SetIndex writes a number, or an array that broadcasts, to the elements that
// [Array.Index] selects. Of several values for one element, the last wins.
func (a *Array) SetIndex(value any, index ...any) error {
	var dims layout.Dims
	if part, ok := a.selectPlainly(index, &dims); ok && FirstError(value) == nil {
		return WithOpName("assign", a.assign(part, value))
	}
	if err := cmp.Or(FirstError(index...), a.Err(), FirstError(value)); err != nil {
		return err
	}
	s, err := a.resolve(index, &dims)
	switch {
	case err != nil:
		return WithOpName("index", err)
	case s.picks != nil:
		return a.scatterIndex(value, index)
	}
	return WithOpName("assign", a.assign(s.layout, value))
}

// scatterIndex is to SetIndex what gatherIndex is to Index.
func (a *Array) scatterIndex(value any, index []any) error {
	if plain, err := a.plainIndex(index); err != nil {
		return WithOpName("index", err)
	} else if plain != nil {
		return a.SetIndex(value, plain...)
	}
	s, _ := a.resolve(index, new(layout.Dims))
	var temporaries Scope
	defer temporaries.Release()
	a = temporaries.Use(a)
	if err := a.checkWritable(); err != nil {
		return WithOpName("assign", err)
	}
	values := a.asValues(value)
	if mask := s.picks[0].array; len(index) == 1 && values.Size() == 1 && values.Rank() <= 1 &&
		mask != nil && mask.DType() == Bool && slices.Equal(mask.view.Shape, a.view.Shape) {
		// One value under a whole mask needs no list of positions.
		return a.Assign(Where(temporaries.Use(mask), values.Reshape(), a))
	}
	if mask := a.wholeMask(index); mask != nil && values.usable() {
		if done, err := a.unpack(mask, values); done {
			return WithOpName("assign", err)
		}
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
