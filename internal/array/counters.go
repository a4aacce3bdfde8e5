package array //bridge:export

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/host"
	"ndbridge/internal/lazy"
)

// Stats are the process's totals, over all devices.
type Stats struct {
	Uploads, Downloads               int
	BytesUploaded, BytesDownloaded   int
	KernelsLaunched, KernelsCompiled int
	// LiveBuffers and LiveBytes are what arrays hold, and PeakBytes is the most
	// that LiveBytes has been since the start, or since [ResetPeak].
	LiveBuffers, LiveBytes, PeakBytes int
	// PooledBytes is freed memory that is kept for reuse.
	PooledBytes int
}

func openEngines() (engines []*lazy.Engine) {
	if engine := CPU().opened.Load(); engine != nil {
		engines = append(engines, engine)
	}
	for engine := range openDrivers.Range {
		engines = append(engines, engine.(*lazy.Engine))
	}
	return engines
}

// ReadStats takes a snapshot of the totals.
func ReadStats() Stats {
	lazy.Settle()
	backend.PeakBytes.RaiseTo(backend.LiveBytes.Value())
	s := Stats{
		Uploads: backend.Uploads.Value(), Downloads: backend.Downloads.Value(),
		BytesUploaded: backend.BytesUploaded.Value(), BytesDownloaded: backend.BytesDownloaded.Value(),
		KernelsLaunched: backend.KernelsLaunched.Value(), KernelsCompiled: backend.KernelsCompiled.Value(),
		LiveBuffers: backend.LiveBuffers.Value(), LiveBytes: backend.LiveBytes.Value(), PeakBytes: backend.PeakBytes.Value(),
	}
	for _, engine := range openEngines() {
		if pool := engine.Pool(); pool != nil {
			s.PooledBytes += pool.Cached()
		}
	}
	return s
}

// Sub returns the change in each total since an earlier snapshot.
func (s Stats) Sub(earlier Stats) Stats {
	return Stats{
		s.Uploads - earlier.Uploads, s.Downloads - earlier.Downloads,
		s.BytesUploaded - earlier.BytesUploaded, s.BytesDownloaded - earlier.BytesDownloaded,
		s.KernelsLaunched - earlier.KernelsLaunched, s.KernelsCompiled - earlier.KernelsCompiled,
		s.LiveBuffers - earlier.LiveBuffers, s.LiveBytes - earlier.LiveBytes, s.PeakBytes - earlier.PeakBytes,
		s.PooledBytes - earlier.PooledBytes,
	}
}

// ResetPeak lowers PeakBytes to what arrays hold now.
func ResetPeak() { backend.PeakBytes.Set(backend.LiveBytes.Value()) }

// EmptyPool gives the freed memory that is kept for reuse back to every device.
func EmptyPool() {
	host.Yield()
	for _, engine := range openEngines() {
		if pool := engine.Pool(); pool != nil {
			pool.Trim()
		}
	}
}

// Synchronize runs what is pending for every live array, and waits for every
// device that has been used. A constant, as from Zeros, still takes no memory.
func Synchronize() error {
	for _, engine := range openEngines() {
		if err := engine.Synchronize(); err != nil {
			return err
		}
	}
	return nil
}
