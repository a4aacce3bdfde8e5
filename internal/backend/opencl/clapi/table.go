// Package clapi is the one seam between Go and the OpenCL library. Every call
// passes through Frame.Call, where a test can watch it or make it fail.
package clapi

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

// Func names an OpenCL function.
type Func uint8

// The functions in use.
const (
	GetPlatformIDs Func = iota
	GetPlatformInfo
	GetDeviceIDs
	GetDeviceInfo
	CreateContext
	ReleaseContext
	CreateCommandQueue
	GetCommandQueueInfo
	ReleaseCommandQueue
	Flush
	Finish
	CreateBuffer
	GetMemObjectInfo
	ReleaseMemObject
	SVMAlloc
	SVMFree
	EnqueueSVMFree
	EnqueueMigrateMemObjects
	EnqueueReadBuffer
	EnqueueWriteBuffer
	EnqueueCopyBuffer
	EnqueueMapBuffer
	EnqueueUnmapMemObject
	EnqueueNDRangeKernel
	EnqueueMarkerWithWaitList
	GetEventInfo
	GetEventProfilingInfo
	WaitForEvents
	ReleaseEvent
	CreateProgramWithSource
	CreateProgramWithBinary
	BuildProgram
	GetProgramInfo
	GetProgramBuildInfo
	ReleaseProgram
	CreateKernel
	GetKernelInfo
	GetKernelArgInfo
	GetKernelWorkGroupInfo
	SetKernelArg
	ReleaseKernel
	// FuncCount bounds a table indexed by Func.
	FuncCount
)

// convention is how a function reports failure.
type convention uint8

const (
	returnsStatus convention = iota
	storesStatus             // through a last argument, and returns an object
	returnsMemory            // or NULL
	neverFails
)

var table = [FuncCount]struct {
	name       string
	convention convention
}{
	GetPlatformIDs:            {"clGetPlatformIDs", returnsStatus},
	GetPlatformInfo:           {"clGetPlatformInfo", returnsStatus},
	GetDeviceIDs:              {"clGetDeviceIDs", returnsStatus},
	GetDeviceInfo:             {"clGetDeviceInfo", returnsStatus},
	CreateContext:             {"clCreateContext", storesStatus},
	ReleaseContext:            {"clReleaseContext", returnsStatus},
	CreateCommandQueue:        {"clCreateCommandQueue", storesStatus},
	GetCommandQueueInfo:       {"clGetCommandQueueInfo", returnsStatus},
	ReleaseCommandQueue:       {"clReleaseCommandQueue", returnsStatus},
	Flush:                     {"clFlush", returnsStatus},
	Finish:                    {"clFinish", returnsStatus},
	CreateBuffer:              {"clCreateBuffer", storesStatus},
	GetMemObjectInfo:          {"clGetMemObjectInfo", returnsStatus},
	ReleaseMemObject:          {"clReleaseMemObject", returnsStatus},
	SVMAlloc:                  {"clSVMAlloc", returnsMemory},
	SVMFree:                   {"clSVMFree", neverFails},
	EnqueueSVMFree:            {"clEnqueueSVMFree", returnsStatus},
	EnqueueMigrateMemObjects:  {"clEnqueueMigrateMemObjects", returnsStatus},
	EnqueueReadBuffer:         {"clEnqueueReadBuffer", returnsStatus},
	EnqueueWriteBuffer:        {"clEnqueueWriteBuffer", returnsStatus},
	EnqueueCopyBuffer:         {"clEnqueueCopyBuffer", returnsStatus},
	EnqueueMapBuffer:          {"clEnqueueMapBuffer", storesStatus},
	EnqueueUnmapMemObject:     {"clEnqueueUnmapMemObject", returnsStatus},
	EnqueueNDRangeKernel:      {"clEnqueueNDRangeKernel", returnsStatus},
	EnqueueMarkerWithWaitList: {"clEnqueueMarkerWithWaitList", returnsStatus},
	GetEventInfo:              {"clGetEventInfo", returnsStatus},
	GetEventProfilingInfo:     {"clGetEventProfilingInfo", returnsStatus},
	WaitForEvents:             {"clWaitForEvents", returnsStatus},
	ReleaseEvent:              {"clReleaseEvent", returnsStatus},
	CreateProgramWithSource:   {"clCreateProgramWithSource", storesStatus},
	CreateProgramWithBinary:   {"clCreateProgramWithBinary", storesStatus},
	BuildProgram:              {"clBuildProgram", returnsStatus},
	GetProgramInfo:            {"clGetProgramInfo", returnsStatus},
	GetProgramBuildInfo:       {"clGetProgramBuildInfo", returnsStatus},
	ReleaseProgram:            {"clReleaseProgram", returnsStatus},
	CreateKernel:              {"clCreateKernel", storesStatus},
	GetKernelInfo:             {"clGetKernelInfo", returnsStatus},
	GetKernelArgInfo:          {"clGetKernelArgInfo", returnsStatus},
	GetKernelWorkGroupInfo:    {"clGetKernelWorkGroupInfo", returnsStatus},
	SetKernelArg:              {"clSetKernelArg", returnsStatus},
	ReleaseKernel:             {"clReleaseKernel", returnsStatus},
}

// String is the function's name in C.
func (fn Func) String() string { return table[fn].name }

// addresses holds zero for a function that the loader lacks, as one for OpenCL
// 1.2 lacks those of shared virtual memory.
var addresses = sync.OnceValues(func() (*[FuncCount]uintptr, error) {
	if runtime.GOOS == "darwin" {
		return resolve("/System/Library/Frameworks/OpenCL.framework/OpenCL")
	}
	return resolve("libOpenCL.so.1", "libOpenCL.so")
})

// Load opens the ICD loader, once.
func Load() error {
	_, err := addresses()
	return err
}

// resolve looks the functions up in the first of the libraries that opens.
func resolve(libraries ...string) (*[FuncCount]uintptr, error) {
	var found [FuncCount]uintptr
	var failure error
	for _, name := range libraries {
		library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			for fn := range FuncCount {
				found[fn], _ = purego.Dlsym(library, fn.String())
			}
			return &found, nil
		}
		if failure == nil {
			failure = fmt.Errorf("cannot open the OpenCL loader: %w", err)
		}
	}
	return &found, failure
}
