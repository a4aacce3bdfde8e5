// Package clgen writes OpenCL C for kernel programs, and plans their launches.
// It reaches a device only through Target.
package clgen

import "ndbridge/internal/device"

// Limits are the facts about a device that shape its kernels.
type Limits struct {
	GPU          bool
	ComputeUnits int
	MaxGroup     int // work-items in a group
	LocalBytes   int
	ArgBytes     int // of all of a kernel's arguments
}

// Target is a device's compiler and in-order queue.
type Target interface {
	Limits() Limits
	// Load builds OpenCL C 1.2, or finds it in a cache, without fast math and
	// with correctly rounded divide and square root where the device has them.
	// It hashes the source, so keep the Module.
	Load(source string) (Module, error)
	Upload(dst device.Memory, at int, src []byte) error
	Copy(dst device.Memory, dstAt int, src device.Memory, srcAt, bytes int) error
}

// Module is built source.
type Module interface {
	Entry(name string) (Entry, error)
}

// Entry is one kernel function.
type Entry interface {
	// MaxGroup is the largest work-group that this function can run in.
	MaxGroup() int
	// Enqueue launches it over one to three dimensions, and counts the launch.
	// Each argument is its bytes: those of Memory.Handle for a buffer.
	Enqueue(global, local []int, args ...[]byte) error
}
