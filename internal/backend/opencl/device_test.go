package opencl_test

import (
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/errs"
	cl "ndbridge/opencl"
)

func TestBorrowerAndLenderWaitForEachOther(t *testing.T) {
	cltest.Each(t, func(t *testing.T, lender *opencl.Device) {
		borrower, err := opencl.Borrow(lender.Handles())
		must(t, err)
		defer borrower.Close()
		if borrower.Info() != lender.Info() {
			t.Errorf("borrowed %+v from %+v", borrower.Info(), lender.Info())
		}
		// Where a shared block has a host address, only a wait orders its reading.
		m := alloc(t, lender, 1, backend.Shared)
		for _, pair := range [][2]*opencl.Device{{lender, borrower}, {borrower, lender}} {
			worker, reader := pair[0], pair[1]
			must(t, reader.Upload(m, 0, []byte{1}))
			entry := incrementer(t, worker)
			for range 100 {
				must(t, entry.Enqueue(one, one, handle(m)))
			}
			if got := download(t, reader, m, 0, 1)[0]; got != 101 {
				t.Errorf("got %d, want 101", got)
			}
		}
	})
}

func TestAdopt(t *testing.T) {
	for _, adapter := range cltest.Adapters(t) {
		d, stranger := cltest.Open(t, adapter), cltest.Open(t, adapter)
		for _, kind := range []backend.Kind{backend.Plain, backend.Pinned} {
			m := alloc(t, d, 100, kind)
			if got, err := d.Adopt(m.Handle); err != nil || got != m {
				t.Errorf("adopted %+v as %+v, %v", m, got, err)
			}
			_, err := stranger.Adopt(m.Handle)
			wantError(t, err, errs.ErrSharing, "another context")
		}
		_, err := d.Adopt(0)
		wantError(t, err, errs.ErrSharing, "NULL")
	}
}

func TestDevicesThatCannotServeAreRefused(t *testing.T) {
	cltest.Adapters(t)
	for lacking, reason := range map[cl.DeviceInfo]string{
		cl.DeviceEndianLittle: "big-endian", cl.DeviceCompilerAvailable: "no compiler",
	} {
		restore := clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
			if fn == clapi.GetDeviceInfo && f.Args()[1] == uintptr(lacking) {
				return 0, 0 // leaves the answer CL_FALSE
			}
			return f.Forward(fn)
		})
		found, err := opencl.Discover()
		restore()
		if wantError(t, err, errs.ErrDriver, reason); len(found) != 0 {
			t.Errorf("%s: found %d devices", reason, len(found))
		}
	}
}

// .ci/oclgrind runs this to see that the simulator would report a race.
func TestOclgrindIsGivenARace(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		if d.Info().Platform != "Oclgrind" {
			t.Skip("needs Oclgrind")
		}
		entry, err := load(d, "kernel void race(global int *a) { *a = get_global_id(0); }", "race")
		must(t, err)
		must(t, entry.Enqueue([]int{2}, one, handle(alloc(t, d, 4, backend.Plain))))
		must(t, d.Finish())
	})
}

// answer makes every device give a text for a property.
func answer(texts map[cl.DeviceInfo]string) (restore func()) {
	return clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
		if fn != clapi.GetDeviceInfo || texts[cl.DeviceInfo(f.Args()[1])] == "" {
			return f.Forward(fn)
		}
		text := texts[cl.DeviceInfo(f.Args()[1])]
		f.Words[0] = uintptr(len(text))
		copy(unsafe.Slice((*byte)(clapi.Pointer(f.Args()[3])), f.Args()[2]), text)
		return 0, 0
	})
}

func TestAnEmbeddedDeviceNeeds64BitIntegers(t *testing.T) {
	cltest.Adapters(t)
	for extension, usable := range map[string]bool{"cl_khr_fp16": false, "cles_khr_int64": true} {
		restore := answer(map[cl.DeviceInfo]string{cl.DeviceProfile: "EMBEDDED_PROFILE", cl.DeviceExtensions: extension})
		found, err := opencl.Discover()
		restore()
		if len(found) == 0 || (found[0].Info().Unusable == "") != usable {
			t.Errorf("with %s: found %d devices, and %v", extension, len(found), err)
		} else if !usable {
			wantError(t, err, errs.ErrDriver, "has no 64-bit integers")
		}
	}
}

func TestARefusedLaunchAsksForAPlainerKernel(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		m, entry, driver := alloc(t, d, 1, backend.Plain), incrementer(t, d), watch(t)
		for _, c := range []struct {
			fn      clapi.Func
			status  cl.Status
			plainer bool
		}{
			{clapi.EnqueueNDRangeKernel, cl.ErrOutOfResources, true},
			{clapi.EnqueueNDRangeKernel, cl.ErrInvalidWorkGroupSize, true},
			{clapi.EnqueueNDRangeKernel, cl.ErrMemObjectAllocationFailure, false},
			{clapi.Flush, cl.ErrOutOfResources, false}, // the kernel may have run
		} {
			opencl.ClaimNVIDIA(d, false)
			driver.fail = func(fn clapi.Func) int32 { return map[clapi.Func]int32{c.fn: int32(c.status)}[fn] }
			if err := entry.Enqueue(one, one, handle(m)); err == nil || codegen.NeedsPlainer(err) != c.plainer {
				t.Errorf("%v from %v gave %v", c.status, c.fn, err)
			}
		}
		driver.fail = nil
	})
}
