package heap

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndbridge/internal/errs"
)

func TestAddressSpaceLimitLeavesRoomForGo(t *testing.T) {
	const allowance, size = 256 << 20, 8 << 20
	var pages int
	statm, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(statm), &pages)
	}
	var old unix.Rlimit
	if err := errors.Join(err, unix.Getrlimit(unix.RLIMIT_AS, &old)); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: uint64(pages*pageBytes + allowance), Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_AS, &old) }()

	h, taken := New(4*allowance), 0
	for err == nil {
		var block unsafe.Pointer
		if block, err = h.Alloc(size); err == nil {
			taken += size
			defer h.Free(block, size)
		}
	}
	if !errors.Is(err, errs.ErrOutOfMemory) || !errors.Is(err, unix.ENOMEM) {
		t.Errorf("the error is %v, want the system's ErrOutOfMemory", err)
	}
	if taken == 0 || taken > allowance-64<<20 {
		t.Errorf("took %d of %d bytes, want some, and room left for one arena of Go's", taken, allowance)
	}
}
