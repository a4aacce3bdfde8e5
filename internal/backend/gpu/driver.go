package gpu

import (
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
)

// Spec is what a driver says of its device.
type Spec struct {
	Info   backend.Info
	Limits codegen.Limits
	// CompilerKey is all, besides the source, that a built binary depends on.
	CompilerKey []string
	// FlushGap is the least time between two flushes, for a driver that starts
	// commands unasked. Zero flushes every command.
	FlushGap time.Duration
	// Courier lets another thread enqueue a loop's launches. It is for a driver that
	// starts commands unasked.
	Courier bool
}

// Driver is a vendor's memory, compiler and one in-order queue. A command
// returns once it is enqueued, unless it says otherwise. Any goroutine may call,
// and several at once.
type Driver interface {
	// The queue has been drained before a block of kind Mapped is asked for.
	backend.Allocator
	// IsPinned reports whether the bus can reach host memory where it lies.
	IsPinned(data []byte) bool

	// Move does a transfer, and returns once the host's memory is free for reuse.
	Move(Transfer) error
	// Start begins a transfer of pinned memory, and gives its event if tracked.
	Start(t Transfer, tracked bool) (Event, error)
	Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error

	// Marker returns an event that completes with the commands before it.
	Marker() (Event, error)
	Flush() error
	// Finish waits for every command.
	Finish() error

	// Compile builds source as codegen.Target.Load promises, or fails with ErrBuild.
	Compile(source string) (Program, error)
	// Reload builds what Program.Binary gave.
	Reload(binary []byte) (Program, error)

	// Explain gives an error of the driver's a kind from package errs. It passes
	// nil and all others through.
	Explain(error) error
}

// Mapper is a driver that can show the host a block of unified memory, with no copy.
type Mapper interface {
	// WithMapped waits for the queue, and lends the block's side of a transfer.
	WithMapped(t Transfer, use func(view []byte) error) error
}

// Transfer is a move between a range of a block and host memory.
type Transfer struct {
	Block  backend.Memory
	At     int
	Host   []byte
	Upload bool
}

// Event marks the end of a command.
type Event interface {
	Done() (bool, error)
	Wait() error
	Release() error
}

// Program is built source. Its entries only enqueue: the Device counts them.
type Program interface {
	codegen.Module
	Binary() ([]byte, error)
	Release()
}
