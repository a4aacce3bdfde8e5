package opencl

import (
	"unsafe"

	"ndbridge/internal/backend/opencl/clapi"
)

// Buffer is a cl_mem.
type Buffer uintptr

// MemFlags is a cl_mem_flags or a cl_svm_mem_flags.
type MemFlags uint64

// Ways to allocate.
const (
	MemReadWrite          MemFlags = 1 << 0
	MemUseHostPtr         MemFlags = 1 << 3
	MemAllocHostPtr       MemFlags = 1 << 4
	MemSVMFineGrainBuffer MemFlags = 1 << 10
)

// NewBuffer makes a buffer. host is nil, or memory from outside the Go heap.
func (c Context) NewBuffer(flags MemFlags, bytes int, host unsafe.Pointer) (Buffer, error) {
	f := clapi.NewFrame()
	defer f.Close()
	return create[Buffer](f, clapi.CreateBuffer, uintptr(c), uintptr(flags), uintptr(bytes), uintptr(host))
}

// Flags is CL_MEM_FLAGS.
func (b Buffer) Flags() (MemFlags, error) {
	flags, err := number[int](clapi.GetMemObjectInfo, uintptr(b), 0x1101)
	return MemFlags(flags), err
}

// Size is CL_MEM_SIZE.
func (b Buffer) Size() (int, error) { return number[int](clapi.GetMemObjectInfo, uintptr(b), 0x1102) }

// Context is CL_MEM_CONTEXT.
func (b Buffer) Context() (Context, error) {
	return number[Context](clapi.GetMemObjectInfo, uintptr(b), 0x1106)
}

// Release drops a reference. The buffer outlives the commands that use it.
func (b Buffer) Release() error { return plain(clapi.ReleaseMemObject, uintptr(b)) }

// AllocSVM allocates shared virtual memory, aligned for every OpenCL type.
func (c Context) AllocSVM(flags MemFlags, bytes int) (unsafe.Pointer, error) {
	f := clapi.NewFrame()
	defer f.Close()
	address, err := create[uintptr](f, clapi.SVMAlloc, uintptr(c), uintptr(flags), uintptr(bytes), 0)
	return clapi.Pointer(address), err
}

// FreeSVM frees shared virtual memory now. [Queue.FreeSVM] does it in turn.
func (c Context) FreeSVM(memory unsafe.Pointer) {
	_ = plain(clapi.SVMFree, uintptr(c), uintptr(memory)) // it reports nothing
}
