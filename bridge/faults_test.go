package bridge_test

import (
	"errors"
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

type array = *bridge.Array

// operationsToBreak take a 2 by 3 matrix and a vector of indices into its rows.
var operationsToBreak = map[string]func(m, v array) (array, error){
	"std":      func(m, _ array) (array, error) { return m.PopStd(1), nil },
	"pow":      func(m, v array) (array, error) { return m.Pow(v), nil },
	"compare":  func(m, v array) (array, error) { return m.AsType(bridge.Uint64).Less(v), nil },
	"reshape":  func(m, _ array) (array, error) { return m.Transpose().Ravel(), nil },
	"picks":    func(m, v array) (array, error) { return m.Index(v.Minimum(1), v), nil },
	"mask":     func(m, _ array) (array, error) { return m.Index(m.Greater(2)), nil },
	"concat":   func(m, _ array) (array, error) { return bridge.Stack(0, m, m.Roll(1, 0)), nil },
	"tile":     func(m, _ array) (array, error) { return m.Tile(2, 2, 2), nil },
	"repeat":   func(m, v array) (array, error) { return m.RepeatEach(v, 1), nil },
	"sort":     func(m, _ array) (array, error) { return m.Sort(0, bridge.Descending).CumSum(0), nil },
	"complex":  func(m, v array) (array, error) { return m.Multiply(1i).IsIn(v), nil },
	"isin":     func(m, v array) (array, error) { return m.IsIn(v), nil },
	"unique":   func(m, _ array) (array, error) { return m.Unique().Bincount(0), nil },
	"products": func(m, v array) (array, error) { return m.TensorDot(m, []int{0}, []int{0}).MatMul(v), nil },
	"move":     func(m, _ array) (array, error) { return m.Transpose().To(cpu).To(m.Device()), nil },
	"overlap":  func(m, _ array) (array, error) { return m, m.Assign(m.Flip()) },
	"scatter":  func(m, v array) (array, error) { return m, m.SetIndex(m.Index(0, v), 0, v) },
}

// Each step of each operation fails in turn. The failure must be reported, leak
// nothing, and leave the operands fit for another try.
func TestDriverFailures(t *testing.T) {
	for name, operation := range operationsToBreak {
		t.Run(name, func(t *testing.T) {
			noLeaks(t)
			hardware := backendtest.Rig(cpubackend.New(), 1<<30)
			hardware.Claims.MemoryBytes = 0 // no cache, so that every allocation is a step
			d := bridge.DeviceOver(hardware)
			try := func(failing int) error {
				var s bridge.Scope
				defer s.Release()
				m, v := s.Own(bridge.FromSliceOn(d, []int{2, 0, 3, 0, 4, 8}, 2, 3)).Add(1), s.Own(bridge.FromSliceOn(d, []int{2, 0, 1}))
				hardware.FailStep(failing)
				a, err := operation(m, v)
				if err == nil {
					_, err = bridge.ToSlice[int](a.AsType(bridge.Int64))
				}
				if hardware.FailStep(0); err != nil {
					want(t, m.Sum(), []int{23})
				}
				return err
			}
			err := try(0)
			must(t, err)
			const setUp = 4 // an allocation and an upload for each operand
			steps := int(hardware.Steps.Load()) - setUp
			for step := 1; step <= steps; step++ {
				if leaked := counted(backend.LiveBuffers, func() { err = try(step) }); leaked != 0 {
					t.Errorf("step %d leaked %d buffers", step, leaked)
				}
				wantError(t, err, bridge.ErrDriver, "rigged")
			}
		})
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

// The same for each call of a real driver. A retry or a fallback may absorb the
// fault, but then the result must be right.
func TestOpenCLFailures(t *testing.T) {
	cltest.Each(t, func(t *testing.T, hardware *opencl.Device) {
		uncached := backendtest.Rig(hardware, 1<<30)
		uncached.Claims.MemoryBytes = 0
		d := bridge.DeviceOver(uncached)
		for name, operation := range operationsToBreak {
			// Each new kernel costs a compile.
			if stress || slices.Contains([]string{"sort", "mask", "move", "overlap", "scatter"}, name) {
				t.Run(name, func(t *testing.T) { failEachCall(t, d, operation) })
			}
		}
	})
}

func failEachCall(t *testing.T, d *bridge.Device, operation func(m, v array) (array, error)) {
	noLeaks(t)
	before := []int{3, 1, 4, 1, 5, 9}
	// try returns the result, and what the matrix holds afterwards.
	try := func(d *bridge.Device, victim clapi.Func, nth int) (result, after []int, hit bool, err error) {
		var s bridge.Scope
		defer s.Release()
		m, v := s.Own(bridge.FromSliceOn(d, before, 2, 3)), s.Own(bridge.FromSliceOn(d, []int{2, 0, 1}))
		stop := failCall(victim, nth, cl.ErrOutOfResources)
		a, err := operation(m, v)
		if err == nil {
			result, err = bridge.ToSlice[int](a.AsType(bridge.Int64))
		}
		hit = stop()
		want(t, v, []int{2, 0, 1})
		return result, elements[int](t, m), hit, err
	}
	right, written, _, err := try(cpu, clapi.FuncCount, 1)
	must(t, err)

	reported := 0
	// Builds go first, since any try that succeeds leaves nothing to build.
	for i := range clapi.FuncCount {
		victim := (clapi.BuildProgram + i) % clapi.FuncCount
		for nth, hit := 1, true; hit; nth++ {
			var result, after []int
			result, after, hit, err = try(d, victim, nth)
			switch {
			case !slices.Equal(after, written) && (err == nil || !slices.Equal(after, before)):
				t.Errorf("call %d of %v: the operand became %v", nth, victim, after)
			case err == nil && !slices.Equal(result, right):
				t.Errorf("call %d of %v: got %v, want %v", nth, victim, result, right)
			case err != nil && !hit:
				t.Fatalf("after a failure of %v, the next try gave: %v", victim, err)
			case err != nil:
				wantError(t, err, bridge.ErrDriver, victim.String()+": CL_OUT_OF_RESOURCES")
				reported++
			}
		}
	}
	if reported == 0 {
		t.Error("no failure was reported")
	}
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
