package array //bridge:export

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// Direction is the order of a sort.
type Direction bool

// The directions. Equal elements keep their order in both.
const (
	Ascending  Direction = false
	Descending Direction = true
)

// Sort orders the elements along an axis. NaN counts as the greatest, and
// complex numbers go by their real part first.
func (a *Array) Sort(axis int, direction Direction) *Array {
	return a.ComposeAlong("sort", axis, func(a *Array, axis int) *Array {
		if a.DType().Is(dtype.Complex) {
			return a.TakeAlongAxis(a.ArgSort(axis, direction), axis)
		}
		return a.sortRows(axis, direction, false).As(a.DType())
	})
}

// Partition puts the elements of some ranks along an axis where an ascending sort would,
// with no greater element before one, and no lesser after. It may sort further.
func (a *Array) Partition(ranks []int, axis int) *Array {
	return a.partition("partition", ranks, axis, false)
}

func (a *Array) partition(name string, ranks []int, axis int, positions bool) *Array {
	return a.ComposeAlong(name, axis, func(a *Array, axis int) *Array {
		ranks := slices.Sorted(slices.Values(ranks))
		if length := a.view.Shape[axis]; len(ranks) > 0 && (ranks[0] < 0 || ranks[len(ranks)-1] >= length) {
			return Invalid(ErrIndex, "the ranks %v do not all lie in an axis of %d elements", ranks, length)
		}
		switch isComplex := a.DType().Is(dtype.Complex); {
		case isComplex && positions:
			return a.ArgSort(axis, Ascending)
		case isComplex:
			return a.Sort(axis, Ascending)
		case positions:
			return a.sortRows(axis, Ascending, true, ranks...)
		}
		return a.sortRows(axis, Ascending, false, ranks...).As(a.DType())
	})
}

// ArgSort returns the positions along an axis that [Array.Sort] would take.
func (a *Array) ArgSort(axis int, direction Direction) *Array {
	return a.ComposeAlong("argsort", axis, func(a *Array, axis int) *Array {
		if !a.DType().Is(dtype.Complex) {
			return a.sortRows(axis, direction, true)
		}
		// Stable sorts compose: go from the least significant key to the most.
		order := a.Imag().ArgSort(axis, direction)
		for _, key := range []*Array{a.Real(), a.IsNaN()} {
			order = order.TakeAlongAxis(key.TakeAlongAxis(order, axis).ArgSort(axis, direction), axis)
		}
		return order
	})
}

func (a *Array) sortRows(axis int, direction Direction, positions bool, ranks ...int) *Array {
	keys, length := ordered(a.DType()), a.view.Shape[axis]
	rows, t := a.SwapAxes(axis, -1).As(keys).Dense(), keys
	if positions {
		t = Int64
	}
	sorted := a.RunPrimitive(t, rows.view.Shape, []*Array{rows}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
		return backend.Sort{
			Scratch: s, Type: keys, Out: out, In: rows.view.Dense(),
			Rows: rows.Size() / length, Length: length, Descending: bool(direction), Positions: positions, Ranks: ranks,
		}.Run(b)
	})
	if positions {
		sorted.withBounds(0, length-1)
	}
	return sorted.SwapAxes(axis, -1)
}

// Side says where among equal elements a search places a value.
type Side bool

// The sides.
const (
	Left  Side = false
	Right Side = true
)

// SearchSorted returns where each value would go in an ascending vector.
func (a *Array) SearchSorted(values *Array, side Side) *Array {
	return Compose("searchsorted", []*Array{a, values}, func(in []*Array) *Array {
		t := ordered(CommonType(in...))
		switch {
		case a.Rank() != 1:
			return Invalid(ErrShape, "the sorted array has %d dimensions, not one", a.Rank())
		case t.Is(dtype.Complex):
			return Invalid(ErrDType, "not defined for %s, which has no order", t)
		case a.Size() == 0:
			return in[0].scope.Load().Own(a.device.Zeros(Int64, values.view.Shape...))
		}
		sorted, wanted := in[0].As(t).Dense(), in[1].As(t).Dense()
		return in[0].RunPrimitive(Int64, values.view.Shape, []*Array{sorted, wanted},
			func(b backend.Backend, _ backend.Scratch, out backend.Dense) error {
				return backend.Search{
					Type: t, Out: out, Sorted: sorted.view.Dense(), Values: wanted.view.Dense(),
					Length: a.Size(), Count: values.Size(), Right: bool(side),
				}.Run(b)
			})
	})
}
