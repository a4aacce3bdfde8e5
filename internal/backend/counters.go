package backend

import "sync/atomic"

// Counter names one of the process's running totals.
type Counter int

// The counters, in the order in which Python and loaded libraries read them.
const (
	Uploads Counter = iota
	Downloads
	BytesUploaded
	BytesDownloaded
	KernelsLaunched
	KernelsCompiled
	LiveBuffers
	LiveBytes
	PeakBytes
	CounterCount
)

// Counters is the block of all totals.
type Counters [CounterCount]atomic.Int64

var counters = new(Counters)

// CountInto keeps the totals in a block that other Go runtimes in the process
// share. Call it before any other work.
func CountInto(block *Counters) { counters = block }

// Add changes the total.
func (c Counter) Add(n int) { counters[c].Add(int64(n)) }

// Set replaces the total.
func (c Counter) Set(n int) { counters[c].Store(int64(n)) }

// RaiseTo makes the total at least n.
func (c Counter) RaiseTo(n int) {
	for old := counters[c].Load(); old < int64(n) && !counters[c].CompareAndSwap(old, int64(n)); {
		old = counters[c].Load()
	}
}

// Value reads the total.
func (c Counter) Value() int { return int(counters[c].Load()) }
