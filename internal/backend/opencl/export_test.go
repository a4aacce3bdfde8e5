package opencl

// SeparateMemory makes a device transfer as one behind a bus does.
func SeparateMemory(d *Device) { d.adapter.info.Unified = false }

// HasRing reports whether a transfer has needed the ring.
func HasRing(d *Device) bool { return d.ring.Host != nil }

// ClaimNVIDIA makes a device flush as NVIDIA's do, or as others do.
func ClaimNVIDIA(d *Device, is bool) { d.adapter.info.Platform = map[bool]string{true: nvidia}[is] }

// NVIDIAFlushGap is the least time between two flushes there.
const NVIDIAFlushGap = nvidiaFlushGap

// MaxCacheBytes bounds the kernel cache.
const MaxCacheBytes = maxCacheBytes

// MaxBacklog bounds the commands in the queue.
const MaxBacklog = 2 * fenceEvery
