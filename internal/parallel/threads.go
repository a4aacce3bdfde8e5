package parallel

import "golang.org/x/sys/unix"

// threadBytes is the address space that a new thread may take: its stack, and an
// arena of C's malloc.
const threadBytes = 72 << 20

// affordable lowers a number of workers to what a limit on address space has
// room for, because Go ends the process if it cannot start a thread.
func affordable(workers int) int {
	var limit unix.Rlimit
	if workers == 1 || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return workers
	}
	for ; workers > 1; workers /= 2 {
		if trial, err := unix.Mmap(-1, 0, workers*threadBytes, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON); err == nil {
			_ = unix.Munmap(trial)
			break
		}
	}
	return workers
}
