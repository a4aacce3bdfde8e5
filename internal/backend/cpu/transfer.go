package cpu

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/heap"
	"ndbridge/internal/backend/cpu/split"
)

const copyTime split.Nanos = 0.05 // for one byte

// Upload copies src to a byte offset.
func (*Device) Upload(dst backend.Memory, at int, src []byte) error {
	return copyBytes(dst.HostBytes()[at:at+len(src)], src, true)
}

// Download fills dst from a byte offset.
func (*Device) Download(dst []byte, src backend.Memory, at int) error {
	heap.AdviseHuge(dst)
	return copyBytes(dst, src.HostBytes()[at:at+len(dst)], true)
}

// Copy moves bytes between ranges that do not overlap.
func (*Device) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	return copyBytes(dst.HostBytes()[dstAt:dstAt+bytes], src.HostBytes()[srcAt:srcAt+bytes], false)
}

func copyBytes(dst, src []byte, interruptible bool) error {
	time := copyTime * split.Nanos(len(src))
	if time.Brief() {
		copy(dst, src)
		return nil
	}
	// Two workers that fault in one huge page would both clear it.
	grain := 64 << 10
	if len(dst) >= 8*heap.HugePage {
		grain = heap.HugePage
	}
	lead := int(uintptr(unsafe.Pointer(&dst[0])) % uintptr(grain))
	job := split.Job{Items: split.Count(lead+len(dst), grain), Time: time, Interruptible: interruptible}
	return job.Run(func(_, from, to int) {
		from, to = max(0, from*grain-lead), min(len(dst), to*grain-lead)
		copy(dst[from:to], src[from:to])
	})
}
