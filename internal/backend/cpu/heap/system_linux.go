package heap

import (
	"math"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MachineBytes is the machine's memory, or the container's share if that is less.
func MachineBytes() int {
	bytes := math.MaxInt >> 1
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		bytes = int(info.Totalram) * int(info.Unit)
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // a missing file, like "max", is no limit
		if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && limit > 0 {
			bytes = min(bytes, limit)
		}
	}
	return bytes
}

// AdviseHuge asks for huge pages, which fault in several times faster, wherever
// a whole one fits in the memory.
func AdviseHuge(memory []byte) {
	head := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) & (HugePage - 1))
	if whole := (len(memory) - head) &^ (HugePage - 1); whole > 0 {
		_ = unix.Madvise(memory[head:head+whole], unix.MADV_HUGEPAGE) // only advice
	}
}
