package array //bridge:export

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"slices"
)

// Nonzero returns, for each axis, the indices of the elements that are not
// zero, in row-major order.
func (a *Array) Nonzero() ([]*Array, error) {
	return Checked(ComposeMany("nonzero", []*Array{a}, func(in []*Array) []*Array {
		if a.Rank() == 0 {
			return []*Array{Invalid(ErrShape, "the array has no dimensions")}
		}
		flat := in[0].truePositions()
		if a.Rank() == 1 {
			return []*Array{flat.AsType(Int64)}
		}
		indices := make([]*Array, a.Rank())
		for axis, stride := range layout.Dense(a.view.Shape, nil).Strides {
			indices[axis] = flat.FloorDivide(stride).Remainder(a.view.Shape[axis])
		}
		return indices
	}))
}

// runStarts marks the elements of a vector that differ from the one before.
func (a *Array) runStarts() *Array {
	n := a.Size()
	starts := a.NewEmpty(Bool, n)
	if n == 0 {
		return starts
	}
	if err := starts.SliceAxis(0, 0, 1).Assign(true); err != nil {
		return Failed(err)
	}
	return starts.OrFail(starts.SliceAxis(0, 1, n-1).Assign(a.SliceAxis(0, 1, n-1).NotEqual(a.SliceAxis(0, 0, n-1))))
}

// Unique returns the distinct elements in ascending order. Every NaN is distinct.
func (a *Array) Unique() *Array {
	return a.Compose("unique", func(a *Array) *Array {
		sorted := a.Ravel().Sort(0, Ascending)
		return sorted.compress(sorted.runStarts())
	})
}

// Uniques is the result of [Array.UniqueAll].
type Uniques struct {
	Values  *Array // as Unique gives them
	Indices *Array // where each first occurs in the flattened array
	Inverse *Array // which of them each element is, in the array's shape
	Counts  *Array // how often each occurs
}

// UniqueAll is [Array.Unique], with where and how often each value occurs.
func (a *Array) UniqueAll() (Uniques, error) {
	results, err := Checked(ComposeMany("unique", []*Array{a}, func(in []*Array) []*Array {
		flat := in[0].Ravel()
		order := flat.ArgSort(0, Ascending)
		sorted := flat.Take(order, 0)
		starts := sorted.runStarts()
		firsts := starts.truePositions()
		bounds := Concat(0, firsts, flat.Positions(layout.Layout{Shape: []int{1}, Strides: []int{1}, Offset: a.Size()}))
		inverse := flat.NewEmpty(Int64, a.view.Shape...)
		inverse = inverse.OrFail(inverse.storeAt(order, starts.CumSum(0).Subtract(1), true))
		return []*Array{sorted.Take(firsts, 0), order.Take(firsts, 0), inverse, bounds.Diff(0)}
	}))
	if err != nil {
		return Uniques{}, err
	}
	return Uniques{results[0], results[1], results[2], results[3]}, nil
}

// IsIn reports for each element whether it equals one of the members.
func (a *Array) IsIn(members *Array) *Array {
	return Compose("isin", []*Array{a, members}, func(in []*Array) *Array {
		x, members := in[0], in[1].Ravel()
		if members.Size() == 0 && members.Err() == nil {
			return x.scope.Load().Own(a.device.Zeros(Bool, a.view.Shape...))
		}
		t := CommonType(in...)
		if t.Is(dtype.Complex) {
			return x.isInByRank(members)
		}
		if t.Is(dtype.Integer) && t != Uint64 && !a.device.info.Queued {
			if found := x.isInByTable(members); found != nil {
				return found
			}
		}
		if t.Is(dtype.Float) && !x.DType().Is(dtype.Float) && !members.DType().Is(dtype.Float) {
			// No type holds both uint64 and signed integers, so search by the
			// wrapped value. The comparison below is exact.
			t = Uint64
		}
		members = members.Take(members.As(t).ArgSort(0, Ascending), 0)
		places := members.As(t).SearchSorted(x.As(t), Left).Minimum(members.Size() - 1)
		return members.Take(places, 0).Equal(x)
	})
}

// isInByTable marks the members in a table of their range, or returns nil if that would be
// larger than the array.
func (a *Array) isInByTable(members *Array) *Array {
	const farthest = 1 << 61
	members = members.As(Int64)
	b, err := members.measureBounds()
	if err != nil {
		return Failed(err)
	} else if b.Low < -farthest || b.High > farthest || b.High-b.Low >= a.Size() {
		return nil
	}
	before, after := b.Low-1, b.High+1 // which stand for all that lies outside
	table := a.scope.Load().Own(a.device.Zeros(Bool, after-before+1))
	err = table.SetIndex(true, members.Subtract(before))
	return table.OrFail(err).Lookup(a.As(Int64).Clip(before, after).Subtract(before))
}

// isInByRank numbers the distinct values of both arrays, and compares numbers.
func (a *Array) isInByRank(members *Array) *Array {
	all, err := Concat(0, a.Ravel(), members).UniqueAll()
	if err != nil {
		return Failed(err)
	}
	ranks := all.Inverse
	return ranks.SliceAxis(0, 0, a.Size()).IsIn(ranks.SliceAxis(0, a.Size(), members.Size())).Reshape(a.view.Shape...)
}

// Bincount counts how often each integer from 0 occurs in a vector. The result
// has at least minLength elements.
func (a *Array) Bincount(minLength int) *Array {
	return a.Compose("bincount", func(a *Array) *Array { return a.bincount(minLength, nil) })
}

// BincountWeighted is [Array.Bincount] that adds each element's weight, and not
// one. The result is of the device's default float.
func (a *Array) BincountWeighted(weights *Array, minLength int) *Array {
	return Compose("bincount", []*Array{a, weights}, func(in []*Array) *Array {
		if weights.DType().Is(dtype.Complex) {
			return Invalid(ErrDType, "not defined for weights of %s", weights.DType())
		}
		if !slices.Equal(a.view.Shape, weights.view.Shape) {
			return Invalid(ErrShape, "weights of shape %s for bins of %s", layout.Format(weights.view.Shape), layout.Format(a.view.Shape))
		}
		return in[0].bincount(minLength, in[1].As(a.device.narrow(Float64)))
	})
}

func (a *Array) bincount(length int, weights *Array) *Array {
	switch {
	case a.DType().Is(dtype.Inexact):
		return Invalid(ErrDType, "not defined for %s", a.DType())
	case a.Rank() != 1 || length < 0:
		return Invalid(ErrValue, "takes a vector and a length that is not negative")
	}
	bins := a.As(Int64)
	if a.device.info.Queued && weights != nil {
		bins = a.AsType(Int64) // a snapshot, since a GPU's sums do not check the bounds again
	}
	if a.Size() > 0 {
		bounds, err := bins.measureBounds()
		if err != nil {
			return Failed(err)
		}
		if bounds.Low < 0 {
			return Invalid(ErrValue, "cannot count the negative value %d", bounds.Low)
		}
		length = max(length, min(bounds.High, 1<<62)+1)
	}
	return bins.Tally(min(length, 1<<62), weights)
}
