package cuapi

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var driver Library

// The driver's functions in use, under the versions of their names that cuda.h picks.
var (
	initialize       = driver.Func("cuInit")
	driverGetVersion = driver.Func("cuDriverGetVersion")
	getErrorString   = driver.Func("cuGetErrorString")
	ctxPushCurrent   = driver.Func("cuCtxPushCurrent_v2")
	ctxPopCurrent    = driver.Func("cuCtxPopCurrent_v2")

	DeviceGetCount         = driver.Func("cuDeviceGetCount")
	DeviceGet              = driver.Func("cuDeviceGet")
	DeviceGetName          = driver.Func("cuDeviceGetName")
	DeviceGetUUID          = driver.Func("cuDeviceGetUuid_v2")
	DeviceGetAttribute     = driver.Func("cuDeviceGetAttribute")
	DeviceTotalMem         = driver.Func("cuDeviceTotalMem_v2")
	DevicePrimaryCtxRetain = driver.Func("cuDevicePrimaryCtxRetain")
	CtxSynchronize         = driver.Func("cuCtxSynchronize")
	CtxRecordEvent         = driver.Func("cuCtxRecordEvent") // not in early drivers of CUDA 12
	MemAlloc               = driver.Func("cuMemAlloc_v2")
	MemFree                = driver.Func("cuMemFree_v2")
	MemHostAlloc           = driver.Func("cuMemHostAlloc")
	MemFreeHost            = driver.Func("cuMemFreeHost")
	MemcpyAsync            = driver.Func("cuMemcpyAsync")
	PointerGetAttributes   = driver.Func("cuPointerGetAttributes")
	StreamQuery            = driver.Func("cuStreamQuery")
	StreamSynchronize      = driver.Func("cuStreamSynchronize")
	StreamWaitEvent        = driver.Func("cuStreamWaitEvent")
	EventCreate            = driver.Func("cuEventCreate")
	EventRecord            = driver.Func("cuEventRecord")
	EventQuery             = driver.Func("cuEventQuery")
	EventSynchronize       = driver.Func("cuEventSynchronize")
	EventDestroy           = driver.Func("cuEventDestroy_v2")
	ModuleLoadData         = driver.Func("cuModuleLoadData")
	ModuleUnload           = driver.Func("cuModuleUnload")
	ModuleGetFunction      = driver.Func("cuModuleGetFunction")
	FuncGetAttribute       = driver.Func("cuFuncGetAttribute")
	LaunchKernel           = driver.Func("cuLaunchKernel")
)

// The driver's statuses that are told apart.
const (
	OutOfMemory          = 2
	notInitialized       = 3
	noDevice             = 100
	NotFound             = 500
	NotReady             = 600
	LaunchOutOfResources = 701
)

// Is reports whether err is a status of the driver's.
func Is(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Func.library == &driver && failure.Status == status
}

// OldestMajor is the oldest major version of CUDA that works.
const OldestMajor = 12

// Version is a version of CUDA, as 1000 times its major and 10 times its minor.
type Version int32

// Major is the first number.
func (v Version) Major() int { return int(v) / 1000 }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// Start starts the driver, once, and returns the newest CUDA that it supports.
var Start = sync.OnceValues(func() (version Version, err error) {
	driver.Describe = func(status int) string {
		var text *byte
		if getErrorString.Exists() && status >= 0 {
			_ = getErrorString.Call(uintptr(status), uintptr(unsafe.Pointer(&text)))
		}
		return unix.BytePtrToString(text)
	}
	if err := driver.Open("libcuda.so.1"); err != nil {
		return 0, fmt.Errorf("NVIDIA's driver is not installed (%w)", err)
	}
	if err := driverGetVersion.Call(uintptr(unsafe.Pointer(&version))); err != nil {
		return 0, err
	}
	if version.Major() < OldestMajor {
		return 0, fmt.Errorf("NVIDIA's driver is for CUDA %s: update it to one for CUDA %d or later", version, OldestMajor)
	}
	switch err = initialize.Call(0); {
	case Is(err, noDevice):
		err = fmt.Errorf("NVIDIA's driver sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES (%w)", err)
	case Is(err, notInitialized):
		err = fmt.Errorf("CUDA does not start, as in a process forked after it started (%w)", err)
	}
	return version, err
})

// Context is a CUcontext.
type Context uintptr

// Do runs calls in the context, and leaves the thread's own as it found it.
func (c Context) Do(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := ctxPushCurrent.Call(uintptr(c)); err != nil {
		return err
	}
	defer func() { _ = ctxPopCurrent.Call(0) }() // it fails only if the push did
	return calls()
}

// Call is Do for one call, under the rule of Func.Call.
//
//go:uintptrescapes
func (c Context) Call(f *Func, args ...uintptr) error {
	return c.Do(func() error { return f.Call(args...) })
}
