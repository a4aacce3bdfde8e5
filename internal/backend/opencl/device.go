// Package opencl is the OpenCL backend: it finds devices, and owns their
// memory, transfers, compiler and queue. Packages codegen and algorithms write the
// kernels, and reach the device as a codegen.Target.
package opencl

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
	cl "ndbridge/opencl"
)

// Device is a context with one in-order queue. As backend.Backend says, it takes
// one call at a time, except for Alloc and Free.
type Device struct {
	// Algorithms supplies Scan, Sort, Search, Scatter and MatMul.
	*algorithms.Algorithms

	adapter Adapter
	context cl.Context
	queue   cl.Queue
	// borrowed says that another Go runtime owns the context and the queue.
	borrowed bool
	// lent says that another Go runtime may enqueue work that we do not see.
	lent atomic.Bool

	// plainOnHost holds the handles of Plain blocks whose flags say Pinned.
	plainOnHost sync.Map

	backlog   backlog
	lastFlush time.Time
	mapped    mappedBlocks
	mailbox   mailbox
	ring      backend.Memory
	modules   map[moduleKey]*module
}

var (
	_ backend.Backend = (*Device)(nil)
	_ codegen.Target  = (*Device)(nil)
)

// Open makes a context and a queue.
func (a *Adapter) Open() (*Device, error) {
	host.Yield()
	context, err := a.id.NewContext()
	if err != nil {
		return nil, a.failure(err)
	}
	queue, err := context.NewQueue(a.id)
	if err != nil {
		_ = context.Release()
		return nil, a.failure(err)
	}
	return newDevice(a, context, queue), nil
}

// Borrow builds a device over the Handles of one in another Go runtime of this
// process. Every call but Free takes the other device's blocks.
func Borrow(context, queue uintptr) (*Device, error) {
	id, err := cl.Queue(queue).Device()
	var adapter *Adapter
	if err == nil {
		adapter, err = describe(id)
	}
	if err != nil {
		return nil, errs.New(errs.ErrDriver, "cannot borrow an OpenCL queue: %w", err)
	}
	d := newDevice(adapter, cl.Context(context), cl.Queue(queue))
	d.borrowed = true
	return d, nil
}

func newDevice(a *Adapter, context cl.Context, queue cl.Queue) *Device {
	d := &Device{adapter: *a, context: context, queue: queue, modules: map[moduleKey]*module{}}
	d.Algorithms = algorithms.New(d)
	return d
}

// Handles lends the cl_context and the cl_command_queue, for Borrow.
func (d *Device) Handles() (context, queue uintptr) {
	d.lent.Store(true)
	return uintptr(d.context), uintptr(d.queue)
}

// Info describes the device.
func (d *Device) Info() backend.Info { return d.adapter.info }

// Limits are the facts that shape the device's kernels.
func (d *Device) Limits() codegen.Limits { return d.adapter.limits }

// Prepare returns the kernel of a program.
func (d *Device) Prepare(p *kernel.Program) (backend.Kernel, error) { return codegen.Prepare(d, p) }

// Close waits for all work, and releases what the device holds. Free its blocks
// first, and use neither it nor its kernels again.
func (d *Device) Close() {
	d.settle()
	d.Free(d.mailbox.block)
	d.Free(d.ring)
	for _, m := range d.modules {
		m.release()
	}
	d.settle()
	if !d.borrowed {
		_ = d.queue.Release()
		_ = d.context.Release()
	}
}

// accepted follows a command that the driver has taken, and that will run. So
// its error is never ErrOutOfMemory, on which callers repeat an operation.
func (d *Device) accepted() error {
	if err := d.enqueued(); err != nil {
		return errs.New(errs.ErrDriver, "%s: %w", d.adapter.info.Name, err)
	}
	return nil
}

// failure gives a driver's error its kind and the device's name. It passes nil
// and errors of our own through.
func (a *Adapter) failure(err error) error {
	if _, fromDriver := errors.AsType[*cl.Error](err); !fromDriver {
		return err
	}
	if errors.Is(err, errs.ErrDriver) || errors.Is(err, errs.ErrOutOfMemory) {
		return err
	}
	kind := errs.ErrDriver
	if errors.Is(err, cl.ErrMemObjectAllocationFailure) || errors.Is(err, cl.ErrOutOfHostMemory) {
		kind = errs.ErrOutOfMemory
	}
	return errs.New(kind, "%s: %w", a.info.Name, err)
}
