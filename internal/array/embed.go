package array

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/lazy"
)

// What a program that embeds the arrays needs, such as the Python extension.

// Host is nil, except in a library that Python has loaded. There it is set
// before any device is opened.
var Host Lender

// Lender offers the devices of another Go runtime in the process. A position is
// a place in [Devices].
type Lender interface {
	OpenCL() ([]backend.Info, error)
	Queue(position int) (context, queue uintptr, err error)
	Pool(position int) backend.Allocator
	// Default gives the Number of the default device, if one has been chosen.
	Default() (number int, chosen bool)
}

// ReleaseByHand promises that every array will be released, which spares the
// cost of a cleanup. Call it before any other work.
func ReleaseByHand() { releasedByHand = true }

// LoseOpenCL makes OpenCL unavailable for a reason, without touching it.
func LoseOpenCL(reason error) { openCLDevices = func() ([]*Device, error) { return nil, reason } }

// HaltOpenCL waits for every OpenCL device and blocks it, before exit.
func HaltOpenCL() {
	backend.StopIdleTrims()
	for _, d := range Devices()[1:] {
		if engine := d.opened.Load(); engine != nil {
			engine.Halt()
		}
	}
}

// Number is twice the position in [Devices], plus one if held to single precision.
func (d *Device) Number() int {
	if d.fp64 == d.info.FP64 {
		return 2 * d.position
	}
	return 2*d.position + 1
}

// DeviceByNumber is the inverse of [Device.Number].
func DeviceByNumber(number int) (*Device, error) {
	d := CPU()
	if position := number >> 1; position != 0 {
		found, err := openCLDevices()
		if position < 0 || position > len(found) {
			if err == nil {
				err = errs.New(ErrDevice, "there is no device opencl:%d", position-1)
			}
			return nil, err
		}
		d = found[position-1]
	}
	if number&1 == 1 {
		d = d.single
	}
	return d, nil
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
	if loan, lent := loans.LoadAndDelete(a); lent {
		loan.(*lazy.Loan).Return()
	}
}

// NewDevice makes a device, which open readies on first use.
func NewDevice(position int, id string, info backend.Info, open func() (*lazy.Engine, error)) *Device {
	h := &hardware{position: position, id: id, info: info, open: open}
	h.single = &Device{h, false}
	if !info.FP64 {
		return h.single
	}
	return &Device{h, true}
}
