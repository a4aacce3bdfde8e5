package bridge_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"sync/atomic"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	cpubackend "ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/errs"
	cl "ndbridge/opencl"
)

// injector starts a fault. The result ends it, and reports whether it struck.
type injector func() (stop func() bool)

func noFault() func() bool { return func() bool { return false } }

// outcome is what a case gave, and what its matrix then held.
type outcome struct {
	result, matrix []complex128
	err            error
}

// attempt runs the case, and reads its result. If only the reading fails, it reads again.
func (c faultCase) attempt(t *testing.T, in operands, inject injector) (o outcome, struck bool) {
	stop := inject()
	a := in.Own(c(in))
	o.result, o.err = asComplex(in.Scope, a)
	var err error
	if struck = stop(); a.Err() == nil && o.err != nil {
		o.result, err = asComplex(in.Scope, a)
		must(t, err)
	}
	o.matrix, err = asComplex(in.Scope, in.m)
	must(t, err)
	want(t, in.v, []int{2, 0, 1})
	return o, struck
}

// asComplex converts on the cpu, since a device may have no doubles.
func asComplex(s *bridge.Scope, a array) ([]complex128, error) {
	return bridge.ToSlice[complex128](s.Use(a).To(cpu).AsType(bridge.Complex128))
}

func near(got, expected []complex128) bool {
	return slices.EqualFunc(got, expected, func(x, y complex128) bool { return cmplx.Abs(x-y) <= 1e-3*(1+cmplx.Abs(y)) })
}

// nextVictim thins out a long sweep, which takes quadratic time, unless under stress.
func nextVictim(n int) int {
	if stress || n < 16 {
		return n + 1
	}
	return n + n/2
}

// sweep injects the nth fault for n = 1, 2 and so on, until one does not strike.
// A retry or a fallback may absorb a fault, and then the result must be right.
// Otherwise it must be reported, leak nothing, and leave the operands fit for
// another try. It returns the errors.
func (c faultCase) sweep(t *testing.T, d *bridge.Device, right outcome, nthFault func(n int) injector) (reported []error) {
	for n, struck := 1, true; struck; n = nextVictim(n) {
		leaked := counted(backend.LiveBuffers, func() {
			in := newOperands(d)
			defer in.Release()
			var got outcome
			if got, struck = c.attempt(t, in, nthFault(n)); got.err != nil {
				if reported = append(reported, got.err); !struck {
					t.Fatalf("with no fault: %v", got.err)
				}
			}
			if errors.Is(got.err, errs.ErrDriver) && !near(right.matrix, unwritten) && near(got.matrix, right.matrix) {
				return // The driver failed after it had taken the write, as docs/limits.md allows.
			}
			if got.result == nil {
				if !near(got.matrix, unwritten) {
					t.Errorf("fault %d (%v) left the matrix as %v", n, got.err, got.matrix)
				}
				got, _ = c.attempt(t, in, noFault)
			}
			if !near(got.result, right.result) || !near(got.matrix, right.matrix) {
				t.Fatalf("after fault %d: got %.200s, want %.200s", n, fmt.Sprint(got), fmt.Sprint(right))
			}
		})
		if leaked != 0 {
			t.Errorf("fault %d leaked %d buffers, after the errors %v", n, leaked, reported[max(len(reported)-1, 0):])
		}
	}
	return reported
}

func (c faultCase) expected(t *testing.T, d *bridge.Device) outcome {
	in := newOperands(d)
	defer in.Release()
	right, _ := c.attempt(t, in, noFault)
	if len(right.result) == 0 {
		t.Fatalf("the case gives nothing to compare: %v", right.err)
	}
	return right
}

// rig gives a device with no cache of memory, so that every allocation is a step.
func rig(b backend.Backend) (*backendtest.Rigged, *bridge.Device) {
	hardware := backendtest.Rig(b, 1<<30)
	hardware.Claims.MemoryBytes = 0
	return hardware, bridge.DeviceOver(hardware)
}

// The pool retries an allocation once, and the engine then repeats the operation.
var faults = []backendtest.Fault{
	{Kind: errs.ErrDriver, Count: 1},
	{Kind: errs.ErrInterrupted, Count: 1},
	{Kind: errs.ErrUnsupported, Count: 1},
	{Kind: errs.ErrOutOfMemory, Count: 2},
	{Kind: errs.ErrOutOfMemory, Count: math.MaxInt},
}

