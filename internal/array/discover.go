package array //bridge:export

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/cuda"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
)

// deviceOver makes a device whose backend opens on first use.
func deviceOver[B backend.Backend](id backend.ID, info backend.Info, open func() (B, error)) *Device {
	return NewDevice(id, info, func() (*lazy.Engine, error) {
		b, err := open()
		if err != nil {
			return nil, err
		}
		var engine *lazy.Engine
		if Host != nil {
			engine = lazy.NewEngine(b, Host.Pool(id))
		} else {
			engine = lazy.NewEngine(b, backend.NewPool(b, info))
		}
		if info.Queued {
			engine.Calculate(cpu.New())
		}
		return engine, nil
	})
}

// listers find each API's devices, in the order of their IDs. An error says why
// some or all are unavailable.
var listers = [...]func() ([]*Device, error){
	backend.CPU:    sync.OnceValues(listCPU),
	backend.OpenCL: sync.OnceValues(listOpenCL),
	backend.CUDA:   sync.OnceValues(listCUDA),
}

func listCPU() ([]*Device, error) {
	b := cpu.New()
	return []*Device{deviceOver(backend.ID{}, b.Info(), func() (*cpu.Device, error) { return b, nil })}, nil
}

func listOpenCL() (devices []*Device, err error) {
	if Host != nil {
		return borrowOpenCL()
	}
	adapters, err := opencl.Discover()
	for i, adapter := range adapters {
		devices = append(devices, deviceOver(backend.ID{API: backend.OpenCL, Index: i}, adapter.Info(), adapter.Open))
	}
	return devices, err
}

func borrowOpenCL() (devices []*Device, err error) {
	infos, err := Host.OpenCL()
	for i, info := range infos {
		id := backend.ID{API: backend.OpenCL, Index: i}
		devices = append(devices, deviceOver(id, info, func() (*opencl.Device, error) {
			context, queue, err := Host.Queue(id)
			if err != nil {
				return nil, err
			}
			return opencl.Borrow(context, queue)
		}))
	}
	return devices, err
}

func listCUDA() (devices []*Device, err error) {
	if Host != nil {
		if err := Host.StartCUDA(); err != nil {
			return nil, err
		}
	}
	adapters, err := cuda.Discover()
	for i, adapter := range adapters {
		devices = append(devices, deviceOver(backend.ID{API: backend.CUDA, Index: i}, adapter.Info(), adapter.Open))
	}
	return devices, err
}

// CPU returns the built-in device, which needs nothing installed.
func CPU() *Device {
	only, _ := ListDevices(backend.CPU)
	return only[0]
}

// Devices returns the cpu device, then every usable OpenCL device of every platform.
func Devices() []*Device {
	host.Yield()
	found, _ := ListDevices(backend.OpenCL)
	return slices.DeleteFunc(append([]*Device{CPU()}, found...), func(d *Device) bool { return d.info.Unusable != "" })
}

// CUDADevices returns NVIDIA's GPUs as "cuda:0" and so on, or says why there are
// none. They share memory with other CUDA libraries, and need NVRTC to run kernels.
func CUDADevices() ([]*Device, error) {
	host.Yield()
	found, err := ListDevices(backend.CUDA)
	return slices.Clone(found), err
}

// OpenCLError says why some or all of OpenCL is unavailable, or returns nil.
func OpenCLError() error {
	host.Yield()
	_, err := ListDevices(backend.OpenCL)
	return err
}

// FindDevice returns the device with an ID such as "cpu", "opencl:0" or "cuda:0". It
// also takes "opencl" or "cuda" for the first of those, and "gpu" for OpenCL's first
// discrete GPU, or else its first integrated one.
func FindDevice(id string) (*Device, error) {
	if id == "cpu" {
		return CPU(), nil
	}
	if api, _, _ := strings.Cut(id, ":"); api == backend.CUDA.String() {
		found, missing := CUDADevices()
		if d, err := findAmong(found, id, missing); err == nil {
			return d, nil // with no need to start OpenCL
		}
		return findAmong(append(Devices(), found...), id, missing)
	}
	if gpu := preferredGPU(Devices()); id == "gpu" && gpu != nil {
		return gpu, nil
	}
	return findAmong(Devices(), id, OpenCLError())
}

func findAmong(devices []*Device, id string, missing error) (*Device, error) {
	var present []string
	for _, d := range devices {
		if id == d.ID() || id == d.id.API.String() {
			return d, nil
		}
		present = append(present, fmt.Sprintf("%s (%s)", d.id, d.Name()))
	}
	message := fmt.Sprintf("no device %q; present: %s", id, strings.Join(present, ", "))
	if missing != nil {
		message += "; " + missing.Error()
	}
	return nil, errs.New(ErrDevice, "%s", message)
}

// DefaultDevice returns the device that NDBRIDGE_DEVICE names, or else
// "gpu", or else the cpu. In a function that Python calls, it is Python's.
func DefaultDevice() (*Device, error) {
	if Host != nil {
		if identity, chosen := Host.Default(); chosen {
			return identity.Device()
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
