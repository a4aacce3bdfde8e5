package array //bridge:export

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
)

func pooled(position int, b backend.Backend) *lazy.Engine {
	if Host != nil {
		return lazy.NewEngine(b, Host.Pool(position))
	}
	return lazy.NewEngine(b, backend.NewPool(b, b.Info()))
}

var cpuDevice = sync.OnceValue(func() *Device {
	b := cpu.New()
	return NewDevice(0, "cpu", b.Info(), func() (*lazy.Engine, error) { return pooled(0, b), nil })
})

var openCLDevices = sync.OnceValues(func() ([]*Device, error) {
	if Host != nil {
		return borrowedDevices()
	}
	adapters, err := opencl.Discover()
	devices := make([]*Device, len(adapters))
	for i, adapter := range adapters {
		devices[i] = openCLDevice(i, adapter.Info(), adapter.Open)
	}
	return devices, err
})

func borrowedDevices() ([]*Device, error) {
	infos, err := Host.OpenCL()
	devices := make([]*Device, len(infos))
	for i, info := range infos {
		devices[i] = openCLDevice(i, info, func() (*opencl.Device, error) {
			context, queue, err := Host.Queue(i + 1)
			if err != nil {
				return nil, err
			}
			return opencl.Borrow(context, queue)
		})
	}
	return devices, err
}

func openCLDevice(index int, info backend.Info, open func() (*opencl.Device, error)) *Device {
	return NewDevice(index+1, fmt.Sprintf("opencl:%d", index), info, func() (*lazy.Engine, error) {
		b, err := open()
		if err != nil {
			return nil, err
		}
		return pooled(index+1, b), nil
	})
}

// CPU returns the built-in device, which needs nothing installed.
func CPU() *Device { return cpuDevice() }

// Devices returns the cpu device, then every OpenCL device of every platform.
func Devices() []*Device {
	host.Yield()
	found, _ := openCLDevices()
	return append([]*Device{CPU()}, found...)
}

// OpenCLError says why some or all of OpenCL is unavailable, or returns nil.
func OpenCLError() error {
	host.Yield()
	_, err := openCLDevices()
	return err
}

// FindDevice returns the device with an ID such as "cpu" or "opencl:0". It also
// takes "opencl" for the first OpenCL device, and "gpu" for the first discrete
// GPU, or else the first integrated one.
func FindDevice(id string) (*Device, error) {
	if id == "cpu" {
		return CPU(), nil
	}
	if gpu := preferredGPU(Devices()); id == "gpu" && gpu != nil {
		return gpu, nil
	}
	var present []string
	for _, d := range Devices() {
		if id == d.id || id == "opencl" && d.info.OpenCL {
			return d, nil
		}
		present = append(present, fmt.Sprintf("%s (%s)", d.id, d.Name()))
	}
	message := fmt.Sprintf("no device %q; present: %s", id, strings.Join(present, ", "))
	if err := OpenCLError(); err != nil {
		message += "; " + err.Error()
	}
	return nil, errs.New(ErrDevice, "%s", message)
}

// DefaultDevice returns the device that NDBRIDGE_DEVICE names, or else
// "gpu", or else the cpu. In a function that Python calls, it is Python's.
func DefaultDevice() (*Device, error) {
	if Host != nil {
		if number, chosen := Host.Default(); chosen {
			return DeviceByNumber(number)
		}
	}
	if id := os.Getenv("NDBRIDGE_DEVICE"); id != "" {
		d, err := FindDevice(id)
		return d, WithOpName("NDBRIDGE_DEVICE", err)
	}
	return cmp.Or(preferredGPU(Devices()), CPU()), nil
}

// preferredGPU returns the first discrete GPU, or else the first GPU, or nil.
func preferredGPU(devices []*Device) (first *Device) {
	for _, d := range devices {
		if d.info.GPU && !d.info.Unified {
			return d
		} else if d.info.GPU {
			first = cmp.Or(first, d)
		}
	}
	return first
}
