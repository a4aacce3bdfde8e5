package opencl

import (
	"errors"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	cl "ndbridge/opencl"
)

const (
	// fenceEvery commands, we wait for those before the last such batch.
	fenceEvery  = 128
	fewCommands = 4
	// NVIDIA's driver starts a command without being asked, so there a flush only
	// adds to the cost of a small launch, and a stream of them shares one.
	nvidiaFlushGap = time.Millisecond
	// pollEvery is how often a long wait listens for Ctrl-C.
	pollEvery = 10 * time.Millisecond
	// A wait spins for this long before it sleeps, since waking costs tens of
	// microseconds. On a CPU device, spinning takes a core from the work.
	spinOnGPU = 5 * time.Millisecond
	spinOnCPU = 50 * time.Microsecond
)

// backlog is what we know of the work in the queue.
type backlog struct {
	// commands counts those enqueued since the queue was last seen idle.
	commands int
	// kernels says that a kernel is among them, which may run for any time.
	kernels bool
	// fence marks the end of the last full batch, or is zero.
	fence cl.Event
}

// flushPromptly sends the commands to the device. A driver may otherwise hold
// them until the next wait, and then submit them as one long job.
func (d *Device) flushPromptly() error {
	if d.adapter.info.Platform == nvidia {
		if time.Since(d.lastFlush) < nvidiaFlushGap {
			return nil
		}
		d.lastFlush = time.Now()
	}
	return d.queue.Flush()
}

// enqueued counts and flushes a command, and bounds the queue's depth.
func (d *Device) enqueued() error {
	d.backlog.commands++
	if d.backlog.commands%fenceEvery != 0 {
		return d.flushPromptly()
	}
	fence, err := d.queue.Marker()
	if err != nil {
		return err
	}
	fence, d.backlog.fence = d.backlog.fence, fence
	if fence == 0 {
		return d.queue.Flush()
	}
	// Ctrl-C ends the wait but not the operation, which may be half enqueued.
	if err := d.await(fence); !errors.Is(err, errs.ErrInterrupted) {
		return err
	}
	return nil
}

// Finish waits for all work. Ctrl-C may stop the wait.
func (d *Device) Finish() error {
	var err error
	switch {
	case d.backlog.kernels || d.borrowed || d.lent.Load() || d.backlog.commands > fewCommands:
		err = d.drain()
	case d.backlog.commands > 0:
		// A few copies end soon, so the wait need not hear Ctrl-C, and the
		// driver's own is about 5 µs quicker than a marker.
		host.Yield()
		err = d.queue.Finish()
	}
	if err != nil {
		return d.adapter.failure(err)
	}
	d.becameIdle()
	return nil
}

// drain waits for the work so far, or for Ctrl-C. Any goroutine may call it.
func (d *Device) drain() error {
	last, err := d.queue.Marker()
	if err != nil {
		return err
	}
	return d.await(last)
}

// settle waits for all work, whatever happens: it is for when a transfer may be
// using memory that is about to be given back.
func (d *Device) settle() {
	host.Yield()
	if d.queue.Finish() == nil {
		d.becameIdle()
	}
}

func (d *Device) becameIdle() {
	if d.backlog.fence != 0 {
		_ = d.backlog.fence.Release()
	}
	d.backlog = backlog{}
	d.mailbox.used = 0
}

// await waits for an event or for Ctrl-C, and releases the event.
func (d *Device) await(event cl.Event) error {
	host.Yield()
	if done, err := d.spin(event); done || err != nil {
		_ = event.Release()
		return err
	}
	// No driver's wait can be interrupted, so leave it to a goroutine.
	result := make(chan error, 1)
	go func() { result <- waitAndRelease(event) }()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		if err := host.Poll(); err != nil {
			return err
		}
		select {
		case err := <-result:
			return err
		case <-ticker.C:
		}
	}
}

func (d *Device) spin(event cl.Event) (done bool, err error) {
	limit := spinOnCPU
	if d.adapter.info.GPU {
		limit = spinOnGPU
	}
	err = d.queue.Flush()
	for start := time.Now(); err == nil && !done && time.Since(start) < limit; {
		if !d.adapter.info.GPU {
			yieldCore()
		}
		done, err = event.Done()
	}
	return done, err
}

func waitAndRelease(event cl.Event) (err error) {
	defer errs.Recover(&err)
	err = event.Wait()
	_ = event.Release()
	return err
}
