package gpu

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

const (
	courierBatches = 16
	// The courier starts after courierStreak commands that each came within courierIdle
	// of the last, and spins until none has come for that long.
	courierStreak = 12
	courierIdle   = 200 * time.Microsecond
	// courierCores leaves some for the driver and the program's other threads.
	courierCores = 4
)

// courier is a goroutine that sends a loop's launches while the loop prepares the next.
// It only helps: a batch that it fails to send waits for a caller, who gets the error.
// Callers come one at a time.
type courier struct {
	allowed bool
	streak  int
	last    time.Time

	// The batches from sent up to handed are ready, and the next is being filled.
	batches      []*codegen.Batch
	handed, sent atomic.Int64
	sending      sync.Mutex
	running      atomic.Bool
}

func (c *courier) filling() *codegen.Batch { return c.batches[c.handed.Load()%courierBatches] }

func (c *courier) ready() int64 { return c.handed.Load() - c.sent.Load() }

func (c *courier) uses(handle uintptr) bool {
	c.sending.Lock()
	defer c.sending.Unlock()
	return slices.ContainsFunc(c.batches, func(b *codegen.Batch) bool { return b.Uses(handle) })
}

// wanted notes a command, and reports whether the courier should send it.
func (c *courier) wanted() bool {
	if !c.allowed || c.running.Load() {
		return c.allowed
	}
	now := time.Now()
	if now.Sub(c.last) > courierIdle {
		c.streak = 0
	}
	c.last, c.streak = now, c.streak+1
	return c.streak > courierStreak
}

// makeRoom lets two more batches be handed over.
func (c *courier) makeRoom() error { return c.await(courierBatches - 3) }

func (c *courier) handOver() {
	if c.handed.Add(1); !c.running.Swap(true) {
		go c.run()
	}
}

func (c *courier) run() {
	var err error
	defer errs.Recover(&err)
	for again := true; again; again = err == nil && c.ready() > 0 && !c.running.Swap(true) {
		err = c.sendUntilIdle()
	}
}

func (c *courier) sendUntilIdle() (err error) {
	defer c.running.Store(false)
	for last := time.Now(); err == nil && time.Since(last) < courierIdle; {
		if ready := c.ready(); ready > 0 {
			err, last = c.sendDownTo(ready-1), time.Now()
		}
	}
	return err
}

// await returns once at most so many batches are ready.
func (c *courier) await(most int64) error {
	if c.ready() <= most {
		return nil
	}
	for start := time.Now(); c.running.Load() && time.Since(start) < courierIdle; {
		if c.ready() <= most {
			return nil
		}
	}
	host.Yield()
	return c.sendDownTo(most)
}

func (c *courier) sendDownTo(most int64) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	for ; c.ready() > most; c.sent.Add(1) {
		if err := c.batches[c.sent.Load()%courierBatches].Send(); err != nil {
			return err
		}
	}
	return nil
}
