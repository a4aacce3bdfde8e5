package lazy

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"ndbridge/internal/host"
)

const (
	leastBytesBetweenCollections = 64 << 20
	// A cleanup of the user's may block the ones behind it.
	cleanupPatience = 100 * time.Millisecond
)

// collecting is set once any array relies on Go's collector.
var collecting atomic.Bool

// ReleaseWhenUnreachable makes the collector the backstop for an array that is
// part of owner's allocation. Stop the cleanup before calling Release.
func ReleaseWhenUnreachable[T any](owner *T, a *Array) runtime.Cleanup {
	if !collecting.Load() {
		collecting.Store(true)
	}
	return runtime.AddCleanup(owner, (*storage).dropHandle, a.storage)
}

// collector paces Go's collector by array memory, which it cannot see.
type collector struct {
	live int
	// survived is what the last collection left, and trough the least since.
	survived, trough int
}

// due waits for memory to double, and to pass what was last found to be in use:
// otherwise a loop that releases its arrays would collect on every round.
func (c *collector) due() bool { return c.dueAfter(0) }

// dueAfter is due, were so many more bytes in use.
func (c *collector) dueAfter(bytes int) bool {
	c.trough = min(c.trough, c.live)
	return c.live+bytes > max(2*c.trough, c.survived+leastBytesBetweenCollections) && collecting.Load()
}

func (e *Engine) collect() {
	CollectGarbage()
	e.freeRetired()
	e.collector.survived, e.collector.trough = e.collector.live, e.collector.live
}

// CollectGarbage releases the arrays that are unreachable.
func CollectGarbage() {
	host.Yield()
	runtime.GC()
	cleanups := []metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	metrics.Read(cleanups)
	queued := cleanups[0].Value.Uint64()
	for start := time.Now(); cleanups[1].Value.Uint64() < queued && time.Since(start) < cleanupPatience; {
		runtime.Gosched()
		metrics.Read(cleanups)
	}
}
