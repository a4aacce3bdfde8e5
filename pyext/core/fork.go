package main

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

const useSpawn = "use multiprocessing's 'spawn' or 'forkserver' start method"

var (
	errOpenCLLost = errs.New(errs.ErrForked, "OpenCL does not work in a process forked after it started: "+useSpawn)
	errCUDALost   = errs.New(errs.ErrForked, "CUDA does not work in a process forked after it or OpenCL started: "+useSpawn)
	errArrayLost  = errs.New(errs.ErrForked,
		"the array did not survive a fork, as only cpu arrays do: pass it by pickle, or "+useSpawn)
)

// snapshotForFork evaluates the cpu arrays and lists them, for a child's restoreAfterFork.
func snapshotForFork() []int64 {
	objects := handles.snapshot()
	snapshot := appendInts(nil, len(objects))
	for handle, object := range objects {
		a, _ := object.(*array.Array)
		if a.Err() != nil || a.Device().ID() != "cpu" {
			continue
		}
		view := a.Lazy()
		lent, err := view.SnapshotForFork()
		if err != nil {
			continue
		}
		flags := view.Flags()
		snapshot = appendInts(snapshot, handle, tokenOf(a.Device().Identity()),
			int(uintptr(lent.Memory.Host)), lent.Memory.Bytes, int(lent.Memory.Kind), wordOf(flags.Frozen), wordOf(lent.Private),
			int(view.Type), wordOf(flags.IsView), wordOf(flags.ReadOnly), view.Offset, view.Rank())
		snapshot = appendInts(appendInts(snapshot, view.Shape...), view.Strides...)
	}
	return snapshot
}

func (r *reader) ints(count int) []int {
	ints := make([]int, count)
	for i := range ints {
		ints[i] = r.word()
	}
	return ints
}

// restoreAfterFork puts the parent's cpu arrays under their old handles, and an error
// under every other. The memory is never freed: its allocator is gone.
func restoreAfterFork(snapshot []int64) {
	r := reader{words: snapshot}
	objects := slices.Repeat([]releaser{array.Failed(errArrayLost)}, r.word())
	handles = newHandleTable(objects)
	type block struct {
		memory            backend.Memory
		frozen, isPrivate bool
	}
	blocks := map[block]*lazy.Array{}
	for len(r.words) > 0 {
		handle := r.word()
		d, _ := deviceOf(r.word())
		b := block{
			memory: backend.Memory{Host: pointer(r.word()), Bytes: r.word(), Kind: backend.Kind(r.word())},
			frozen: r.word() != 0, isPrivate: r.word() != 0,
		}
		t := dtype.DType(r.word())
		flags := lazy.Flags{IsView: r.word() != 0, ReadOnly: r.word() != 0, Frozen: b.frozen}
		offset, rank := r.word(), r.word()
		l := layout.Layout{Shape: r.ints(rank), Strides: r.ints(rank), Offset: offset}
		objects[handle] = d.NewArray(t, func(engine *lazy.Engine, out *lazy.Array) error {
			if blocks[b] == nil {
				blocks[b] = new(lazy.Array)
				whole := lazy.Loan{Memory: b.memory, Private: b.isPrivate}
				engine.Borrow(blocks[b], dtype.Uint8, layout.Dense([]int{b.memory.Bytes}, nil), whole)
			}
			err := blocks[b].View(out, t, l)
			if err == nil {
				out.SetFlags(flags)
			}
			return err
		})
	}
}
