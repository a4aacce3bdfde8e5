package gpu

import (
	"errors"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

const (
	// fenceEvery commands, we wait for those before the last such batch.
	fenceEvery  = 128
	fewCommands = 4
	// MaxBacklog bounds the commands in the queue.
	MaxBacklog = 2 * fenceEvery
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
	// fence marks the end of the last full batch, or is nil.
	fence Event
}

// afterEnqueue follows a command that the driver has taken, and that will run. So
// its error is never ErrOutOfMemory, on which callers repeat an operation.
func (d *Device) afterEnqueue() error {
	if err := d.trackCommand(); err != nil {
		return errs.New(errs.ErrDriver, "%s: %w", d.spec.Info.Name, err)
	}
	return nil
}

// flushPromptly sends the commands to the device. A driver may otherwise hold
// them until the next wait, and then submit them as one long job.
func (d *Device) flushPromptly() error {
	if d.spec.FlushGap > 0 {
		if time.Since(d.lastFlush) < d.spec.FlushGap {
			return nil
		}
		d.lastFlush = time.Now()
	}
	return d.driver.Flush()
}

// trackCommand counts and flushes a command, and bounds the queue's depth.
func (d *Device) trackCommand() error {
	d.backlog.commands++
	if d.backlog.commands%fenceEvery != 0 {
		return d.flushPromptly()
	}
	fence, err := d.driver.Marker()
	if err != nil {
		return err
	}
	fence, d.backlog.fence = d.backlog.fence, fence
	if fence == nil {
		return d.driver.Flush()
	}
	// Ctrl-C ends the wait but not the operation, which may be half enqueued.
	if err := d.await(fence); !errors.Is(err, errs.ErrInterrupted) {
		return err
	}
	return nil
}

// Finish waits for all work. Ctrl-C may stop the wait.
func (d *Device) Finish() error {
	err := d.SendBatch()
	switch {
	case err != nil:
	case d.backlog.kernels || d.queueShared.Load() || d.backlog.commands > fewCommands:
		err = d.drain()
	case d.backlog.commands > 0:
		// A few copies end soon, so the wait need not hear Ctrl-C, and the
		// driver's own is about 5 µs quicker than a marker.
		host.Yield()
		err = d.driver.Finish()
	}
	if err != nil {
		return d.driver.Explain(err)
	}
	d.becameIdle()
	return nil
}

// drain waits for the work so far, or for Ctrl-C. Any goroutine may call it.
func (d *Device) drain() error {
	last, err := d.driver.Marker()
	if err != nil {
		return err
	}
	return d.await(last)
}

// finishUninterruptibly is for when a transfer may be using memory that is about
// to be given back.
func (d *Device) finishUninterruptibly() {
	host.Yield()
	if d.driver.Finish() == nil {
		d.becameIdle()
	}
}

func (d *Device) becameIdle() {
	if d.backlog.fence != nil {
		_ = d.backlog.fence.Release()
	}
	d.backlog = backlog{}
	d.bounce.used = 0
}

// await waits for an event or for Ctrl-C, and releases the event.
func (d *Device) await(event Event) error {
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

func (d *Device) spin(event Event) (done bool, err error) {
	limit := spinOnCPU
	if d.spec.Info.GPU {
		limit = spinOnGPU
	}
	err = d.driver.Flush()
	for start := time.Now(); err == nil && !done && time.Since(start) < limit; {
		if !d.spec.Info.GPU {
			yieldCore()
		}
		done, err = event.Done()
	}
	return done, err
}

func waitAndRelease(event Event) (err error) {
	defer errs.Recover(&err)
	err = event.Wait()
	_ = event.Release()
	return err
}
