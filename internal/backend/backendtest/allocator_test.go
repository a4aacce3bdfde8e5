package backendtest

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
)

// recorder keeps the failures and the cleanup of a test.
type recorder struct {
	testing.TB
	failures []string
	cleanup  func()
}

func (r *recorder) Cleanup(cleanup func()) { r.cleanup = cleanup }

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

type goHeap struct{}

func (goHeap) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	return backend.Memory{Host: unsafe.Pointer(&make([]byte, bytes)[0]), Bytes: bytes, Kind: kind}, nil
}

func (goHeap) Free(backend.Memory) {}

func TestCheckedAllocatorSaysWhatWentWrongAndWhere(t *testing.T) {
	var test recorder
	pool := NewCheckedAllocator(&test, goHeap{})
	freed, _ := pool.Alloc(3, backend.Plain)
	leaked, _ := pool.Alloc(5, backend.Plain)
	if got := string(leaked.HostBytes()); got != strings.Repeat("\xa5", 5) {
		t.Errorf("a new block holds %q, not poison", got)
	}
	pool.Free(freed)
	pool.Free(freed)
	test.cleanup()

	if len(test.failures) != 2 {
		t.Fatalf("got the failures %q", test.failures)
	}
	for i, want := range []string{"3 bytes that is not live", "leaked 5 bytes"} {
		if got := test.failures[i]; !strings.Contains(got, want) || !strings.Contains(got, "allocator_test.go") {
			t.Errorf("got %q, want %q and this file", got, want)
		}
	}
}
