package cpu

import (
	"ndbridge/internal/cpu/heap"
	"ndbridge/internal/cpu/split"
	"ndbridge/internal/device"
)

const (
	copyTime  split.Nanos = 0.05 // for one byte
	copyGrain             = 64 << 10
)

// Upload copies src to a byte offset.
func (*Device) Upload(dst device.Memory, at int, src []byte) error {
	return copyBytes(dst.HostBytes()[at:at+len(src)], src, true)
}

// Download fills dst from a byte offset.
func (*Device) Download(dst []byte, src device.Memory, at int) error {
	heap.AdviseHuge(dst)
	return copyBytes(dst, src.HostBytes()[at:at+len(dst)], true)
}

// Copy moves bytes between ranges that do not overlap.
func (*Device) Copy(dst device.Memory, dstAt int, src device.Memory, srcAt, bytes int) error {
	return copyBytes(dst.HostBytes()[dstAt:dstAt+bytes], src.HostBytes()[srcAt:srcAt+bytes], false)
}

func copyBytes(dst, src []byte, interruptible bool) error {
	time := copyTime * split.Nanos(len(src))
	if time.Brief() {
		copy(dst, src)
		return nil
	}
	job := split.Job{Items: split.Count(len(src), copyGrain), Time: time, Interruptible: interruptible}
	return job.Run(func(_, from, to int) {
		copy(dst[from*copyGrain:], src[from*copyGrain:min(to*copyGrain, len(src))])
	})
}
