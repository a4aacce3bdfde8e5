package backend

import "unsafe"

// Kind says where memory lives, after SYCL's unified shared memory.
type Kind uint8

// The kinds of memory. On the cpu device all are ordinary memory.
const (
	// Plain is a plain device buffer.
	Plain Kind = iota
	// Shared is fine-grained SVM where the device has it, and Pinned otherwise.
	Shared
	// Pinned is pinned host memory that kernels may use.
	Pinned
	// Mapped is pinned host memory that stays mapped, so that the host may use
	// it and kernels may not. Uploads from it and downloads to it go by DMA.
	Mapped
)

// Memory is one block of a device's memory. It is plain data, so that it can
// pass to another Go runtime in the process.
type Memory struct {
	// Handle is the driver's name for the block, such as a cl_mem, and zero on the
	// cpu device.
	Handle uintptr
	// Host is where the host may read and write the block while the queue is
	// idle, or nil if it may not.
	Host  unsafe.Pointer
	Bytes int
	Kind  Kind
}

// HostBytes views a block that has a Host address.
func (m Memory) HostBytes() []byte { return unsafe.Slice((*byte)(m.Host), m.Bytes) }

// Allocator hands out blocks of at least one byte.
type Allocator interface {
	// Alloc returns a block of at least the given size, aligned to 64 bytes,
	// with any contents. If memory is short it fails with ErrOutOfMemory now,
	// not on first use.
	Alloc(bytes int, kind Kind) (Memory, error)
	// Free takes back a block as Alloc returned it. Work that is already
	// enqueued on it is not disturbed.
	Free(Memory)
}
