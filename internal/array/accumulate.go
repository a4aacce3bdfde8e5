package array

import (
	"cmp"
	"math"

	"ndbridge/internal/backend"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

// ApplyAt does the work of [Array.AddAt] and its kin.
func (a *Array) ApplyAt(o op.Op, value any, index []any) error {
	if err := cmp.Or(FirstError(index...), a.Err(), FirstError(value)); err != nil {
		return err
	}
	s, err := a.resolve(index, new(layout.Dims))
	if err = cmp.Or(err, a.checkWritable()); err != nil {
		return WithOpName(o.String()+".at", err)
	}
	var temporaries Scope
	defer temporaries.Release()
	a = temporaries.Use(a)
	at, values := elementOffsets{base: s.layout}, a.asValues(value)
	if s.picks == nil {
		part := a.WithLayout(s.layout)
		return WithOpName(o.String()+".at", part.Assign(Apply(o, part, values.BroadcastTo(s.layout.Shape...))))
	}
	if at = a.locate(s); at.offsets.Err() != nil {
		return WithOpName(o.String()+".at", at.offsets.Err())
	}
	if spread := values.BroadcastTo(at.base.Shape...); values.Size() != 1 || spread.Err() != nil {
		values = spread
	}
	positions, original := at.offsets, a.indicesAsPositions(s)
	if low, high := at.base.Span(); low != 0 || high != 1 || positions.Size() != at.base.Size() {
		positions, original = a.Positions(at.base).Add(positions), nil
	}
	if values.Err() == nil && (a.view.SameStorage(&values.view) || a.view.Shared()) {
		values = values.Copy() // to keep them clear of the elements that they change
	}
	return WithOpName(o.String()+".at", a.accumulate(o, positions, original, values))
}

// indicesAsPositions returns the one array of a selection that has been located, if
// its elements are their own offsets, and a write to a cannot change them.
func (a *Array) indicesAsPositions(s selection) *Array {
	p := s.picks[0]
	if len(s.picks) > 1 || p.array == nil || p.array.DType() != Int64 || a.view.Strides[p.axis] != 1 {
		return nil
	}
	if b, known := p.array.view.Bounds(); !known || b.Low < 0 || a.view.SameStorage(&p.array.view) || a.view.Shared() {
		return nil
	}
	return a.borrow(p.array)
}

// Tally counts, or else adds the weights of, the int64 positions that name each of
// length bins. A position is less than length, and -1 names no bin.
func (a *Array) Tally(length int, weights *Array) *Array {
	if err := a.Err(); err != nil {
		return a
	}
	if weights == nil && a.Size() == 0 {
		return a.scope.Load().Own(a.device.Zeros(Int64, length))
	}
	if weights == nil {
		positions := a.Dense()
		return a.RunPrimitive(Int64, []int{length}, []*Array{positions}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
			return backend.Tally{Scratch: s, Type: a.DType(), Out: out, In: positions.view.Dense(), Count: a.Size(), Bins: length}.Run(b)
		})
	}
	if err := weights.Err(); err != nil {
		return weights
	}
	bins := a.NewEmpty(weights.DType(), length)
	bins = bins.OrFail(bins.Assign(false))
	return bins.OrFail(bins.accumulate(op.Add, a, nil, weights))
}

// positionType holds positions up to a limit. The narrower type sorts faster.
func positionType(limit int) DType {
	if limit <= math.MaxInt32 {
		return Int32
	}
	return Int64
}

func (a *Array) accumulates(o op.Op, t DType) bool {
	accumulator, has := backend.As[backend.Accumulator](a.engine().Backend())
	return has && accumulator.Accumulates(o, t)
}

