package array

import (
	"cmp"
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
)

// What a program that embeds the arrays needs, such as the Python extension.

// Host is nil, except in a library that Python has loaded. There it is set
// before any device is opened.
var Host Lender

// Lender offers the devices of another Go runtime in the process.
type Lender interface {
	OpenCL() ([]backend.Info, error)
	Queue(backend.ID) (context, queue uintptr, err error)
	// StartCUDA readies this runtime to use the CUDA driver by itself.
	StartCUDA() error
	Pool(backend.ID) backend.Allocator
	// Default names the default device, if one has been chosen.
	Default() (identity Identity, chosen bool)
}

// ReleaseByHand promises that every array will be released, which spares the
// cost of a cleanup. Call it before any other work.
func ReleaseByHand() { releasedByHand = true }

// recycled holds zeroed arrays.
var recycled sync.Pool

// blank returns an array for a step to fill in.
func (d *Device) blank() *Array {
	if releasedByHand {
		if a, found := recycled.Get().(*Array); found {
			a.device = d
			return a
		}
	}
	return &Array{device: d}
}

// Recycle releases an array that nothing else points to, so that its Go memory can
// serve another. It needs ReleaseByHand.
func (a *Array) Recycle() {
	if a.Device() != nil {
		a.Release()
		*a = Array{}
		recycled.Put(a)
	}
}

// Lose makes an API unavailable for a reason, without touching it.
func Lose(api backend.API, reason error) {
	listers[api] = func() ([]*Device, error) { return nil, reason }
}

// openDrivers has as its keys the engines that work through a driver.
var openDrivers sync.Map

// HaltDrivers waits for every device that has a driver, and blocks it, before exit.
func HaltDrivers() {
	backend.StopIdleTrims()
	for engine := range openDrivers.Range {
		engine.(*lazy.Engine).Halt()
	}
}

// ListDevices finds an API's devices, unusable ones too, in the order of their IDs.
func ListDevices(api backend.API) ([]*Device, error) { return listers[api]() }

// Identity names a *Device to another Go runtime in the process, or in a forked one.
type Identity struct {
	backend.ID
	// Single holds hardware that has fp64 to single precision.
	Single bool
}

// Identity names the device.
func (d *Device) Identity() Identity { return Identity{d.id, d.fp64 != d.info.FP64} }

// Device finds the device.
func (i Identity) Device() (*Device, error) {
	found, err := ListDevices(i.API)
	switch {
	case i.Index < 0 || i.Index >= len(found):
		return nil, cmp.Or(err, errs.New(ErrDevice, "there is no device %s", i.ID))
	case i.Single:
		return found[i.Index].single, nil
	}
	return found[i.Index], nil
}

// Info describes the hardware.
func (d *Device) Info() backend.Info { return d.info }

// Engine opens the device on first use.
func (d *Device) Engine() (*lazy.Engine, error) { return d.engine() }

// Lazy returns the array's layout and its handle on a storage.
func (a *Array) Lazy() *lazy.Array { return &a.view }

// NewArray returns the array that fill makes, which must have type t.
func (d *Device) NewArray(t DType, fill func(*lazy.Engine, *lazy.Array) error) *Array {
	a := &Array{device: d}
	engine, err := d.engine()
	if err == nil {
		err = d.checkDType(t)
	}
	if err == nil {
		err = fill(engine, &a.view)
	}
	return a.finish("wrap", nil, err)
}

// EndView takes back what View lent. Call it after releasing the handle.
func (a *Array) EndView() {
	if !a.viewed.Load() {
		return
	}
	if loan, lent := loans.LoadAndDelete(a); lent {
		loan.(*lazy.Loan).Return()
	}
}

// NewDevice makes a device, which open readies on first use.
func NewDevice(id backend.ID, info backend.Info, open func() (*lazy.Engine, error)) *Device {
	h := &hardware{id: id, info: info, open: open}
	h.single = &Device{h, false}
	if !info.FP64 {
		return h.single
	}
	return &Device{h, true}
}
