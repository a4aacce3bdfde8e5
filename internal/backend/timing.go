package backend

import (
	"errors"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/profile"
)

// KernelTimer is a backend that can time kernels by the device's own clock.
type KernelTimer interface {
	// StartTimer is called on an idle device, and StopTimer gives the time that the
	// kernels launched since then ran for, or zero if the device did not say.
	StartTimer()
	StopTimer() time.Duration
}

// Time runs work on an idle device and waits for it. It gives when the work began
// and how long it took: by the device's clock if the backend is a KernelTimer and
// the work launched kernels, and otherwise by the host's, less any compiling.
func Time(b Backend, work func() error) (start time.Time, took time.Duration, err error) {
	if err := Drain(b); err != nil {
		return time.Now(), 0, err
	}
	start, compiling := time.Now(), profile.Compiling()
	timer, hasTimer := As[KernelTimer](b)
	if hasTimer {
		timer.StartTimer()
	}
	if err = work(); hasTimer {
		took = timer.StopTimer()
	}
	if failure := Drain(b); err == nil {
		err = failure
	}
	if start = start.Add(profile.Compiling() - compiling); took == 0 {
		took = max(time.Since(start), 0)
	}
	return start, took, err
}

// Drain waits for all work, whether or not the user presses Ctrl-C.
func Drain(b Backend) error {
	for {
		if err := b.Finish(); !errors.Is(err, errs.ErrInterrupted) {
			return err
		}
	}
}
