package gpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const streamBlock = 2 * cacheLine

// streamBlocks copies a positive multiple of streamBlock bytes to an aligned dst.
//
//go:noescape
func streamBlocks(dst, src *byte, bytes int)

// stream is copy for equal lengths, with stores that bypass the cache. They
// spare reading the destination first, and the bus from snooping it afterwards.
func stream(dst, src []byte) {
	if !cpu.X86.HasAVX || len(dst) < cacheLine+streamBlock {
		copy(dst, src)
		return
	}
	head := copy(dst[:-uintptr(unsafe.Pointer(&dst[0]))%cacheLine], src)
	body := (len(dst) - head) &^ (streamBlock - 1)
	streamBlocks(&dst[head], &src[head], body)
	copy(dst[head+body:], src[head+body:])
}
