package array

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// The steps from which operations and routines are composed. Each leaves its
// temporaries to the receiver's scope, and may return the receiver itself.

// Axis resolves an axis, which may count from the end.
func (a *Array) Axis(axis int) (int, error) { return layout.Axis(axis, a.Rank()) }

// AxesOrAll resolves axes, and takes nil to mean all of them.
func (a *Array) AxesOrAll(axes []int) ([]int, error) {
	if axes == nil {
		return layout.Axes(a.Rank()), nil
	}
	return layout.DistinctAxes(axes, a.Rank())
}

// As is AsType for a step of a composed operation, where a view will do.
func (a *Array) As(t DType) *Array {
	if a.DType() == t {
		return a
	}
	return a.AsType(t)
}

// Dense is Copy for a step of a composed operation, where a view will do.
func (a *Array) Dense() *Array {
	if a.IsContiguous() {
		return a
	}
	return a.Copy()
}

// WithLayout views the array's storage through a layout that is known to be valid.
func (a *Array) WithLayout(l layout.Layout) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	return a.newView("view", a.DType(), l)
}

// SliceAxis views count elements of an axis, from start.
func (a *Array) SliceAxis(axis, start, count int) *Array {
	return a.viewBy("slice", func(l layout.Layout) (layout.Layout, error) { return l.Slice(axis, start, count, 1), nil })
}

// Positions returns, as pending int64 values, where a layout puts each index.
func (a *Array) Positions(l layout.Layout) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	out := a.device.blank()
	_, err := layout.Bytes(l.Shape, Int64.Size())
	if err == nil {
		x := lazy.Expr{Code: kernel.Position, Positions: &l}
		err = a.engine().Defer(&out.view, &x, layout.Dense(l.Shape, nil), backend.Plain)
	}
	return out.finish("positions", a.scope.Load(), err)
}

// Iota returns 0, 1, ..., n-1, pending.
func (a *Array) Iota(n int) *Array { return a.Positions(layout.Dense([]int{n}, nil)) }

// NewEmpty makes an empty array on a's device and in its scope.
func (a *Array) NewEmpty(t DType, shape ...int) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	return a.scope.Load().Own(a.device.Empty(t, shape...))
}

// RunPrimitive makes an array as NewEmpty does, and has a backend fill it from some inputs.
func (a *Array) RunPrimitive(t DType, shape []int, inputs []*Array,
	fill func(b backend.Backend, s backend.Scratch, out backend.Dense) error,
) *Array {
	if err := FirstError(inputs...); err != nil {
		return Failed(err)
	}
	out := a.NewEmpty(t, shape...)
	if out.Size() == 0 {
		return out
	}
	reads := make([]*lazy.Array, len(inputs))
	for i, input := range inputs {
		reads[i] = &input.view
	}
	return out.OrFail(a.engine().Use(reads, []*lazy.Array{&out.view}, func(b backend.Backend, s backend.Scratch) error {
		return fill(b, s, out.view.Dense())
	}))
}

// ArgPartition returns the positions along an axis that [Array.Partition] could take.
func (a *Array) ArgPartition(ranks []int, axis int) *Array {
	return a.partition("argpartition", ranks, axis, true)
}

// AsRows gives the elements of some axes, or of all, as the rows of a
// matrix. kept is the shape of the other axes. The array is not empty.
func (a *Array) AsRows(axes []int) (rows *Array, kept []int) {
	axes, err := a.AxesOrAll(axes)
	if err != nil {
		return Failed(err), nil
	}
	others := otherAxes(axes, a.Rank())
	rows = a.WithLayout(a.view.Permute(slices.Concat(others, axes))).Reshape(-1, a.view.Permute(axes).Size())
	return rows, a.view.Permute(others).Shape
}

// SelectRanks gives the columns that a matrix would have at some places if its rows
// were sorted, or nil if the backend has no quicker way than to sort them.
func (a *Array) SelectRanks(ranks []int) *Array {
	if _, has := backend.As[backend.RankSelector](a.engine().Backend()); !has || a.DType().Is(dtype.Complex) {
		return nil
	}
	rows, count, done := a.As(ordered(a.DType())).Dense(), a.view.Shape[0], false
	found := a.RunPrimitive(rows.DType(), []int{count, len(ranks)}, []*Array{rows}, func(b backend.Backend, s backend.Scratch, out backend.Dense) (err error) {
		done, err = backend.SelectRanks{
			Scratch: s, Type: rows.DType(), Out: out, In: rows.view.Dense(), Rows: count, Length: a.view.Shape[1], Ranks: ranks,
		}.Run(b)
		return err
	})
	if !done && found.Err() == nil {
		return nil
	}
	return found.As(a.DType())
}

// Inexact converts bools and integers to the device's default float, as division does.
func (a *Array) Inexact() *Array {
	if a.Err() != nil || a.DType().Is(dtype.Inexact) {
		return a
	}
	return a.AsType(a.device.narrow(Float64))
}
