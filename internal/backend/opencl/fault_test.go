package opencl_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/errs"
	cl "ndbridge/opencl"
)

var errWrongValues = errors.New("wrong values")

// trip sends data to a new block, through a copy to another, and back.
func trip(kind backend.Kind, size int) func(*opencl.Device) error {
	want, got := noise(size), make([]byte, size)
	return func(d *opencl.Device) error {
		m, err := d.Alloc(2*size, kind)
		if err != nil {
			return err
		}
		defer d.Free(m)
		got[0], got[size-1] = ^want[0], ^want[size-1]
		if err = d.Upload(m, 0, want); err == nil {
			err = d.Copy(m, size, m, 0, size)
		}
		if err == nil {
			err = d.Download(got, m, size)
		}
		if err == nil && !bytes.Equal(got, want) {
			err = errWrongValues
		}
		return err
	}
}

// onBlock runs work on a new block, and waits.
func onBlock(work func(*opencl.Device, backend.Memory) error) func(*opencl.Device) error {
	return func(d *opencl.Device) error {
		m, err := d.Alloc(1, backend.Plain)
		if err != nil {
			return err
		}
		defer d.Free(m)
		if err := work(d, m); err != nil {
			return err
		}
		return d.Finish()
	}
}

func launchMany(d *opencl.Device, m backend.Memory) error {
	entry, err := load(d, increment, "increment")
	for n := 0; err == nil && n <= gpu.MaxBacklog; n++ {
		err = entry.Enqueue(one, one, handle(m))
	}
	return err
}

func faultScenarios(cache string) map[string]func(*opencl.Device) error {
	throughRing := trip(backend.Plain, 3<<20)
	return map[string]func(*opencl.Device) error{
		"small":  trip(backend.Plain, 100),
		"medium": trip(backend.Pinned, 1<<20),
		"large":  trip(backend.Plain, 8<<20),
		"shared": trip(backend.Shared, 100),
		"ring": func(d *opencl.Device) error {
			opencl.SeparateMemory(d)
			return throughRing(d)
		},
		"cached": onBlock(launchMany),
		"compiled": func(d *opencl.Device) error {
			files, _ := filepath.Glob(filepath.Join(cache, "kernels", "*"))
			for _, file := range files {
				_ = os.Truncate(file, 0)
			}
			_, err := d.Load(increment)
			return err
		},
		"custom": onBlock(func(d *opencl.Device, m backend.Memory) error {
			custom, err := d.Build(increment, "increment")
			if err != nil {
				return err
			}
			return custom.Run(one, one, []backend.Arg{{Memory: m}})
		}),
		"borrowed": onBlock(func(d *opencl.Device, m backend.Memory) error {
			other, err := opencl.Borrow(d.Handles())
			if err != nil {
				return err
			}
			defer other.Close()
			_, err = other.Adopt(m.Handle)
			return err
		}),
	}
}

// TestEachCallFailsInTurn fails the first few calls of each function in each
// scenario, one to a run, from opening the device to closing it.
func TestEachCallFailsInTurn(t *testing.T) {
	const outOfResources = int32(cl.ErrOutOfResources)
	for _, adapter := range cltest.Adapters(t) {
		for name, scenario := range faultScenarios(useCache(t)) {
			t.Run(adapter.Info().Name+"/"+name, func(t *testing.T) {
				// A GPU takes a tenth of a second to open, so runs share one context.
				open := adapter.Open
				if owner := cltest.Open(t, adapter); adapter.Info().GPU {
					open = func() (*opencl.Device, error) { return opencl.Borrow(owner.Handles()) }
				}
				driver := watch(t)
				run := func(victim clapi.Func, nth int) (calls [clapi.FuncCount]int) {
					driver.fail = func(fn clapi.Func) int32 {
						if calls[fn]++; fn == victim && calls[fn] == nth {
							return outOfResources
						}
						return 0
					}
					d, err := open()
					if err == nil {
						if err = scenario(d); err != nil {
							driver.fail = nil
							must(t, scenario(d))
						}
						d.Close()
					}
					driver.fail = nil
					checkFault(t, victim, err)
					driver.checkLeaks(t)
					return calls
				}
				run(0, 0) // fills the cache
				for victim, count := range run(0, 0) {
					for nth := 1; nth <= min(count, faultDepth(name, clapi.Func(victim))); nth++ {
						run(clapi.Func(victim), nth)
					}
				}
			})
		}
	}
}

// faultDepth keeps the scenarios that run the compiler short: they fail
// only the calls on programs and kernels, and each once.
func faultDepth(scenario string, fn clapi.Func) int {
	switch {
	case os.Getenv("NDBRIDGE_STRESS") == "1":
		return 300
	case scenario != "compiled" && scenario != "custom":
		return 4
	case strings.Contains(fn.String(), "Program") || strings.Contains(fn.String(), "Kernel"):
		return 1
	}
	return 0
}

// checkFault accepts success, since a retry or a fallback may absorb the fault.
func checkFault(t *testing.T, victim clapi.Func, err error) {
	t.Helper()
	kinds := []error{errs.ErrDriver, errs.ErrOutOfMemory, errs.ErrSharing}
	if err != nil && (!slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) ||
		!strings.Contains(err.Error(), victim.String()+": CL_OUT_OF_RESOURCES")) {
		t.Errorf("a failure of %v gave: %v", victim, err)
	}
}

func TestDiscoverSurvivesFaults(t *testing.T) {
	cltest.Adapters(t)
	all, _ := opencl.Discover()
	driver := watch(t)
	for nth := 1; ; nth++ {
		calls, victim := 0, clapi.FuncCount
		driver.fail = func(fn clapi.Func) int32 {
			if calls++; calls != nth {
				return 0
			}
			victim = fn
			return int32(cl.ErrOutOfHostMemory)
		}
		found, err := opencl.Discover()
		if victim == clapi.FuncCount {
			break
		}
		wantError(t, err, cl.ErrOutOfHostMemory, victim.String())
		if victim == clapi.GetDeviceInfo && len(found) != len(all)-1 {
			t.Errorf("one broken device left %d of %d", len(found), len(all))
		}
	}

	driver.fail = func(clapi.Func) int32 { return int32(cl.ErrPlatformNotFound) }
	_, err := opencl.Discover()
	wantError(t, err, errs.ErrDevice, "pocl-opencl-icd")
}

func TestExhaustedMemory(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		_, err := d.Alloc(d.Info().MaxAlloc+1, backend.Plain)
		wantError(t, err, errs.ErrOutOfMemory, "limit for one array")

		opencl.SeparateMemory(d)
		want := noise(1 << 20)
		m := alloc(t, d, len(want), backend.Plain)
		driver := watch(t)
		driver.fail = func(fn clapi.Func) int32 {
			if fn == clapi.EnqueueMigrateMemObjects || fn == clapi.EnqueueMapBuffer {
				return int32(cl.ErrMemObjectAllocationFailure)
			}
			return 0
		}
		_, err = d.Alloc(4096, backend.Plain)
		wantError(t, err, errs.ErrOutOfMemory, "cannot allocate 4096 bytes")

		// Data must still come off a device that has no room for staging.
		must(t, d.Upload(m, 0, want))
		must(t, d.Upload(m, 0, want[:8]))
		if !bytes.Equal(download(t, d, m, 0, len(want)), want) || !bytes.Equal(download(t, d, m, 0, 8), want[:8]) {
			t.Error(errWrongValues)
		}
		driver.checkLeaks(t)
	})
}
