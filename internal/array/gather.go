package array //bridge:export

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// The functions here are steps of composed operations: they leave their
// temporaries to the receiver's scope.

// elementOffsets names elements of a storage: each lies its offset past where the base
// layout puts it. The offsets broadcast to the base's shape.
type elementOffsets struct {
	base     layout.Layout
	offsets  *Array
	distinct bool
}

func (a *Array) locate(s selection) elementOffsets {
	var offsets *Array
	distinct := true
	for _, p := range s.picks {
		var more *Array
		switch {
		case p.array == nil:
			count := 0
			if p.flag {
				count = 1
			}
			more = a.Iota(count)
		case p.array.DType() == Bool:
			more = a.maskOffsets(a.borrow(p.array), p.axis)
		default:
			more, distinct = a.indexOffsets(a.borrow(p.array), p.axis), false
		}
		if offsets == nil || more.Err() != nil {
			offsets = more
		} else if _, err := layout.BroadcastShapes(offsets.view.Shape, more.view.Shape); err != nil {
			offsets = Invalid(ErrIndex, "indexing arrays: %v", err)
		} else {
			offsets = offsets.Add(more)
		}
		if offsets.Err() != nil {
			return elementOffsets{offsets: offsets}
		}
	}
	base, shape := s.layout, offsets.Shape()
	for i, extent := range shape {
		base = withAxis(base, s.place+i, extent)
	}
	shape = append(shape, slices.Repeat([]int{1}, s.layout.Rank()-s.place)...)
	return elementOffsets{base, offsets.Reshape(shape...), distinct}
}

func (a *Array) maskOffsets(mask *Array, axis int) *Array {
	if mask.Err() != nil {
		return mask
	}
	end := axis + mask.Rank()
	covered := layout.Layout{Shape: a.view.Shape[axis:end], Strides: a.view.Strides[axis:end]}
	// The Array API standard lets an empty axis of a mask stand for any axis.
	matches := func(given, extent int) bool { return given == extent || given == 0 }
	if !slices.EqualFunc(mask.view.Shape, covered.Shape, matches) {
		return Invalid(ErrIndex, "a mask of shape %s does not match the axes of shape %s from axis %d",
			layout.Format(mask.view.Shape), layout.Format(covered.Shape), axis)
	}
	if _, stride, even := covered.Run(); even {
		return mask.truePositions().scaled(stride)
	}
	return a.Positions(covered).compress(mask)
}

// indexOffsets checks integer indices into an axis.
func (a *Array) indexOffsets(indices *Array, axis int) *Array {
	return checkedIndices(indices, axis, a.view.Shape[axis]).scaled(a.view.Strides[axis])
}

// value reads the one element of an array of any type.
func (a *Array) value() (any, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	var bits dtype.Bits
	err := a.ReadInto(bits.Bytes(a.DType()))
	return bits.Value(a.DType()), err
}

func (a *Array) gather(at elementOffsets) *Array {
	if err := at.offsets.Err(); err != nil {
		return at.offsets
	}
	source := a.WithLayout(at.base)
	if err := source.Err(); err != nil {
		return source
	}
	if rows := a.takeRuns(at); rows != nil {
		return rows
	}
	out := a.device.blank()
	x := lazy.Expr{Code: kernel.Gather, Args: [3]lazy.Arg{
		{Array: &source.view, As: a.DType()}, {Array: &at.offsets.view, As: Int64},
	}}
	return out.finish("gather", a.scope.Load(),
		a.engine().Defer(&out.view, &x, layout.Dense(at.base.Shape, nil), a.view.Kind()))
}

func (a *Array) scatter(at elementOffsets, values *Array) error {
	if err := FirstError(at.offsets, values); err != nil {
		return err
	}
	values = values.withoutLeadingOnes(at.base.Shape)
	spread := values.BroadcastTo(at.base.Shape...)
	if err := spread.Err(); err != nil {
		return err
	}
	if values.Size() != 1 {
		values = spread
	}
	// The copy keeps the values clear of the elements that they replace.
	positions := at.offsets
	if low, high := at.base.Span(); low != 0 || high != 1 || positions.Size() != at.base.Size() {
		positions = a.Positions(at.base).Add(positions)
	}
	return a.storeAt(positions, values.Copy(), at.distinct)
}

// storeAt writes values, or one value, at positions in a's storage.
func (a *Array) storeAt(positions, values *Array, distinct bool) error {
	positions, values = positions.Dense(), values.Dense()
	if err := FirstError(a, positions, values); err != nil || positions.Size() == 0 || a.Size() == 0 {
		return err
	}
	reads := []*lazy.Array{&positions.view, &values.view}
	return a.engine().Use(reads, []*lazy.Array{&a.view}, func(b backend.Backend, scratch backend.Scratch) error {
		return backend.Scatter{
			Scratch: scratch, Type: a.DType(), Out: a.view.Memory(),
			Positions: positions.view.Dense(), Values: values.view.Dense(),
			Count: positions.Size(), Broadcast: values.Size() == 1, Distinct: distinct,
		}.Run(b)
	})
}

// Take selects by integer indices along an axis, which their shape replaces.
// It checks them as [Array.Index] does.
func (a *Array) Take(indices *Array, axis int) *Array {
	return Compose("take", []*Array{a, indices}, func(in []*Array) *Array {
		axis, err := a.Axis(axis)
		if err != nil {
			return Failed(err)
		}
		if indices = in[1]; indices.DType() == Bool {
			indices = indices.AsType(Int64)
		}
		return in[0].Index(append(slices.Repeat([]any{All()}, axis), indices)...)
	})
}

// TakeAlongAxis selects one element along an axis for each index. The indices
// have the array's rank, and broadcast with it on the other axes.
func (a *Array) TakeAlongAxis(indices *Array, axis int) *Array {
	return Compose("take_along_axis", []*Array{a, indices}, func(in []*Array) *Array {
		axis, err := a.Axis(axis)
		if err != nil {
			return Failed(err)
		}
		if a.Rank() != indices.Rank() {
			return Invalid(ErrShape, "the indices have %d dimensions, and the array %d", indices.Rank(), a.Rank())
		}
		base := a.view.Slice(axis, 0, 1, 1)
		shape, err := layout.BroadcastShapes(base.Shape, indices.view.Shape)
		if err == nil {
			base, err = base.Broadcast(shape)
		}
		if err != nil {
			return Failed(errs.New(ErrIndex, "%v", err))
		}
		return in[0].gather(elementOffsets{base: base, offsets: in[0].indexOffsets(in[1], axis)})
	})
}
