package cldevice

// SeparateMemory makes a device transfer as one behind a bus does.
func SeparateMemory(d *Device) { d.adapter.unified = false }

// HasRing reports whether a transfer has needed the ring.
func HasRing(d *Device) bool { return d.ring.Host != nil }

// SignalHandlers lists the address of each signal's handler, where they are guarded.
func SignalHandlers() (handlers []uintptr) {
	if saved := saveSignals(); saved != nil {
		for _, action := range saved {
			handlers = append(handlers, action.handler)
		}
	}
	return handlers
}

// MaxCacheBytes bounds the kernel cache.
const MaxCacheBytes = maxCacheBytes

// MaxBacklog bounds the commands in the queue.
const MaxBacklog = 2 * fenceEvery
