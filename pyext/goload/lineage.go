package goload

import (
	"slices"
	"unsafe"
)

// A goroutine inherits the profiler's labels from the one that starts it, and that
// is Go's only record of whom it works for. Package runtime/pprof cannot read them
// back, but the runtime keeps these two for outside packages, and says so.

//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(unsafe.Pointer)

// newLabel is known by its address. To a profiler its zeros are an empty set of labels.
func newLabel() unsafe.Pointer { return unsafe.Pointer(new([4]*byte)) }

// origin is the call that was given a callback, and the monitor of its first object.
type origin struct {
	serial  uint64
	monitor *monitor
}

// visit is a callback in progress.
type visit struct {
	thread uintptr
	// caller is the call on whose behalf it seems to run, or zero.
	caller uint64
	// inline says that it runs on that call's own goroutine.
	inline    bool
	admitters []uint64
	suspect   uint64
}

func findActivity(matches func(*activity) bool) *activity {
	for _, a := range slices.Backward(activities) {
		if matches(a) {
			return a
		}
	}
	return nil
}

func activityOf(serial uint64) *activity {
	return findActivity(func(a *activity) bool { return a.serial == serial })
}

// callerOf finds the call that runs on this thread, or else the one that gave the
// callback or started this goroutine.
func callerOf(from origin, thread uintptr) (caller *activity, inline bool) {
	if caller = findActivity(func(a *activity) bool { return a.thread == thread }); caller != nil {
		return caller, true
	}
	label := goroutineLabel()
	return findActivity(func(a *activity) bool { return a.serial == from.serial || label != nil && a.label == label }), false
}

// beginVisit finds the caller of a callback. It returns the caller's failure,
// after which Python is not called again.
func beginVisit(from origin, thread uintptr) (v *visit, mainThread bool, failure error) {
	mu.Lock()
	defer mu.Unlock()
	v = &visit{thread: thread}
	visits = append(visits, v)
	caller, inline := callerOf(from, thread)
	if v.inline = inline; caller != nil {
		v.admitters, v.suspect = append(slices.Clip(caller.admitters), caller.serial), caller.suspect
		caller.begun++
	} else if caller = findActivity(from.concerns); caller != nil {
		v.suspect = caller.serial
	} else {
		if sole := soleActivity(); sole != nil {
			v.suspect = sole.serial
		}
		return v, false, nil
	}
	v.caller = caller.serial
	return v, caller.mainThread, caller.failure
}

// concerns reports whether a call uses an object that was given the callback, or
// that was made with it. A goroutine from an earlier call may be working for that one.
func (from origin) concerns(a *activity) bool {
	return slices.ContainsFunc(a.objects, func(o *object) bool {
		return o.monitor != nil && o.monitor == from.monitor || o.madeBy != 0 && o.madeBy == from.serial
	})
}

// soleActivity is the one call that no callback made, if there is just one.
func soleActivity() (sole *activity) {
	for _, a := range activities {
		if a.admitters == nil && a.suspect == 0 {
			if sole != nil {
				return nil
			}
			sole = a
		}
	}
	return sole
}

// end makes a failure the caller's.
func (v *visit) end(failure error) {
	mu.Lock()
	defer mu.Unlock()
	visits = without(visits, v)
	caller := activityOf(v.caller)
	for caller != nil && caller.intruded && caller.isCovered() && v.suspect != v.caller {
		awaitChange()
		caller = activityOf(v.caller)
	}
	if caller == nil {
		return
	}
	if v.suspect != v.caller {
		caller.ended++
	}
	if failure != nil && caller.failure == nil {
		if caller.failure = failure; caller.cancel != nil {
			caller.cancel()
		}
	}
}

// isCovered reports whether a call that this one admitted is still in progress.
func (a *activity) isCovered() bool {
	return slices.ContainsFunc(a.monitors, func(m *monitor) bool { return m.holders[len(m.holders)-1] != a })
}
