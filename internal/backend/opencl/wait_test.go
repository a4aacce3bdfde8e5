package opencl_test

import (
	"sync"
	"testing"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// seemBusy keeps every wait from ending.
func seemBusy() (resume func()) {
	resumed := make(chan struct{})
	restore := clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
		switch fn {
		case clapi.GetEventInfo:
			f.Words[0] = 1 // CL_RUNNING
			return 0, 0
		case clapi.WaitForEvents, clapi.Finish:
			<-resumed
		}
		return f.Forward(fn)
	})
	return func() {
		restore()
		close(resumed)
	}
}

// Python reports a press once, so the wait that hears it must pass it on.
func TestCtrlCIsHeardWhileStagingMemoryIsPinned(t *testing.T) {
	defer installHooks()
	host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return ctrlC.Swap(false) }})
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		opencl.SeparateMemory(d)
		m := alloc(t, d, 1<<20, backend.Plain)
		resume := sync.OnceFunc(seemBusy())
		defer resume()
		defer time.AfterFunc(20*time.Second, resume).Stop() // turns a hang into a failure
		for _, bytes := range []int{1, m.Bytes} {
			ctrlC.Store(true)
			wantError(t, d.Download(make([]byte, bytes), m, 0), errs.ErrInterrupted, "")
		}
	})
}

func TestCtrlCEndsAWaitAndNothingElse(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		m := alloc(t, d, 1<<20, backend.Plain)
		entry := incrementer(t, d)
		must(t, d.Upload(m, 0, []byte{0}))

		resume := seemBusy()
		must(t, d.Upload(m, 0, []byte{5})) // needs no Ctrl-C, as it does not wait
		ctrlC.Store(true)
		const launches = gpu.MaxBacklog + 3
		for range launches {
			must(t, entry.Enqueue(one, one, handle(m)))
		}
		wantError(t, d.Finish(), errs.ErrInterrupted, "")
		wantError(t, d.Download(make([]byte, 1), m, 0), errs.ErrInterrupted, "")
		wantError(t, d.Download(make([]byte, m.Bytes), m, 0), errs.ErrInterrupted, "")
		ctrlC.Store(false)
		resume()

		if got := download(t, d, m, 0, 1)[0]; got != (5+launches)%256 {
			t.Errorf("got %d after %d launches on 5", got, launches)
		}
	})
}

func TestBacklogIsBounded(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		m := alloc(t, d, 1, backend.Plain)
		entry := incrementer(t, d)
		launched := backend.KernelsLaunched.Value()
		driver, unwaited := watch(t), 0
		driver.before = func(fn clapi.Func) {
			switch fn {
			case clapi.GetEventInfo, clapi.WaitForEvents:
				unwaited = 0
			case clapi.EnqueueNDRangeKernel:
				if unwaited++; unwaited == gpu.MaxBacklog+1 {
					t.Errorf("%d launches without a wait", unwaited)
				}
			}
		}
		for range 1000 {
			must(t, entry.Enqueue(one, one, handle(m)))
		}
		must(t, d.Finish())
		driver.checkLeaks(t)
		if n := backend.KernelsLaunched.Value() - launched; n != 1000 {
			t.Errorf("counted %d launches of 1000", n)
		}

		driver.before = func(fn clapi.Func) { t.Errorf("Finish on an idle queue called %v", fn) }
		must(t, d.Finish())
		driver.before = nil
	})
}

func TestCommandsAreFlushedPromptly(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		m, entry := alloc(t, d, 2, backend.Plain), incrementer(t, d)
		commands := map[string]func() error{
			"launch": func() error { return entry.Enqueue(one, one, handle(m)) },
			"upload": func() error { return d.Upload(m, 0, []byte{0}) },
			"copy":   func() error { return d.Copy(m, 1, m, 0, 1) },
		}
		driver, flushes, last := watch(t), 0, clapi.FuncCount
		driver.before = func(fn clapi.Func) {
			if last = fn; fn == clapi.Flush {
				flushes++
			}
		}
		for _, onNVIDIA := range []bool{false, true} {
			opencl.ClaimNVIDIA(d, onNVIDIA)
			for name, command := range commands {
				if onNVIDIA {
					time.Sleep(opencl.NVIDIAFlushGap)
				}
				if must(t, command()); last != clapi.Flush {
					t.Errorf("a %s ended with %v, and no flush", name, last)
				}
			}
		}
		must(t, d.Finish())
		flushes = 0
		start := time.Now()
		for range 100 {
			must(t, commands["launch"]())
		}
		if most := 1 + int(time.Since(start)/opencl.NVIDIAFlushGap); flushes > most {
			t.Errorf("small launches on NVIDIA took %d flushes, want at most %d", flushes, most)
		}
	})
}
