package array

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// On a backend.Selector, whole rows and the elements under a whole mask are copied at
// once. That beats what fusing their gather would save.

// shortestRun is the fewest elements in a row that is worth copying whole.
const shortestRun = 16

func (a *Array) selectsRuns() bool {
	_, has := backend.As[backend.Selector](a.engine().Backend())
	return has && a.view.Kind() == backend.Plain
}

// takeRuns is gather, if the offsets lead and contiguous rows follow. Otherwise it returns nil.
func (a *Array) takeRuns(at elementOffsets) *Array {
	shape, given := at.base.Shape, at.offsets.view.Shape
	leading := len(given)
	for leading > 0 && given[leading-1] == 1 {
		leading--
	}
	if len(given) != len(shape) || !slices.Equal(given[:leading], shape[:leading]) {
		return nil
	}
	row := layout.Layout{Shape: shape[leading:], Strides: at.base.Strides[leading:]}
	moves := func(stride int) bool { return stride != 0 }
	if row.Size() < shortestRun || !row.CContiguous() || slices.ContainsFunc(at.base.Strides[:leading], moves) || !a.selectsRuns() {
		return nil
	}
	offsets := at.offsets.Dense()
	return a.RunPrimitive(a.DType(), shape, []*Array{a, offsets}, func(b backend.Backend, _ backend.Scratch, out backend.Dense) error {
		return backend.TakeRuns{
			Size: a.DType().Size(), Out: out, Source: backend.Dense{Memory: a.view.Memory(), Offset: at.base.Offset},
			Offsets: offsets.view.Dense(), Count: offsets.Size(), Length: row.Size(),
		}.Run(b)
	})
}

// wholeMask returns an index's only item, if that is a mask that moveMasked takes.
func (a *Array) wholeMask(index []any) *Array {
	if len(index) != 1 {
		return nil
	}
	mask, _ := index[0].(*Array)
	if !mask.usable() || mask.DType() != Bool || mask.device != a.device || !slices.Equal(mask.view.Shape, a.view.Shape) ||
		a.Rank() == 0 || a.Size() == 0 || !a.view.CContiguous() || !mask.view.CContiguous() || !a.selectsRuns() {
		return nil
	}
	return mask
}

// countTrue needs a backend.Compactor, and a dense mask.
func (a *Array) countTrue() (count int, err error) {
	err = a.engine().Use([]*lazy.Array{&a.view}, nil, func(b backend.Backend, s backend.Scratch) (err error) {
		count, err = backend.Compact{Scratch: s, Mask: a.view.Dense(), Length: a.Size()}.Run(b)
		return err
	})
	if err == nil {
		countTransfer(backend.Downloads, backend.BytesDownloaded, 0, Int64.Size())
	}
	return count, err
}

// countOnce is countTrue, unless the engine remembers.
func (a *Array) countOnce() (int, error) {
	if count, known := a.view.RecallCount(); known {
		return count, nil
	}
	version := a.view.Version()
	count, err := a.countTrue()
	if err == nil {
		a.view.RememberCount(version, count)
	}
	return count, err
}

func (a *Array) moveMasked(mask *Array, packed backend.Dense, count int) backend.MoveMasked {
	return backend.MoveMasked{
		Size: a.DType().Size(), Mask: mask.view.Dense(), Whole: a.view.Dense(), Packed: packed, Length: a.Size(), Count: count,
	}
}

// pack selects by a wholeMask.
func (a *Array) pack(mask *Array) *Array {
	count, err := mask.countOnce()
	out := a.device.blank()
	if err == nil {
		var dims layout.Dims
		err = a.engine().Produce(&out.view, a.DType(), dims.Dense([]int{count}, nil), []*lazy.Array{&a.view, &mask.view},
			func(b backend.Backend, _ backend.Scratch, memory backend.Memory) error {
				if count == 0 {
					return nil
				}
				return a.moveMasked(mask, backend.Dense{Memory: memory}, count).Run(b)
			})
	}
	return out.finish("index", a.scope.Load(), err)
}

// unpack assigns a vector by a wholeMask. It declines unless that has a value for each
// true element, and neither of them can lie in the array's memory.
func (a *Array) unpack(mask, values *Array) (done bool, err error) {
	if values.Rank() != 1 || values.Size() == 0 || !values.view.CContiguous() || a.view.Shared() ||
		a.view.SameStorage(&values.view) || a.view.SameStorage(&mask.view) {
		return false, nil
	}
	if count, err := mask.countOnce(); err != nil || count != values.Size() {
		return err != nil, err
	}
	reads, writes := []*lazy.Array{&mask.view, &values.view}, []*lazy.Array{&a.view}
	return true, a.engine().Use(reads, writes, func(b backend.Backend, _ backend.Scratch) error {
		request := a.moveMasked(mask, values.view.Dense(), values.Size())
		request.Unpacks = true
		return request.Run(b)
	})
}
