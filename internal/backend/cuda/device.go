// Package cuda is the CUDA backend: a gpu.Driver over NVIDIA's driver API, with
// NVIDIA's libraries as abilities where they are installed.
//
// It works in the card's primary context and on the legacy default stream, as
// PyTorch and CuPy do. So its pointers are theirs, its work is in order with their
// default work, and a second Go runtime in the process needs to borrow nothing.
package cuda

import (
	"errors"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/cuda/nvrtc"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// Device is a card's primary context.
type Device struct {
	*gpu.Device
	driver *driver
	blas   handle
	tf32   bool // products of single precision may round their factors to it
	solver handle
	// solverParams is the cusolverDnParams_t that goes with solver.
	solverParams uintptr
	plans        []plan // the latest used last
	kernels      map[string]backend.Kernel
	custom       map[[2]string]*custom // by source and name
}

// driver implements gpu.Driver.
type driver struct {
	Adapter
	context cuapi.Context
	// Without a compiler, memory can still be moved and exchanged.
	compiler   *nvrtc.Compiler
	noCompiler error
}

// Open takes a reference to the primary context, for the life of the process.
func (a *Adapter) Open() (*Device, error) {
	tf32, err := wantsTF32()
	if err != nil {
		return nil, err
	}
	host.Yield()
	d := &driver{Adapter: *a}
	if err := cuapi.DevicePrimaryCtxRetain.Call(uintptr(unsafe.Pointer(&d.context)), uintptr(a.id)); err != nil {
		return nil, d.Explain(err)
	}
	if d.compiler, d.noCompiler = nvrtc.New(a.version, a.capability); d.compiler != nil {
		d.spec.CompilerKey = d.compiler.Key
	}
	d.spec.Info.Compiles = d.compiler != nil // or else no copy may become a kernel
	device := &Device{Device: gpu.New(d, &d.spec), driver: d, tf32: tf32}
	device.custom, device.kernels = map[[2]string]*custom{}, map[string]backend.Kernel{}
	device.ShareQueue()
	return device, nil
}

// Explain gives a library's error its kind and the device's name.
func (d *driver) Explain(err error) error {
	_, fromLibrary := errors.AsType[*cuapi.Error](err)
	switch name := d.spec.Info.Name; {
	case !fromLibrary || errors.Is(err, errs.ErrDriver) || errors.Is(err, errs.ErrOutOfMemory):
		return err
	case cuapi.Is(err, cuapi.OutOfMemory):
		return errs.New(errs.ErrOutOfMemory, "%s: %w", name, err)
	case cuapi.Is(err, cuapi.LaunchOutOfResources):
		return errs.New(errs.ErrDriver, "%s: %w: %w", name, err, codegen.ErrResources)
	default:
		return errs.New(errs.ErrDriver, "%s: %w", name, err)
	}
}
