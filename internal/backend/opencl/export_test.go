package opencl

import "time"

// SeparateMemory makes a device transfer as one behind a bus does.
func SeparateMemory(d *Device) { d.driver.spec.Info.Unified = false }

// HasRing reports whether a transfer has needed the ring, which takes at least
// 4 MiB of mapped memory.
func HasRing(d *Device) bool {
	for _, mapping := range d.driver.mappings.Range {
		if len(mapping.([]byte)) >= 4<<20 {
			return true
		}
	}
	return false
}

// ClaimNVIDIA makes a device flush as NVIDIA's do, or as others do.
func ClaimNVIDIA(d *Device, is bool) {
	d.driver.spec.FlushGap = map[bool]time.Duration{true: nvidiaFlushGap}[is]
}

// NVIDIAFlushGap is the least time between two flushes there.
const NVIDIAFlushGap = nvidiaFlushGap
