// Package parallel spreads chunks of work over the cores, and turns a panic in
// any of them into an error.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// Loop describes a parallel loop.
type Loop struct {
	Chunks int
	// Workers bounds the goroutines, the caller's included. Zero means one for
	// each core.
	Workers int
	// Interruptible lets Ctrl-C stop the loop between chunks.
	Interruptible bool
}

// Width is the most workers that Run uses.
func (l Loop) Width() int {
	workers := runtime.GOMAXPROCS(0)
	if l.Workers > 0 {
		workers = l.Workers
	}
	return max(1, min(workers, l.Chunks))
}

// Run calls work once for each chunk, with a worker number below Width that no
// concurrent call shares. It stops at the first error, and returns only after
// every call has.
func (l Loop) Run(work func(worker, chunk int) error) error {
	host.Yield()
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		running sync.WaitGroup
	)
	drain := func(worker int) (err error) {
		defer errs.Recover(&err)
		defer errs.RecoverFault(&err, debug.SetPanicOnFault(true))
		for err == nil && failure.Load() == nil {
			if worker == 0 && l.Interruptible {
				if err := host.Poll(); err != nil {
					return err
				}
			}
			chunk := int(next.Add(1)) - 1
			if chunk >= l.Chunks {
				break
			}
			err = work(worker, chunk)
		}
		return err
	}
	run := func(worker int) {
		if err := drain(worker); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	for worker, width := 1, affordable(l.Width()); worker < width; worker++ {
		running.Go(func() { run(worker) })
	}
	run(0)
	running.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
