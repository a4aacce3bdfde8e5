// Package hosted is the part of package bridge that is for our own embedders,
// such as the Python extension, and not for the public.
package hosted

import (
	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

// Bridge is an API[*bridge.Array, *bridge.Device], set when bridge starts. This
// package lies beneath bridge, and so cannot name those types.
var Bridge any

// Host is nil, except in a library that Python has loaded. There it is set
// before bridge starts.
var Host Lender

// Lender offers the devices of another Go runtime in the process. A position is
// a place in bridge.Devices.
type Lender interface {
	OpenCL() ([]device.Info, error)
	Queue(position int) (context, queue uintptr, err error)
	Pool(position int) device.Allocator
	// Default gives the Number of the default device, if one has been chosen.
	Default() (number int, chosen bool)
}

// API holds bridge's private functions.
type API[Array, Device any] struct {
	// ReleaseByHand promises that every array will be released, which spares
	// the cost of a cleanup. Call it before any other work.
	ReleaseByHand func()
	// LoseOpenCL makes OpenCL unavailable for a reason, without touching it.
	LoseOpenCL func(reason error)
	// HaltOpenCL waits for every OpenCL device and blocks it, before exit.
	HaltOpenCL func()

	// Device finds a device by Number, and Number is twice its position in
	// bridge.Devices, plus one if it is held to single precision.
	Device func(number int) (Device, error)
	Number func(Device) int
	Info   func(Device) device.Info
	Engine func(Device) (*lazy.Engine, error)

	Unwrap func(Array) *lazy.Array
	// Wrap returns the array that fill makes, which must have type t.
	Wrap func(d Device, t dtype.DType, fill func(*lazy.Engine, *lazy.Array) error) Array
	Fail func(error) Array
	// EndView takes back the slice that bridge.View gave, if any.
	EndView func(Array)

	Apply     func(o op.Op, operands []any) Array
	ApplyInto func(out Array, o op.Op, operands []any) error
	// Typed makes a scalar operand that promotes as an array of type t does.
	Typed func(t dtype.DType, bits dtype.Bits) any
	// ResultType promotes arrays, dtypes and scalars as operations on d do.
	ResultType func(d Device, operands []any) (dtype.DType, error)

	// Upload and Download move a range of the bytes of a C-contiguous array.
	// The range that starts at zero counts as the transfer.
	Upload   func(a Array, at int, src []byte) error
	Download func(a Array, at int, dst []byte) error
	// Read fills aligned memory with all of any array's elements, in C order.
	Read func(a Array, dst []byte) error
}
