package gpu

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages lets memory that is about to be filled fault in 2 MiB at a
// time. It is only advice, so a refusal does not matter.
func adviseHugePages(memory []byte) {
	if len(memory) < 4<<20 {
		return
	}
	page := os.Getpagesize()
	memory = memory[-int(uintptr(unsafe.Pointer(&memory[0])))&(page-1):]
	_ = unix.Madvise(memory[:len(memory)&^(page-1)], unix.MADV_HUGEPAGE)
}

// prefault maps in, with one call, the pages of memory that is about to be
// filled. Linux before 5.14 refuses, and they then fault in one by one.
func prefault(memory []byte) {
	start := uintptr(unsafe.Pointer(&memory[0]))
	lead := start & uintptr(os.Getpagesize()-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start-lead, lead+uintptr(len(memory)), unix.MADV_POPULATE_WRITE)
}

// yieldCore lets a driver's thread that shares our core run.
func yieldCore() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
