package heap

import (
	"math"

	"golang.org/x/sys/unix"
)

// MachineBytes is the machine's memory.
func MachineBytes() int {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt >> 1
	}
	return int(bytes)
}

// AdviseHuge does nothing: macOS takes no such advice.
func AdviseHuge([]byte) {}
