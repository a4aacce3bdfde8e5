package parallel

import "golang.org/x/sys/unix"

// offerCore lets any other thread that wants this core have it.
func offerCore() { _, _ = unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
