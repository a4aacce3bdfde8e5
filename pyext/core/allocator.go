package main

// #include "../wire/allocator.h"
import "C"

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda"
	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
)

func init() { register(allocatorFunctions) }

// allocatorFunctions serve ndbridge.shared, whose arrays are NumPy's own.
var allocatorFunctions = map[string]any{
	"shared_allocator": func() (allocate, free int) {
		return int(uintptr(C.nd_shared_allocate)), int(uintptr(C.nd_shared_free))
	},
	"open_device": func(d *array.Device) error {
		_, err := d.Engine()
		return err
	},
	"shared_place":  sharedPlace,
	"borrow_shared": borrowShared,
	"force_pinned":  forcePinned.Store,
}

// forcePinned lets tests treat any OpenCL device as one without fine-grained SVM.
var forcePinned atomic.Bool

//export nd_shared_allocate
func nd_shared_allocate(block *C.nd_shared_block) {
	defer ignorePanic()
	engine, err := engineOf(block)
	if errors.Is(err, errs.ErrForked) {
		// Results from an array that a forked child inherited go where they can.
		block.device = C.int(tokenOf(array.Identity{}))
		engine, err = engineOf(block)
	}
	if err != nil {
		return
	}
	info, kind := engine.Backend().Info(), backend.Shared
	if info.Queued && (!info.SharesMemory || forcePinned.Load()) {
		block.pinned, kind = 1, backend.Mapped
	}
	block.locked = C.int(wordOf(kind == backend.Mapped || info.Platform == cuda.Platform))
	memory, err := engine.Alloc(int(block.bytes), kind)
	if err != nil {
		return
	}
	// Kernels may still be using a block that the pool has taken back.
	if info.Queued && kind == backend.Shared && engine.Evaluate() != nil {
		engine.Free(memory)
		return
	}
	block.start, block.buffer = (*C.char)(memory.Host), C.uintptr_t(memory.Handle)
}

//export nd_shared_free
func nd_shared_free(block *C.nd_shared_block) {
	defer ignorePanic()
	memory := backend.Memory{
		Handle: uintptr(block.buffer), Host: unsafe.Pointer(block.start), Bytes: int(block.bytes), Kind: backend.Shared,
	}
	if block.pinned != 0 {
		memory.Kind = backend.Mapped
	}
	if engine, err := engineOf(block); err == nil {
		engine.Free(memory)
	}
}

func engineOf(block *C.nd_shared_block) (*lazy.Engine, error) {
	d, err := deviceOf(int(block.device))
	if err != nil {
		return nil, err
	}
	return d.Engine()
}

// sharedPlace describes the array's block, and the address of its first
// element. The start is zero if the host cannot use the memory.
func sharedPlace(a *array.Array) (start, bytes, buffer, first int, err error) {
	view := a.Lazy()
	lent, err := view.SnapshotForFork()
	start = int(uintptr(lent.Memory.Host))
	return start, lent.Memory.Bytes, int(lent.Memory.Handle), start + view.Offset*view.Type.Size(), err
}

// borrowShared is borrow for elements in a block that sharedPlace or the
// allocator described. The cpu device takes them by address, with no buffer.
func borrowShared(d *array.Device, t array.DType, shape, byteStrides []int, start, buffer, first int, readOnly bool, owner int) *array.Array {
	data, byteOffset := first, 0
	if buffer != 0 {
		data, byteOffset = buffer, first-start
	}
	a := d.NewArray(t, func(engine *lazy.Engine, out *lazy.Array) error {
		l, span, err := spanOf(t, shape, byteStrides)
		var memory backend.Memory
		if err == nil && span > 0 {
			memory, err = locate(engine.Backend(), t, &l, span, data, byteOffset)
		}
		if err != nil {
			return err
		}
		if memory.Kind = backend.Shared; memory.Handle != 0 {
			// The pool's buffer may reach beyond the block that it gave out.
			_, end := l.Span()
			memory.Host, memory.Bytes = pointer(start), end*t.Size()
		}
		engine.Borrow(out, t, l, lazy.Loan{Memory: memory, ReadOnly: readOnly, Return: func() { releaseOwner(owner) }})
		return nil
	})
	if a.Err() != nil {
		releaseOwner(owner)
	}
	return a
}
