// Package gpu makes a whole backend of a Driver. It holds what any device behind
// a queue needs: waits that hear Ctrl-C, staged transfers and the kernel cache.
//
// Package codegen writes the fused kernels, algorithms the sort, scan and matmul,
// and clmath the functions that they call.
package gpu

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
)

// Device is a backend.Backend and a codegen.Target. A backend that embeds it may
// replace any of its abilities, as with a vendor's matrix product.
type Device struct {
	*algorithms.Algorithms

	driver Driver
	spec   *Spec
	// queueShared says that other code may enqueue work that we do not see.
	queueShared atomic.Bool

	batching  batching
	backlog   backlog
	lastFlush time.Time
	bounce    bounceBuffer
	ring      backend.Memory
	modules   map[string]module
}

// New returns the backend of a driver.
func New(driver Driver, spec *Spec) *Device {
	d := &Device{driver: driver, spec: spec, modules: map[string]module{}}
	d.batching.device, d.batching.courier.batches = d, codegen.NewBatches(courierBatches, &d.batching, spec.Limits)
	d.batching.courier.allowed = spec.Courier && runtime.GOMAXPROCS(0) >= courierCores
	d.Algorithms = algorithms.New(d)
	return d
}

// Info describes the device.
func (d *Device) Info() backend.Info { return d.spec.Info }

// Limits are the facts that shape the device's kernels.
func (d *Device) Limits() codegen.Limits { return d.spec.Limits }

// ShareQueue makes every wait cover work that other code puts in the queue.
func (d *Device) ShareQueue() { d.queueShared.Store(true) }

// Alloc returns a block whose memory the driver has committed. Ctrl-C may stop
// it only if the kind is Mapped or memory is short.
func (d *Device) Alloc(bytes int, kind backend.Kind) (m backend.Memory, err error) {
	if err := d.spec.Info.CheckSize(bytes); err != nil {
		return m, err
	}
	host.Yield()
	// Mapping would wait for the queue too, but deaf to Ctrl-C.
	if kind == backend.Mapped {
		err = d.drain()
	}
	if err == nil {
		m, err = d.driver.Alloc(bytes, kind)
	}
	// Freed blocks keep their memory until the work enqueued on them is done.
	if errors.Is(err, errs.ErrOutOfMemory) {
		if err = d.drain(); err == nil {
			m, err = d.driver.Alloc(bytes, kind)
		}
	}
	return m, d.driver.Explain(err)
}

// Free releases a block once the work enqueued on it is done.
func (d *Device) Free(m backend.Memory) {
	host.Yield()
	d.batching.free(m)
}

// Prepare returns the kernel of a program.
func (d *Device) Prepare(p *kernel.Program) (backend.Kernel, error) { return codegen.Prepare(d, p) }

// Launched follows each kernel that is put in the queue.
func (d *Device) Launched() error {
	backend.KernelsLaunched.Add(1)
	d.backlog.kernels = true
	return d.afterEnqueue()
}

// Close waits for all work, and releases what the device holds. Free its blocks
// first, and use neither it nor its kernels again.
func (d *Device) Close() {
	_ = d.SendBatch()
	d.finishUninterruptibly()
	for _, block := range []backend.Memory{d.bounce.block, d.ring} {
		if block.Host != nil {
			d.Free(block)
		}
	}
	for _, m := range d.modules {
		m.Release()
	}
	d.finishUninterruptibly()
}
