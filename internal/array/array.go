package array //bridge:export

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// Array is an n-dimensional array on a device, or the error that stopped one
// from being made. An operation on a failed array passes the error on, and its
// accessors return zero values.
//
// Arrays are mutable, and views share memory. They are safe for concurrent use:
// the operations on one device take effect one at a time.
type Array struct {
	notByValue
	view    lazy.Array
	device  *Device
	err     error
	scope   atomic.Pointer[Scope]
	cleanup runtime.Cleanup
	viewed  atomic.Bool // View has lent its memory out
}

// notByValue makes encoders refuse a dereferenced Array, which has no methods and
// would pass for an empty struct. Method Err hides the field from all other code.
type notByValue struct{ Err unencodable }

type unencodable struct{}

func (unencodable) MarshalText() ([]byte, error) {
	return nil, errs.New(ErrValue, "an Array must not be copied: encode the *Array")
}

// MemoryKind says where an array's memory lives. On the cpu device all kinds
// are ordinary memory.
type MemoryKind uint8

// The kinds of memory, after SYCL's unified shared memory.
const (
	DeviceMemory = MemoryKind(backend.Plain)  // a plain device buffer
	SharedMemory = MemoryKind(backend.Shared) // fine-grained SVM where there is any, else pinned
	HostMemory   = MemoryKind(backend.Pinned) // pinned host memory
)

// String returns "device", "shared" or "host".
func (k MemoryKind) String() string {
	if k > HostMemory {
		return "invalid"
	}
	return [...]string{"device", "shared", "host"}[k]
}

var releasedByHand bool

// finish completes an array whose view a step has just filled in, or failed to.
func (a *Array) finish(name string, scope *Scope, err error) *Array {
	if err != nil {
		return Failed(WithOpName(name, err))
	}
	if !releasedByHand {
		a.cleanup = lazy.ReleaseWhenUnreachable(a, &a.view)
	}
	return scope.Own(a)
}

// engine is that of an array with no error, whose device is therefore open.
func (a *Array) engine() *lazy.Engine { return a.device.opened.Load() }

// Err returns the error that the array carries, if any.
func (a *Array) Err() error {
	switch {
	case a != nil && a.err != nil:
		return a.err
	case a == nil || a.device == nil:
		return errs.New(ErrValue, "the array is nil or was never made")
	case a.view.Released():
		return errs.New(ErrReleased, "the array was released")
	}
	return nil
}

// Release gives up the array; its memory is freed once no view or pending
// result needs it, and a slice from [View] ends. It may be called twice, and on
// a nil or failed array.
func (a *Array) Release() {
	if a.Device() != nil {
		if !releasedByHand {
			a.cleanup.Stop()
		}
		a.view.Release()
		a.EndView()
	}
}

var zeroArray Array

func (a *Array) orZero() *Array {
	if a == nil {
		return &zeroArray
	}
	return a
}

// Device returns the device that holds the array.
func (a *Array) Device() *Device { return a.orZero().device }

// DType returns the type of the elements.
func (a *Array) DType() DType { return a.orZero().view.Type }

// Shape returns the extent of each axis, in a new slice.
func (a *Array) Shape() []int { return slices.Clone(a.orZero().view.Shape) }

// Strides returns the step along each axis, in elements, in a new slice.
func (a *Array) Strides() []int { return slices.Clone(a.orZero().view.Strides) }

// Rank returns the number of axes.
func (a *Array) Rank() int { return a.orZero().view.Rank() }

// Size returns the number of elements.
func (a *Array) Size() int {
	if a.Device() == nil {
		return 0
	}
	return a.view.Size()
}

// IsContiguous reports whether the elements lie densely in row-major order.
func (a *Array) IsContiguous() bool { return a.Device() != nil && a.view.CContiguous() }

// MemoryKind returns the kind of the array's memory.
func (a *Array) MemoryKind() MemoryKind {
	if a.Device() == nil {
		return DeviceMemory
	}
	return MemoryKind(a.view.Kind())
}

// Writable reports whether the array may be written.
func (a *Array) Writable() bool { return a.Device() != nil && a.view.Writable() }

// SetWritable allows or forbids writes through this array and its later views.
func (a *Array) SetWritable(writable bool) error {
	if err := a.Err(); err != nil {
		return err
	}
	return a.view.SetWritable(writable)
}

func (a *Array) checkWritable() error {
	if !a.view.Writable() {
		return errs.New(ErrReadOnly, "the destination is read-only")
	}
	return nil
}

// String describes the array without reading its elements.
func (a *Array) String() string {
	if err := a.Err(); err != nil {
		return fmt.Sprintf("Array(error: %v)", err)
	}
	return fmt.Sprintf("Array(%s, %s, %s)", layout.Format(a.view.Shape), a.DType(), a.device)
}

// Evaluate runs what is pending for the arrays, and waits for it.
func Evaluate(arrays ...*Array) error {
	if len(arrays) == 1 && arrays[0].Err() == nil {
		return arrays[0].engine().Evaluate(&arrays[0].view)
	}
	views := map[*lazy.Engine][]*lazy.Array{}
	for _, a := range arrays {
		if err := a.Err(); err != nil {
			return err
		}
		views[a.engine()] = append(views[a.engine()], &a.view)
	}
	for engine, group := range views {
		if err := engine.Evaluate(group...); err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) checkSameDevice(a *Array) error {
	if a.device != d {
		return errs.New(ErrDevice, "the arrays are on different devices, %s and %s: move one first", d, a.device)
	}
	return nil
}
