package opencl

import (
	"errors"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/host"
	cl "ndbridge/opencl"
)

const (
	queueProfilingEnable  = 1 << 1
	profilingCommandStart = 0x1282
	profilingCommandEnd   = 0x1283
)

// stopwatch launches kernels in a second queue, one that keeps times, so that
// the usual queue does not pay for them.
type stopwatch struct {
	queue   cl.Queue
	running bool
	total   time.Duration
}

var _ backend.KernelTimer = (*Device)(nil)

// StartTimer does nothing if the driver has no such queue to offer.
func (d *Device) StartTimer() {
	watch := &d.driver.stopwatch
	if watch.queue == 0 {
		watch.queue = d.driver.newTimedQueue()
	}
	watch.running, watch.total = watch.queue != 0, 0
}

// StopTimer returns launches to the usual queue.
func (d *Device) StopTimer() time.Duration {
	d.driver.stopwatch.running = false
	return d.driver.stopwatch.total
}

func (d *driver) newTimedQueue() cl.Queue {
	defer clapi.KeepSignals()()
	f := clapi.NewFrame()
	defer f.Close()
	queue, _ := f.Call(clapi.CreateCommandQueue, uintptr(d.context), uintptr(d.id), queueProfilingEnable)
	return cl.Queue(queue)
}

// launchTimed keeps the order of the two queues by waiting for each.
func (d *driver) launchTimed(kernel cl.Kernel, global, local []int) error {
	host.Yield()
	if err := d.Finish(); err != nil {
		return err
	}
	f := clapi.NewFrame()
	defer f.Close()
	groups := uintptr(0)
	if len(local) > 0 {
		groups = clapi.Ref(f, &local[0])
	}
	_, status := f.Call(clapi.EnqueueNDRangeKernel, uintptr(d.stopwatch.queue), uintptr(kernel), uintptr(len(global)), 0,
		clapi.Ref(f, &global[0]), groups, 0, 0, clapi.Ref(f, &f.Event))
	if status != 0 {
		return &cl.Error{Func: clapi.EnqueueNDRangeKernel.String(), Status: cl.Status(status)}
	}
	done := cl.Event(f.Event)
	err := errors.Join(d.stopwatch.queue.Flush(), done.Wait())
	if start, end := timestamp(done, profilingCommandStart), timestamp(done, profilingCommandEnd); 0 < start && start < end {
		d.stopwatch.total += end - start
	}
	return errors.Join(err, done.Release())
}

// timestamp gives zero if the driver does not know.
func timestamp(event cl.Event, which uintptr) (at time.Duration) {
	f := clapi.NewFrame()
	defer f.Close()
	f.Call(clapi.GetEventProfilingInfo, uintptr(event), which, 8, clapi.Ref(f, &at), 0)
	return at
}
