package backendtest

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"ndbridge/internal/backend"
)

// CheckedAllocator fails a test that leaks a block or frees one that is not
// live. It poisons the blocks of the cpu device, which would often be zero.
type CheckedAllocator struct {
	t     testing.TB
	inner backend.Allocator

	mu      sync.Mutex
	origins map[backend.Memory][]uintptr
}

// NewCheckedAllocator wraps an allocator. When the test ends, it reports where
// each block that is still live was allocated.
func NewCheckedAllocator(t testing.TB, inner backend.Allocator) *CheckedAllocator {
	a := &CheckedAllocator{t: t, inner: inner, origins: map[backend.Memory][]uintptr{}}
	t.Cleanup(a.reportLeaks)
	return a
}

// Alloc implements backend.Allocator.
func (a *CheckedAllocator) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	if bytes < 1 {
		a.t.Errorf("allocation of %d bytes at%s", bytes, describe(callers()))
	}
	block, err := a.inner.Alloc(bytes, kind)
	if err != nil {
		return block, err
	}
	if block.Handle == 0 && block.Host != nil {
		poison(block.HostBytes())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.origins[block] = callers()
	return block, nil
}

// Free implements backend.Allocator.
func (a *CheckedAllocator) Free(block backend.Memory) {
	a.mu.Lock()
	_, live := a.origins[block]
	delete(a.origins, block)
	a.mu.Unlock()
	if !live {
		a.t.Errorf("a block of %d bytes that is not live was freed at%s", block.Bytes, describe(callers()))
		return
	}
	a.inner.Free(block)
}

func (a *CheckedAllocator) reportLeaks() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for block, origin := range a.origins {
		a.t.Errorf("leaked %d bytes, allocated at%s", block.Bytes, describe(origin))
	}
}

// callers returns the stack above the allocator's method.
func callers() []uintptr {
	stack := make([]uintptr, 8)
	return stack[:runtime.Callers(3, stack)]
}

func describe(stack []uintptr) string {
	var text strings.Builder
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintf(&text, "\n\t%s (%s:%d)", frame.Function, frame.File, frame.Line)
	}
	return text.String()
}

// poison fills memory with a pattern that no test expects as a result.
func poison(data []byte) {
	for done := copy(data, "\xa5"); done < len(data); done *= 2 {
		copy(data[done:], data[:done])
	}
}
