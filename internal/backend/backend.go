// Package backend is the contract between arrays and the hardware: the backend
// interface, the memory pool, and the process's counters.
package backend

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// Backend is what every device offers: memory, transfers and programs. Anything
// more is an ability, which [As] finds.
//
// A backend runs work in the order of the calls. A call may return before its
// work is done, unless it says otherwise; it never keeps a slice or a pointer
// that it was given. Sizes are at least one.
//
// The caller makes one call at a time, except that Alloc and Free may come from
// any goroutine at any time. A backend calls host.Yield before it blocks or
// starts long work, and counts KernelsLaunched and KernelsCompiled.
type Backend interface {
	Allocator
	Info() Info

	// Upload copies src to byte offset at. The caller may change src as soon as
	// it returns. Ctrl-C may stop it.
	Upload(dst Memory, at int, src []byte) error
	// Download fills dst from byte offset at, and waits. Ctrl-C may stop it.
	Download(dst []byte, src Memory, at int) error
	// Copy moves bytes between ranges that do not overlap.
	Copy(dst Memory, dstAt int, src Memory, srcAt, bytes int) error

	// Prepare returns the kernel of a program, which it may keep. It is cheap:
	// any compiling waits for a launch.
	Prepare(*kernel.Program) (Kernel, error)

	// Finish waits for all work. Ctrl-C may stop the wait.
	Finish() error
}

// Scratch is embedded in each request that may need temporary device memory.
type Scratch struct {
	// Pool lends the memory. A block may be freed once its work is enqueued.
	Pool Allocator
}

// Kernel is a prepared program.
type Kernel interface {
	Run(*Launch) error
}

// Operand is strided memory. Offset and Strides count elements; strides may be
// zero or negative.
type Operand struct {
	Memory  Memory
	Offset  int
	Strides []int
}

// Launch gives a program its index space and its arguments.
type Launch struct {
	Scratch
	// Shape has at least one axis. The caller has merged the axes that it
	// could, and put the output's fastest last.
	Shape []int
	// Reduced counts the trailing axes that a reduction combines. With a
	// reduction, there is at least one such axis and at least one other.
	Reduced int
	// Out has a stride for each axis that the program's own Reduction leaves. It
	// overlaps an input only if that is a Load of the very same elements, in the
	// same type, and the program has no Store. Other outputs overlap nothing.
	Out    Operand
	Inputs []Operand    // by slot, each with a stride for every axis
	Consts []dtype.Bits // by slot
	// Interruptible lets Ctrl-C stop the launch, with Out half written.
	Interruptible bool
	// MayWait lets a Batcher hold the launch back.
	MayWait bool
}
