package cuda

import (
	"cmp"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// Platform tells these devices from the same cards under OpenCL.
const Platform = "CUDA"

// Values of CUdevice_attribute.
const (
	maxThreadsPerBlock      = 1
	maxSharedMemoryPerBlock = 8
	multiprocessorCount     = 16
	kernelExecTimeout       = 17
	capabilityMajor         = 75
	capabilityMinor         = 76
)

const (
	maxArgBytes = 4096
	// cachedShare of the card's memory may lie idle in the pool, since other
	// libraries on the card cannot ask for it back.
	cachedShare = 16
)

// Adapter is a device that has been found, and has no context yet.
type Adapter struct {
	ordinal    int
	id         int32 // the CUdevice
	version    cuapi.Version
	capability int // such as 90
	spec       gpu.Spec
}

// Info describes the device.
func (a *Adapter) Info() backend.Info { return a.spec.Info }

// Discover lists the devices in the driver's order, which other libraries share.
func Discover() ([]*Adapter, error) {
	host.Yield()
	var count int32
	version, err := cuapi.Start()
	if err == nil {
		err = cuapi.DeviceGetCount.Call(uintptr(unsafe.Pointer(&count)))
	}
	adapters := make([]*Adapter, count)
	for i := 0; err == nil && i < len(adapters); i++ {
		adapters[i], err = describe(i, version)
	}
	if err != nil {
		return nil, errs.New(errs.ErrDevice, "CUDA is unavailable: %w", err)
	}
	return adapters, nil
}

func describe(ordinal int, version cuapi.Version) (*Adapter, error) {
	a := &Adapter{ordinal: ordinal, version: version}
	if err := cuapi.DeviceGet.Call(uintptr(unsafe.Pointer(&a.id)), uintptr(ordinal)); err != nil {
		return nil, err
	}
	var (
		name  [256]byte
		u     [16]byte
		bytes int
	)
	id := uintptr(a.id)
	failure := cmp.Or(
		cuapi.DeviceGetName.Call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), id),
		cuapi.DeviceGetUUID.Call(uintptr(unsafe.Pointer(&u)), id),
		cuapi.DeviceTotalMem.Call(uintptr(unsafe.Pointer(&bytes)), id),
	)
	number := func(attribute uintptr) int {
		var value int32
		failure = cmp.Or(failure, cuapi.DeviceGetAttribute.Call(uintptr(unsafe.Pointer(&value)), attribute, id))
		return int(value)
	}
	a.capability = 10*number(capabilityMajor) + number(capabilityMinor)
	a.spec.Info = backend.Info{
		Platform: Platform, Name: unix.ByteSliceToString(name[:]), Driver: "CUDA " + version.String(),
		UUID: fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]),
		GPU:  true, FP64: true, Queued: true, Compiles: true, SharesMemory: true,
		MemoryBytes: bytes, MaxAlloc: bytes, CacheBytes: bytes / cachedShare,
	}
	a.spec.Limits = codegen.Limits{
		GPU: true, ComputeUnits: number(multiprocessorCount), MaxGroup: number(maxThreadsPerBlock),
		LocalBytes: number(maxSharedMemoryPerBlock), ArgBytes: maxArgBytes,
		Hopper: a.capability/10 == codegen.HopperGeneration, Bundles: true,
	}
	a.spec.Courier = true
	if number(kernelExecTimeout) != 0 {
		a.spec.Limits.LaunchSteps = codegen.WatchdogSteps
	}
	return a, failure
}
