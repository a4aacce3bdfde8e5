package opencl_test

import (
	"strings"
	"sync"
	"testing"

	"ndbridge/internal/backend/opencl/clapi"
)

// double stands between the binding and the driver. It keeps the set of live
// objects, and makes chosen calls fail.
type double struct {
	mu sync.Mutex
	// before, if set, sees each call first.
	before func(clapi.Func)
	// fail, if set, gives the status that a call fails with, or zero.
	fail func(clapi.Func) int32
	live map[uintptr]clapi.Func // with the call that made each
}

func watch(t *testing.T) *double {
	d := &double{live: map[uintptr]clapi.Func{}}
	t.Cleanup(clapi.Intercept(d.call))
	return d
}

func (d *double) call(fn clapi.Func, f *clapi.Frame) (result uintptr, status int32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.before != nil {
		d.before(fn)
	}
	var injected int32
	if d.fail != nil {
		injected = d.fail(fn)
	}
	// Nobody can recover from a failed release, so it takes effect regardless.
	releases := strings.HasPrefix(fn.String(), "clRelease") || fn == clapi.EnqueueUnmapMemObject
	if injected != 0 && !releases {
		return 0, injected
	}
	if result, status = f.Forward(fn); status != 0 {
		return result, status
	}
	switch {
	case fn == clapi.EnqueueMapBuffer:
		d.live[^f.Args()[1]] = fn
	case fn == clapi.EnqueueUnmapMemObject:
		delete(d.live, ^f.Args()[1])
	case releases:
		delete(d.live, f.Args()[0])
	case fn == clapi.SVMFree:
		delete(d.live, f.Args()[1])
	case fn == clapi.EnqueueSVMFree:
		delete(d.live, *(*uintptr)(clapi.Pointer(f.Args()[2])))
	case result != 0:
		d.live[result] = fn
	case f.Event != 0:
		d.live[f.Event] = fn
	}
	return result, injected
}

func (d *double) checkLeaks(t *testing.T) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, fn := range d.live {
		t.Errorf("leaked an object from %v", fn)
	}
	clear(d.live)
}
