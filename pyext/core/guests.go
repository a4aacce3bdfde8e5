package main

// The core's side of crossing/crossing.h: what it does for a guest.

/*
#include "../crossing/crossing.h"
*/
import "C"

import (
	"os"
	"strings"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/crossing"
)

func init() { register(guestFunctions) }

var guestFunctions = map[string]any{
	"adopt_tensor": func(address int) *array.Array {
		tensor := crossing.TensorAt(pointer(address))
		d, err := tensor.Device()
		a := array.Failed(err)
		if err == nil {
			a = d.NewArray(tensor.DType(), func(engine *lazy.Engine, out *lazy.Array) error {
				tensor.Borrow(engine, out, tensor.Delete)
				return nil
			})
		}
		if a.Err() != nil {
			tensor.Delete()
		}
		return a
	},
	"same_bits": sameBits,
}

// sameBits compares two arrays of one shape, type and device, on that device.
func sameBits(a, b *array.Array) (bool, error) {
	word := dtype.Of(dtype.Unsigned, min(a.DType().Size(), 8))
	words := a.DType().Size() / word.Size()
	var scope array.Scope
	defer scope.Release()
	wordsOf := func(x *array.Array, part int) *array.Array {
		view := x.Lazy()
		l := layout.Layout{Shape: view.Shape, Strides: x.Strides(), Offset: view.Offset*words + part}
		for axis := range l.Strides {
			l.Strides[axis] *= words
		}
		return scope.Own(x.Device().NewArray(word, func(_ *lazy.Engine, out *lazy.Array) error {
			return view.View(out, word, l)
		}))
	}
	differ := wordsOf(a, 0).NotEqual(wordsOf(b, 0))
	if words == 2 {
		differ = differ.LogicalOr(wordsOf(a, 1).NotEqual(wordsOf(b, 1)))
	}
	found, err := array.Item[bool](differ.Any())
	return !found, err
}

// nd_can_lend reports whether a guest can have the array as it is.
//
//export nd_can_lend
func nd_can_lend(handle C.uint64_t, needs C.int) (can C.int) {
	defer ignorePanic()
	a := handles.array(int(handle))
	return C.int(wordOf(a.Err() == nil && (needs&C.ND_LEND_WRITABLE == 0 || a.Writable()) &&
		(needs&C.ND_LEND_AS_SLICE == 0 || a.IsContiguous() && !a.Device().Info().Queued)))
}

//export nd_lend
func nd_lend(handle C.uint64_t, tensor **C.nd_tensor, failure *C.nd_error) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		a := handles.array(int(handle))
		if err := a.Err(); err != nil {
			return err
		}
		lent, err := crossing.Lend(a.Lazy(), a.Device().Identity(), false)
		*tensor = (*C.nd_tensor)(lent.Address())
		return err
	})
}

//export nd_list_opencl
func nd_list_opencl(failure *C.nd_error) (listing *C.char) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		markOpenCLStarted()
		devices, missing := array.ListDevices(backend.OpenCL)
		encoded, err := crossing.ListOpenCL(devices)
		if err != nil {
			return err
		}
		listing = C.CString(string(encoded))
		return missing
	})
	return listing
}

//export nd_start_cuda
func nd_start_cuda(failure *C.nd_error) (folders *C.char) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		folders = C.CString(strings.Join(cuapi.WheelFolders(), string(os.PathListSeparator)))
		_, err := startCUDA()
		return err
	})
	return folders
}

func withEngine(position C.int64_t, failure *C.nd_error, use func(*lazy.Engine) error) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		d, err := array.Identity{ID: crossing.AtPosition(int(position))}.Device()
		if err != nil {
			return err
		}
		engine, err := d.Engine()
		if err != nil {
			return err
		}
		return use(engine)
	})
}

//export nd_open_opencl
func nd_open_opencl(position C.int64_t, context, queue *C.uintptr_t, failure *C.nd_error) {
	withEngine(position, failure, func(engine *lazy.Engine) error {
		c, q := engine.Backend().(*opencl.Device).Handles()
		*context, *queue = C.uintptr_t(c), C.uintptr_t(q)
		return nil
	})
}

//export nd_allocate
func nd_allocate(position C.int64_t, block *C.nd_block, failure *C.nd_error) {
	withEngine(position, failure, func(engine *lazy.Engine) error {
		memory, err := engine.Alloc(int(block.bytes), backend.Kind(block.kind))
		crossing.WriteBlock(unsafe.Pointer(block), memory)
		return err
	})
}

//export nd_free
func nd_free(position C.int64_t, block *C.nd_block) {
	var ignored C.nd_error // the device is open, since the block came from it
	withEngine(position, &ignored, func(engine *lazy.Engine) error {
		engine.Free(crossing.ReadBlock(unsafe.Pointer(block)))
		return nil
	})
}