// accumulate combines values, or one value, with the elements at positions in a's storage.
// If those are a pending snapshot of an original, a backend that checks them reads that.
func (a *Array) accumulate(o op.Op, positions, original, values *Array) error {
	positions, values = positions.Ravel().Dense(), values.Ravel().Dense()
	checked := cmp.Or(original, positions).Ravel().Dense()
	if err := FirstError(a, positions, checked, values); err != nil || positions.Size() == 0 || a.Size() == 0 {
		return err
	}
	if !a.accumulates(o, a.DType()) {
		if o == op.Add {
			if done, err := a.scatterAdd(checked, values); done || err != nil {
				return err
			}
		}
		return a.accumulateBySort(o, positions, values.BroadcastTo(positions.Size()))
	}
	reads := []*lazy.Array{&checked.view, &values.view}
	return a.engine().Use(reads, []*lazy.Array{&a.view}, func(b backend.Backend, _ backend.Scratch) error {
		return backend.Accumulate{
			Op: o, Type: a.DType(), Out: a.view.Memory(),
			Positions: checked.view.Dense(), Values: values.view.Dense(),
			Count: positions.Size(), Broadcast: values.Size() == 1,
		}.Run(b)
	})
}

func (a *Array) scatterAdd(positions, values *Array) (done bool, err error) {
	reads := []*lazy.Array{&positions.view, &values.view}
	err = a.engine().Use(reads, []*lazy.Array{&a.view}, func(b backend.Backend, s backend.Scratch) (err error) {
		first, end := a.view.Span()
		done, err = backend.ScatterAdd{
			Scratch: s, Type: a.DType(), Out: backend.Dense{Memory: a.view.Memory(), Offset: first}, Length: end - first,
			Positions: positions.view.Dense(), Values: values.view.Dense(), Count: positions.Size(), Broadcast: values.Size() == 1,
		}.Run(b)
		return err
	})
	return done, err
}

// accumulateBySort brings equal positions together, and scans each run of them. Differences
// of one running total would lose small runs to rounding, and spread a NaN over all that follow.
func (a *Array) accumulateBySort(o op.Op, positions, values *Array) error {
	n := positions.Size()
	_, end := a.view.Span()
	keys := positions.As(positionType(end))
	order := keys.ArgSort(0, Ascending)
	keys, totals := keys.Take(order, 0).Copy(), values.Take(order, 0).Copy()
	depth := keys.Iota(n).Subtract(keys.SearchSorted(keys, Left)).Copy() // into its run
	deepest, err := Item[int](Where(keys.Less(0), 0, depth).Max())
	for step := 1; step <= deepest && err == nil; step *= 2 {
		var temporaries Scope
		t, joins := temporaries.Use(totals), temporaries.Use(depth).SliceAxis(0, step, n-step).GreaterEqual(step)
		later := t.SliceAxis(0, step, n-step)
		err = later.Assign(Where(joins, Apply(o, t.SliceAxis(0, 0, n-step), later), later))
		temporaries.Release()
	}
	if err != nil {
		return err
	}
	isLast := depth.Roll(-1, 0).Equal(0)
	first := layout.Layout{Shape: []int{n}, Strides: []int{0}, Offset: a.view.Offset}
	offsets := Where(keys.Less(0), 0, keys.As(Int64).Subtract(a.view.Offset))
	combined := Apply(o, a.gather(elementOffsets{base: first, offsets: offsets}), totals)
	return a.storeAt(Where(isLast, keys, -1).As(Int64), combined.Copy(), true)
}

// Lookup takes from a vector that is not empty. It clips the int64 indices, and so
// needs no check that would wait for the device.
func (a *Array) Lookup(indices *Array) *Array {
	if indices = indices.Clip(0, a.Size()-1); FirstError(a, indices) != nil {
		return Failed(FirstError(a, indices))
	}
	base := layout.Layout{Shape: indices.Shape(), Strides: make([]int, indices.Rank()), Offset: a.view.Offset}
	return a.gather(elementOffsets{base: base, offsets: indices.scaled(a.view.Strides[0])})
}

// Constants uploads a table that a routine has worked out, into a's scope.
func Constants[T Element](a *Array, data []T, shape ...int) *Array {
	return a.scope.Load().Own(FromSliceOn(a.device, data, shape...))
}
