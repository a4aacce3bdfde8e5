package heap

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// HugePage is the alignment of large blocks.
	HugePage = 2 << 20
	// runtimeRoom is the address space that a mapping must leave under a limit:
	// Go grows its own heap 64 MiB at a time, and dies if it cannot.
	runtimeRoom = 96 << 20
)

var pageBytes = os.Getpagesize()

// mapPages maps more than it needs, and trims that to an aligned block.
func mapPages(bytes, alignment int) (unsafe.Pointer, error) {
	bytes = (bytes + pageBytes - 1) &^ (pageBytes - 1)
	slack := alignment - pageBytes
	if limited(unix.RLIMIT_AS) || limited(unix.RLIMIT_DATA) {
		slack += runtimeRoom
	}
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(bytes+slack),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	// Mappings grow downwards, so the highest place adjoins the previous one,
	// and the two count as one against the system's limit on mappings.
	head := slack - int((uintptr(base)+uintptr(slack))&uintptr(alignment-1))
	block := unsafe.Add(base, head)
	if tail := slack - head; tail > 0 {
		unmapPages(unsafe.Add(block, bytes), tail)
	}
	if head > 0 {
		unmapPages(base, head)
	}
	if alignment == HugePage {
		AdviseHuge(unsafe.Slice((*byte)(block), bytes))
	}
	return block, nil
}

func unmapPages(block unsafe.Pointer, bytes int) {
	// This fails only at the limit on mappings, where nothing better can be done.
	_ = unix.MunmapPtr(block, uintptr(bytes))
}

func limited(resource int) bool {
	var limit unix.Rlimit
	return unix.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64
}