func (c faultCase) failEachStep(t *testing.T, hardware *backendtest.Rigged, d *bridge.Device) {
	right := c.expected(t, d)
	for _, fault := range faults {
		t.Run(fmt.Sprint(fault.Kind), func(t *testing.T) {
			reported := c.sweep(t, d, right, func(n int) injector {
				fault.Nth = n
				return func() func() bool { return hardware.Inject(fault) }
			})
			for _, err := range reported {
				wantError(t, err, fault.Kind, "")
			}
			if errors.Is(fault.Kind, errs.ErrDriver) && len(reported) == 0 {
				t.Error("no failure was reported")
			}
		})
	}
}

func TestEachStepFails(t *testing.T) {
	noLeaks(t)
	hardware, d := rig(cpubackend.New())
	for name, c := range faultCases {
		t.Run(name, func(t *testing.T) { c.failEachStep(t, hardware, d) })
	}
}

// failCall makes the nth call of an OpenCL function fail. The result stops that,
// and reports whether the call came.
func failCall(victim clapi.Func, nth int, status cl.Status) (stop func() bool) {
	var calls atomic.Int64
	restore := clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
		if fn == victim && calls.Add(1) == int64(nth) {
			return 0, int32(status)
		}
		return f.Forward(fn)
	})
	return func() bool {
		restore()
		return calls.Load() >= int64(nth)
	}
}

func (c faultCase) failEachCall(t *testing.T, d *bridge.Device) {
	right, reported := c.expected(t, cpu), 0
	// Builds go first, since any try that succeeds leaves nothing to build.
	for i := range clapi.FuncCount {
		victim := (clapi.BuildProgram + i) % clapi.FuncCount
		for _, err := range c.sweep(t, d, right, func(n int) injector {
			return func() func() bool { return failCall(victim, n, cl.ErrOutOfResources) }
		}) {
			wantError(t, err, bridge.ErrDriver, victim.String()+": CL_OUT_OF_RESOURCES")
			reported++
		}
	}
	if reported == 0 {
		t.Error("no failure was reported")
	}
}

// The same for each call of a real driver, whose kernels also allocate as they go.
func TestOpenCLFailures(t *testing.T) {
	cltest.Each(t, func(t *testing.T, device *opencl.Device) {
		noLeaks(t)
		hardware, d := rig(device)
		for name, c := range faultCases {
			// Each new kernel costs a compile.
			if stress || slices.Contains([]string{"sort", "mask", "move", "overlap", "scatter", "normal"}, name) {
				t.Run(name, func(t *testing.T) {
					c.failEachCall(t, d)
					c.failEachStep(t, hardware, d)
				})
			}
		}
	})
}

const increment = "kernel void increment(global long *a) { ++*a; }"

// Running out of memory repeats an operation, which must not have written yet.
func TestAFaultAfterALaunchDoesNotRepeatIt(t *testing.T) {
	a := scoped(t).Own(bridge.FromSliceOn(openCL(t), []int{0}))
	kernel, err := a.Device().Compile(increment, "increment")
	must(t, err)
	stop := failCall(clapi.EnqueueMarkerWithWaitList, 1, cl.ErrOutOfHostMemory)
	const launches = 300 // enough for the queue to be fenced
	for range launches {
		err = errors.Join(err, kernel.Run([]int{1}, a))
	}
	stop()
	want(t, a, []int{launches})
	wantError(t, err, bridge.ErrDriver, "CL_OUT_OF_HOST_MEMORY")
}

// interruptedCopy is a device on which Ctrl-C stops the second copy.
type interruptedCopy struct {
	*opencl.Device
	copies int
}

func (d *interruptedCopy) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	if d.copies++; d.copies == 2 {
		return errs.ErrInterrupted
	}
	return d.Device.Copy(dst, dstAt, src, srcAt, bytes)
}

// Python may repeat a call that was interrupted, and with it the kernel.
func TestCtrlCDoesNotStopAKernelThatHasRun(t *testing.T) {
	cltest.Each(t, func(t *testing.T, hardware *opencl.Device) {
		rigged := &interruptedCopy{Device: hardware}
		d := bridge.DeviceOver(rigged)
		kernel, err := d.Compile(increment, "increment")
		must(t, err)
		a := scoped(t).Own(bridge.FromSliceOn(d, []int{0, 0}))
		must(t, kernel.Run([]int{1}, a.Reshape(2, 1).Index(1))) // is copied, and copied back
		if want(t, a, []int{0, 1}); rigged.copies < 2 {
			t.Error("nothing was interrupted")
		}
	})
}
