package bridge

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"ndbridge/internal/cldevice"
	"ndbridge/internal/cpu"
	"ndbridge/internal/device"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
)

func pooled(backend device.Backend) *lazy.Engine {
	return lazy.NewEngine(backend, device.NewPool(backend, backend.Info()))
}

var cpuDevice = sync.OnceValue(func() *Device {
	backend := cpu.New()
	return newDevice(0, "cpu", backend.Info(), func() (*lazy.Engine, error) { return pooled(backend), nil })
})

var openCLDevices = sync.OnceValues(func() ([]*Device, error) {
	adapters, err := cldevice.Discover()
	devices := make([]*Device, len(adapters))
	for i, adapter := range adapters {
		devices[i] = newDevice(i+1, fmt.Sprintf("opencl:%d", i), adapter.Info(), func() (*lazy.Engine, error) {
			backend, err := adapter.Open()
			if err != nil {
				return nil, err
			}
			return pooled(backend), nil
		})
	}
	return devices, err
})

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
// takes "opencl" for the first OpenCL device, and "gpu" for the first GPU.
func FindDevice(id string) (*Device, error) {
	if id == "cpu" {
		return CPU(), nil
	}
	var present []string
	for _, d := range Devices() {
		if id == d.id || id == "gpu" && d.IsGPU() || id == "opencl" && d.info.OpenCL {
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

// DefaultDevice returns the device that NDBRIDGE_DEVICE names, or else the
// first GPU, or else the cpu.
func DefaultDevice() (*Device, error) {
	if id := os.Getenv("NDBRIDGE_DEVICE"); id != "" {
		d, err := FindDevice(id)
		return d, during("NDBRIDGE_DEVICE", err)
	}
	gpu, _ := FindDevice("gpu")
	return cmp.Or(gpu, CPU()), nil
}
