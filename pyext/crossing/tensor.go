package crossing

/*
#include "crossing.h"

nd_tensor *nd_new_tensor(int rank);
void nd_delete_tensor(nd_tensor *tensor);
*/
import "C"

import (
	"runtime/cgo"
	"slices"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

var families = []dtype.Kind{
	C.ND_DL_INT: dtype.Signed, C.ND_DL_UINT: dtype.Unsigned, C.ND_DL_FLOAT: dtype.Float,
	C.ND_DL_COMPLEX: dtype.Complex, C.ND_DL_BOOL: dtype.Boolean,
}

// Tensor is an nd_tensor, which its holder must pass on or delete.
type Tensor struct{ c *C.nd_tensor }

// TensorAt takes hold of an nd_tensor.
func TensorAt(address unsafe.Pointer) Tensor { return Tensor{(*C.nd_tensor)(address)} }

// Lend settles what is pending on an array, and describes it. The memory stays
// alive until the tensor is deleted. releasing says that the array is about to be
// released, which may leave the receiver as the only user of the memory.
func Lend(a *lazy.Array, device array.Identity, releasing bool) (Tensor, error) {
	exclusive := releasing && a.Alone()
	loan, err := a.Export()
	if err != nil {
		return Tensor{}, err
	}
	t := Tensor{C.nd_new_tensor(C.int(a.Rank()))}
	if t.c == nil {
		loan.Return()
		return t, errs.New(errs.ErrOutOfMemory, "cannot allocate a tensor")
	}
	t.c.owner, t.c.device = C.uintptr_t(cgo.NewHandle(loan.Return)), C.int64_t(Number(device))
	loan.Memory.Kind = a.Kind()
	WriteBlock(unsafe.Pointer(&t.c.block), loan.Memory)
	if exclusive {
		t.c.exclusive = 1
	}
	if loan.ReadOnly {
		t.c.managed.flags = C.ND_DL_READ_ONLY
	}
	d := &t.c.managed.tensor
	d.data, d.device_type = loan.Memory.Host, C.ND_DL_CPU
	if device.API != backend.CPU {
		*(*uintptr)(unsafe.Pointer(&d.data)) = loan.Memory.Handle
		d.device_type, d.device_id = C.ND_DL_OPENCL, C.int32_t(device.Index)
	}
	if device.API == backend.CUDA {
		d.device_type = C.ND_DL_CUDA
	}
	d.type_code, d.type_bits = C.uint8_t(slices.Index(families, a.Type.Kind())), C.uint8_t(8*a.Type.Size())
	if a.Size() > 0 {
		d.byte_offset = C.uint64_t(a.Offset * a.Type.Size())
	}
	copy(t.dims(), a.Shape)
	copy(t.dims()[a.Rank():], a.Strides)
	return t, nil
}

//export nd_end_loan
func nd_end_loan(owner C.uintptr_t) {
	var ignored error // a deleter has nobody to report to
	defer errs.Recover(&ignored)
	handle := cgo.Handle(owner)
	defer handle.Delete()
	handle.Value().(func())()
}

func (t Tensor) dims() []int {
	d := &t.c.managed.tensor
	return unsafe.Slice((*int)(unsafe.Pointer(d.shape)), 2*d.rank)
}

// Address is that of the nd_tensor.
func (t Tensor) Address() unsafe.Pointer { return unsafe.Pointer(t.c) }

// Delete ends the loan, if there is one.
func (t Tensor) Delete() {
	if t.c != nil {
		C.nd_delete_tensor(t.c)
	}
}

// Device finds the tensor's device.
func (t Tensor) Device() (*array.Device, error) { return ByNumber(int(t.c.device)).Device() }

// DType is the type of the elements.
func (t Tensor) DType() dtype.DType {
	d := &t.c.managed.tensor
	return dtype.Of(families[d.type_code], int(d.type_bits)/8)
}

// Block is the memory that the elements lie in.
func (t Tensor) Block() backend.Memory { return ReadBlock(unsafe.Pointer(&t.c.block)) }

// Elements locates those of a C-contiguous tensor in host memory.
func (t Tensor) Elements() (first unsafe.Pointer, count int) {
	d := &t.c.managed.tensor
	return unsafe.Add(d.data, d.byte_offset), layout.Size(t.dims()[:d.rank])
}

// Borrow makes an array over the tensor. done, which must delete it, is called
// once no array needs the memory.
func (t Tensor) Borrow(engine *lazy.Engine, out *lazy.Array, done func()) {
	d, dims, of := &t.c.managed.tensor, slices.Clone(t.dims()), t.DType()
	l := layout.Layout{Shape: dims[:d.rank:d.rank], Strides: dims[d.rank:], Offset: int(d.byte_offset) / of.Size()}
	engine.Borrow(out, of, l, lazy.Loan{
		Memory: t.Block(), ReadOnly: t.c.managed.flags&C.ND_DL_READ_ONLY != 0, Private: t.c.exclusive != 0, Return: done,
	})
	if flags := out.Flags(); t.c.exclusive != 0 && l.Contiguous() && l.Size()*of.Size() == t.Block().Bytes {
		flags.IsView = false
		out.SetFlags(flags)
	}
}
