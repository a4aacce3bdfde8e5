// Package codegen writes OpenCL C for kernel programs, and plans their launches.
// It reaches a device only through Target.
package codegen

import (
	"errors"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
)

// Limits are the facts about a device that shape its kernels.
type Limits struct {
	GPU          bool
	ComputeUnits int
	MaxGroup     int // work-items in a group
	LocalBytes   int
	ArgBytes     int // of all of a kernel's arguments
	// LaunchSteps bounds one launch's work for each compute unit, or is zero.
	LaunchSteps int
	// Hopper marks that generation of NVIDIA's GPUs, for which some kernels have a
	// form with inline PTX.
	Hopper bool
	// Bundles says that the compiler is known to get cl/batch.cl right.
	Bundles bool
}

// HopperGeneration is the major part of that GPU's compute capability.
const HopperGeneration = 9

// Work is counted in steps, each about as costly as a multiply-add.
const (
	// MemorySteps is the cost of reading or writing an element.
	MemorySteps = 16
	// WatchdogSteps is the LaunchSteps of a GPU, which may drive a display. A unit
	// that does only 10⁹ steps a second then ends a launch in about half a second.
	WatchdogSteps = 1 << 29
)

// GroupsPerLaunch is how many of some groups, of so many steps each, one launch
// may take. It keeps every compute unit equally busy.
func (l Limits) GroupsPerLaunch(groups, steps int) int {
	if l.LaunchSteps == 0 {
		return groups
	}
	const resident = 2 // groups that a unit needs at once, to hide their waits
	return resident * max(l.ComputeUnits, 1) * max(l.LaunchSteps/resident/steps, 1)
}

// ErrResources marks a kernel that a driver has refused to load or to launch,
// for needing too much of the device. Nothing has run.
var ErrResources = errors.New("the kernel needs too much of the device")

// NeedsPlainer reports whether a plainer kernel may work where one gave err.
func NeedsPlainer(err error) bool {
	return errors.Is(err, errs.ErrBuild) || errors.Is(err, ErrResources)
}

// Target is a device's compiler and in-order queue.
type Target interface {
	Limits() Limits
	// Load builds OpenCL C 1.2, or finds it in a cache, without fast math and
	// with correctly rounded divide and square root where the device has them.
	// It hashes the source, so keep the Module.
	Load(source string) (Module, error)
	Upload(dst backend.Memory, at int, src []byte) error
	// Download waits for the queue.
	Download(dst []byte, src backend.Memory, at int) error
}

// Module is built source.
type Module interface {
	Entry(name string) (Entry, error)
}

// Entry is one kernel function.
type Entry interface {
	// MaxGroup is the largest work-group that this function can run in.
	MaxGroup() int
	// Enqueue launches it over one to three dimensions.
	// Each argument is its bytes: those of Memory.Handle for a buffer.
	Enqueue(global, local []int, args ...[]byte) error
}
