package array //bridge:export

import (
	"sync"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
)

// Device is where arrays live and work runs. Each device has one *Device, so
// pointers can be compared.
//
// Wherever an array is made, a nil *Device means [DefaultDevice]. Its accessors
// return zero values, since it is also the device of a failed array.
type Device struct {
	*hardware
	fp64 bool
}

// hardware is what a device shares with its single-precision variant.
type hardware struct {
	id     backend.ID
	info   backend.Info
	single *Device

	open    func() (*lazy.Engine, error)
	opening sync.Mutex
	opened  atomic.Pointer[lazy.Engine]
}

var noDevice = Device{hardware: new(hardware)}

// orNone lets accessors read a nil or zero Device.
func (d *Device) orNone() *Device {
	if d == nil || d.hardware == nil {
		return &noDevice
	}
	return d
}

// orDefault resolves a device that the caller gave.
func (d *Device) orDefault() (*Device, error) {
	switch {
	case d == nil:
		return DefaultDevice()
	case d.hardware == nil:
		return nil, errs.New(ErrDevice, "a zero Device is no device: take one from Devices or FindDevice")
	}
	return d, nil
}

// engine opens the device on first use. A failure may pass, so it is not kept.
func (h *hardware) engine() (*lazy.Engine, error) {
	if e := h.opened.Load(); e != nil {
		return e, nil
	}
	host.Yield()
	h.opening.Lock()
	defer h.opening.Unlock()
	if h.opened.Load() == nil {
		e, err := h.open()
		if err != nil {
			return nil, err
		}
		e.Name = h.id.String()
		h.opened.Store(e)
		if h.info.Queued {
			openDrivers.Store(e, nil)
		}
	}
	return h.opened.Load(), nil
}

// ID returns the name that [FindDevice] takes: "cpu", "opencl:0", "cuda:0", ...
func (d *Device) ID() string {
	if d.orNone() == &noDevice {
		return ""
	}
	return d.id.String()
}

// String returns the ID, and says if the device is held to single precision.
func (d *Device) String() string {
	if d = d.orNone(); d.fp64 != d.info.FP64 {
		return d.ID() + " (fp64=False)"
	}
	return d.ID()
}

// Name returns the hardware's name, such as "NVIDIA H200".
func (d *Device) Name() string { return d.orNone().info.Name }

// Platform returns the name of the OpenCL platform, "CUDA", or "ndbridge" for the cpu.
func (d *Device) Platform() string { return d.orNone().info.Platform }

// UUID returns the hardware's UUID, or "" if the driver has none.
func (d *Device) UUID() string { return d.orNone().info.UUID }

// IsGPU reports whether the device is a GPU.
func (d *Device) IsGPU() bool { return d.orNone().info.GPU }

// MemoryBytes returns the size of the device's memory.
func (d *Device) MemoryBytes() int { return d.orNone().info.MemoryBytes }

// FP64 reports whether the device takes Float64 and Complex128.
func (d *Device) FP64() bool { return d.orNone().fp64 }

// WithoutFP64 returns the same hardware as a distinct device that is held to
// single precision, as many laptop GPUs are.
func (d *Device) WithoutFP64() *Device { return d.orNone().single }

// narrow gives the type of a result that promotion makes t.
func (d *Device) narrow(t DType) DType {
	if d.fp64 || !dtype.NeedsFP64(t) {
		return t
	}
	return dtype.Of(t.Kind(), t.Size()/2)
}

func (d *Device) checkDType(t DType) error {
	if !t.Is(dtype.Any) {
		return errs.New(ErrDType, "%d is not a dtype", uint8(t))
	}
	if narrow := d.narrow(t); narrow != t {
		return errs.New(ErrUnsupported, "device %s does not support %s: use %s, or another device", d, t, narrow)
	}
	return nil
}
