package array

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// truePositions lists where the elements are not zero, counted in row-major
// order, which reads back their count. The list may be shared: never write to it.
func (a *Array) truePositions() *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	if a.Size() == 0 {
		return a.NewEmpty(Int64, 0)
	}
	if known := (&Array{device: a.device}); a.view.RecallPositions(&known.view) {
		return known.finish("nonzero", a.scope.Load(), nil)
	}
	version, list := a.view.Version(), (*Array).listByScan
	if _, has := backend.As[backend.Compactor](a.engine().Backend()); has {
		list = (*Array).listByCompaction
	}
	positions := list(a.As(Bool).Ravel()).withBounds(0, a.Size()-1)
	if positions.Err() == nil {
		a.view.RememberPositions(version, &positions.view)
	}
	return positions
}

func (a *Array) listByScan() *Array {
	flags := a.AsType(Bool) // a snapshot, so that the count holds
	ranks := flags.CumSum(0)
	count, err := Item[int](ranks.SliceAxis(0, a.Size()-1, 1))
	if err != nil {
		return Failed(err)
	}
	out := a.NewEmpty(Int64, count)
	return out.OrFail(out.storeAt(Where(flags, ranks, 0).Subtract(1), a.Iota(a.Size()), true))
}

func (a *Array) listByCompaction() *Array {
	flags := a.Dense()
	if err := flags.Err(); err != nil {
		return flags
	}
	out, shared := a.device.blank(), false
	err := a.engine().ProduceVector(&out.view, Int64, []*lazy.Array{&flags.view},
		func(b backend.Backend, s backend.Scratch, room func(int) (backend.Dense, error)) (err error) {
			if shared = flags.view.Shared(); !shared {
				_, err = backend.Compact{Scratch: s, Mask: flags.view.Dense(), Length: a.Size(), Room: room}.Run(b)
			}
			return err
		})
	if out = out.finish("nonzero", a.scope.Load(), err); err == nil && shared {
		return flags.Copy().listByCompaction() // a snapshot, so that the count holds
	} else if err == nil {
		countTransfer(backend.Downloads, backend.BytesDownloaded, 0, Int64.Size())
	}
	return out
}

// compress lists the elements where a mask of the same shape is true.
func (a *Array) compress(mask *Array) *Array {
	positions, flat := mask.truePositions(), a.Ravel()
	if err := FirstError(positions, flat); err != nil {
		return Failed(err)
	}
	base := layout.Layout{Shape: positions.view.Shape, Strides: []int{0}, Offset: flat.view.Offset}
	return flat.gather(elementOffsets{base: base, offsets: positions.scaled(flat.view.Strides[0])})
}

// scaled turns indices into offsets along an axis.
func (a *Array) scaled(stride int) *Array {
	if stride == 1 {
		return a
	}
	return a.Multiply(stride)
}
