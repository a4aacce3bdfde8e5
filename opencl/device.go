package opencl

import (
	"errors"

	"ndbridge/internal/backend/opencl/clapi"
)

// Platform is a cl_platform_id: one installed driver.
type Platform uintptr

// Platforms opens the ICD loader, and lists the platforms in its order. With a
// loader and no driver, the list is empty.
func Platforms() ([]Platform, error) {
	defer clapi.KeepSignals()()
	defer clapi.KeepEnvironment()()
	if err := clapi.Load(); err != nil {
		return nil, err
	}
	platforms, err := list[Platform](clapi.GetPlatformIDs)
	if errors.Is(err, ErrPlatformNotFound) {
		return nil, nil
	}
	return platforms, err
}

// Name is CL_PLATFORM_NAME.
func (p Platform) Name() (string, error) { return text(clapi.GetPlatformInfo, uintptr(p), 0x0902) }

// Devices lists the platform's devices of every type.
func (p Platform) Devices() ([]Device, error) {
	defer clapi.KeepSignals()()
	devices, err := list[Device](clapi.GetDeviceIDs, uintptr(p), 0xFFFFFFFF)
	if errors.Is(err, ErrDeviceNotFound) {
		return nil, nil
	}
	return devices, err
}

// Device is a cl_device_id.
type Device uintptr

// DeviceInfo is a cl_device_info. Any value of the specification may be used.
type DeviceInfo uint32

// Properties of a device.
const (
	DeviceType              DeviceInfo = 0x1000
	DeviceMaxComputeUnits   DeviceInfo = 0x1002
	DeviceMaxWorkGroupSize  DeviceInfo = 0x1004
	DeviceMaxWorkItemSizes  DeviceInfo = 0x1005
	DeviceMaxMemAllocSize   DeviceInfo = 0x1010
	DeviceMaxParameterSize  DeviceInfo = 0x1017
	DeviceSingleFPConfig    DeviceInfo = 0x101B
	DeviceGlobalMemSize     DeviceInfo = 0x101F
	DeviceLocalMemSize      DeviceInfo = 0x1023
	DeviceEndianLittle      DeviceInfo = 0x1026
	DeviceCompilerAvailable DeviceInfo = 0x1028
	DeviceName              DeviceInfo = 0x102B
	DriverVersion           DeviceInfo = 0x102D
	DeviceProfile           DeviceInfo = 0x102E
	DeviceVersion           DeviceInfo = 0x102F
	DeviceExtensions        DeviceInfo = 0x1030
	DeviceHostUnifiedMemory DeviceInfo = 0x1035
	DeviceSVMCapabilities   DeviceInfo = 0x1053
	DeviceUUID              DeviceInfo = 0x106A // of cl_khr_device_uuid
)

// Bits of DeviceType, DeviceSingleFPConfig and DeviceSVMCapabilities.
const (
	DeviceTypeCPU                = 1 << 1
	DeviceTypeGPU                = 1 << 2
	FPCorrectlyRoundedDivideSqrt = 1 << 7
	DeviceSVMFineGrainBuffer     = 1 << 1
)

// Int reads a property that is an integer, a boolean or a set of bits.
func (d Device) Int(property DeviceInfo) (int, error) {
	return number[int](clapi.GetDeviceInfo, uintptr(d), uintptr(property))
}

// Text reads a property that is a string.
func (d Device) Text(property DeviceInfo) (string, error) {
	return text(clapi.GetDeviceInfo, uintptr(d), uintptr(property))
}

// Bytes reads any property as it lies in memory.
func (d Device) Bytes(property DeviceInfo) ([]byte, error) {
	return list[byte](clapi.GetDeviceInfo, uintptr(d), uintptr(property))
}

// Platform is CL_DEVICE_PLATFORM.
func (d Device) Platform() (Platform, error) {
	return number[Platform](clapi.GetDeviceInfo, uintptr(d), 0x1031)
}

// Context is a cl_context.
type Context uintptr

// NewContext makes a context of this device alone.
func (d Device) NewContext() (Context, error) {
	defer clapi.KeepSignals()()
	platform, err := d.Platform()
	if err != nil {
		return 0, err
	}
	f := clapi.NewFrame()
	defer f.Close()
	const contextPlatform = 0x1084
	properties := []uintptr{contextPlatform, uintptr(platform), 0}
	return create[Context](f, clapi.CreateContext, first(f, properties), 1, clapi.Ref(f, &d), 0, 0)
}

// Release drops a reference.
func (c Context) Release() error { return plain(clapi.ReleaseContext, uintptr(c)) }
