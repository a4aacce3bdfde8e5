// Package opencl is the OpenCL backend: a gpu.Driver, the search for devices, and
// the user's own kernels.
package opencl

import (
	"errors"
	"math"

	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	cl "ndbridge/opencl"
)

// Device is a context with one in-order queue.
type Device struct {
	*gpu.Device
	driver *driver
	// borrowed says that another Go runtime owns the context and the queue.
	borrowed bool
	// custom holds the user's programs, by their source.
	custom map[string]*program
}

// Open makes a context and a queue.
func (a *Adapter) Open() (*Device, error) {
	host.Yield()
	context, err := a.id.NewContext()
	if err != nil {
		return nil, a.Explain(err)
	}
	queue, err := context.NewQueue(a.id)
	if err != nil {
		_ = context.Release()
		return nil, a.Explain(err)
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
	d.driver.buffersSeen.Store(math.MinInt64)
	d.ShareQueue()
	return d, nil
}

func newDevice(a *Adapter, context cl.Context, queue cl.Queue) *Device {
	d := &driver{Adapter: *a, context: context, queue: queue}
	return &Device{Device: gpu.New(d, &d.spec), driver: d, custom: map[string]*program{}}
}

// Handles lends the cl_context and the cl_command_queue, for Borrow.
func (d *Device) Handles() (context, queue uintptr) {
	d.ShareQueue()
	return uintptr(d.driver.context), uintptr(d.driver.queue)
}

// Close waits for all work, and releases what the device holds.
func (d *Device) Close() {
	d.Device.Close()
	for _, p := range d.custom {
		p.Release()
	}
	if timed := d.driver.stopwatch.queue; timed != 0 {
		_ = timed.Release()
	}
	if !d.borrowed {
		_ = d.driver.queue.Release()
		_ = d.driver.context.Release()
	}
}

// Explain gives a driver's error its kind and the device's name. It passes nil
// and errors of our own through.
func (a *Adapter) Explain(err error) error {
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
	return errs.New(kind, "%s: %w", a.spec.Info.Name, err)
}
