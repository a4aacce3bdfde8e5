package main

import (
	"math/bits"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

func init() { register(sharingFunctions) }

// sharingFunctions lend memory to outside code, and borrow it.
var sharingFunctions = map[string]any{
	"lend":         lend,
	"borrow":       borrow,
	"lend_to_host": lendToHost,
}

type loan func()

func (l loan) Release() { l() }

// lend returns the end of the loan, and where the elements are: an
// address on the cpu device, and a cl_mem with an offset on any other.
func lend(a *array.Array) (end loan, data, byteOffset int, strides []int, err error) {
	view := a.Lazy()
	lent, err := view.Export()
	if err != nil {
		return nil, 0, 0, nil, err
	}
	data, byteOffset = int(lent.Memory.Handle), view.Offset*view.Type.Size()
	if a.Size() == 0 {
		byteOffset = 0
	}
	if data == 0 {
		// PyTorch and others have ignored the offset of host memory.
		data, byteOffset = int(uintptr(lent.Memory.Host))+byteOffset, 0
	}
	return lent.Return, data, byteOffset, view.Strides, nil
}

// lendToHost gives what lend does, the strides in bytes, and whether the array is read-only.
func lendToHost(args []any) (any, error) {
	a := args[0].(*array.Array)
	handle, data, byteOffset, strides, err := lend(a)
	byteStrides := make([]int, len(strides))
	for axis, stride := range strides {
		byteStrides[axis] = stride * a.DType().Size()
	}
	return []any{[]any{handle, data, byteOffset, strides}, byteStrides, !a.Writable()}, err
}

// borrow makes an array over memory that is described as lend describes it, but
// with strides in bytes. It gives the owner back when done, or if it fails.
func borrow(d *array.Device, t array.DType, shape, byteStrides []int, data, byteOffset int, readOnly bool, owner int) *array.Array {
	a := d.NewArray(t, func(engine *lazy.Engine, out *lazy.Array) error {
		l, span, err := spanOf(t, shape, byteStrides)
		if err != nil {
			return err
		}
		var memory backend.Memory
		if span > 0 {
			if memory, err = locate(engine.Backend(), t, &l, span, data, byteOffset); err != nil {
				return err
			}
		}
		engine.Borrow(out, t, l, lazy.Loan{Memory: memory, ReadOnly: readOnly, Return: func() { releaseOwner(owner) }})
		return nil
	})
	if a.Err() != nil {
		releaseOwner(owner)
	}
	return a
}

// addressable is more bytes than any process can reach.
const addressable = 1 << 56

// spanOf lays the elements out from the lowest, and counts the bytes that they
// reach over.
func spanOf(t dtype.DType, shape, byteStrides []int) (l layout.Layout, span int, err error) {
	size, err := layout.Bytes(shape, t.Size())
	if err != nil {
		return l, 0, err
	}
	if l = layout.Dense(shape, nil); byteStrides == nil || size == 0 {
		return l, size, nil
	}
	for axis, extent := range shape {
		stride := byteStrides[axis]
		if extent == 1 {
			continue
		}
		if high, low := bits.Mul64(uint64(extent-1), uint64(max(stride, -stride))); high != 0 || low > addressable {
			return l, 0, errs.New(errs.ErrSharing, "a stride of %d bytes reaches beyond any memory", stride)
		}
		if stride%t.Size() != 0 {
			return l, 0, errs.New(errs.ErrSharing, "a stride of %d bytes is no whole number of %s", stride, t)
		}
		l.Strides[axis] = stride / t.Size()
	}
	low, high := l.Span()
	l.Offset = -low
	return l, (high - low) * t.Size(), nil
}

// locate finds the block that holds a span, and moves the layout into it.
func locate(b backend.Backend, t dtype.DType, l *layout.Layout, span, data, byteOffset int) (backend.Memory, error) {
	start := byteOffset - l.Offset*t.Size()
	adopter, byHandle := backend.As[backend.Adopter](b)
	switch {
	case data == 0 || !byHandle && data+start <= 0:
		return backend.Memory{}, errs.New(errs.ErrSharing, "the memory has no valid address")
	case span > addressable:
		return backend.Memory{}, errs.New(errs.ErrSharing, "a span of %d bytes reaches beyond any memory", span)
	case !byHandle && (data+start)%dtype.Part(t).Size() != 0:
		return backend.Memory{}, errs.New(errs.ErrSharing, "the memory is not aligned for %s", t)
	case !byHandle:
		return backend.Memory{Host: pointer(data + start), Bytes: span}, nil
	}
	memory, err := adopter.Adopt(uintptr(data))
	if err == nil {
		start += data - int(memory.Handle) // an address may lie within its block
	}
	if err == nil && start%t.Size() != 0 {
		return memory, errs.New(errs.ErrSharing, "the memory is not aligned for %s", t)
	}
	if err == nil && (start < 0 || start > memory.Bytes-span) {
		err = errs.New(errs.ErrSharing, "the tensor reaches outside its buffer of %d bytes", memory.Bytes)
	}
	l.Offset += start / t.Size()
	return memory, err
}
