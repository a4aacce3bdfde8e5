package backend

import (
	"errors"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/profile"
)

// KernelTimer is a backend that can time kernels by the device's own clock.
type KernelTimer interface {
	// TimeKernels runs work on an idle device, and gives the time that the kernels
	// which it launched ran for.
	TimeKernels(work func() error) (time.Duration, error)
}

// Time runs work on an idle device and waits for it. It gives when the work began
// and how long it took: by the device's clock if the backend is a KernelTimer and
// the work launched kernels, and otherwise by the host's, less any compiling.
func Time(b Backend, work func() error) (start time.Time, took time.Duration, err error) {
	if err := Drain(b); err != nil {
		return time.Now(), 0, err
	}
	start, compiling := time.Now(), profile.Compiling()
	if timer, has := As[KernelTimer](b); has {
		took, err = timer.TimeKernels(work)
	} else {
		err = work()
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
