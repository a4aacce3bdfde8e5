// Package split decides, from an estimate of its time, whether work stays on
// the calling goroutine, and among how many others it is divided.
package split

import (
	"runtime"

	"ndbridge/internal/parallel"
)

// Nanos estimates how long work takes on one core.
type Nanos float64

const (
	// Handing over work and its data costs microseconds, so a worker must get this much.
	leastShare Nanos = 8e3
	// Only work this long repays waking a thread, and a call to the host.
	worthWaking Nanos = 100e3
	// A chunk this long spans huge pages, and still lets Ctrl-C be heard.
	longestChunk Nanos = 1e6
	// Several chunks each let the others make up for a worker that is late.
	chunksPerWorker = 4
)

// Brief reports whether the work is too short to be shared.
func (t Nanos) Brief() bool { return t < 2*leastShare }

// Job is work on a range of like items.
type Job struct {
	Items         int
	Time          Nanos // of all the items
	Interruptible bool
}

// Width bounds the worker numbers that Run passes.
func (j Job) Width() int {
	if j.Time.Brief() {
		return 1
	}
	return min(j.Items, int(min(j.Time/leastShare, Nanos(cores))))
}

// cores is read once, so that Width and Run agree whatever happens between them.
var cores = runtime.GOMAXPROCS(0)

// Run calls work on ranges that together cover the items once. Concurrent calls
// have different worker numbers.
func (j Job) Run(work func(worker, from, to int)) error {
	if j.Time.Brief() {
		work(0, 0, j.Items)
		return nil
	}
	width := j.Width()
	chunks := max(width*chunksPerWorker, int(min(j.Time/longestChunk, Nanos(j.Items))))
	step := Count(j.Items, chunks)
	batch := parallel.Batch{Chunks: Count(j.Items, step), Workers: width, Brief: j.Time < worthWaking, Interruptible: j.Interruptible}
	return batch.Run(func(worker, chunk int) { work(worker, chunk*step, min(j.Items, (chunk+1)*step)) })
}

// Count is the number of pieces of at most step items that cover n.
func Count(n, step int) int { return (n + step - 1) / step }
