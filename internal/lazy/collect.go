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
	live, afterLast int
}

func (c *collector) due() bool {
	c.afterLast = min(c.afterLast, c.live)
	return c.live-c.afterLast > max(c.afterLast, leastBytesBetweenCollections) && collecting.Load()
}

func (e *Engine) collect() {
	CollectGarbage()
	e.bury()
	e.collector.afterLast = e.collector.live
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
