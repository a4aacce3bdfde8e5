package opencl_test

import (
	"bytes"
	"errors"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/errs"
)

func TestRingMovesExactlyItsRange(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		opencl.SeparateMemory(d)
		const margin = 77
		for _, size := range []int{512<<10 + 1, 2 << 20, 3<<20 - 1, 21<<20 + 13} {
			if testing.Short() && size > 3<<20 {
				break
			}
			want := noise(size + 2*margin)
			m := alloc(t, d, len(want), backend.Plain)
			must(t, d.Upload(m, 0, want))
			copy(want[margin:], noise(size))
			must(t, d.Upload(m, margin, want[margin:][:size]))
			if !bytes.Equal(download(t, d, m, 0, len(want)), want) {
				t.Errorf("an upload of %d bytes went wrong", size)
			}
			got := make([]byte, len(want))
			must(t, d.Download(got[margin:][:size], m, margin))
			clear(want[:margin])
			clear(want[margin+size:])
			if !bytes.Equal(got, want) {
				t.Errorf("a download of %d bytes went wrong", size)
			}
		}
		if !opencl.HasRing(d) {
			t.Error("the ring was not used")
		}
	})
}

func TestMappedMemoryNeedsNoRing(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		opencl.SeparateMemory(d)
		want := noise(3 << 20)
		m := alloc(t, d, len(want), backend.Plain)
		pinned := alloc(t, d, len(want)+5, backend.Mapped).HostBytes()[5:]
		copy(pinned, want)
		must(t, d.Upload(m, 0, pinned))
		clear(pinned)
		must(t, d.Download(pinned, m, 0))
		if !bytes.Equal(pinned, want) || opencl.HasRing(d) {
			t.Errorf("right values: %v; ring made: %v", bytes.Equal(pinned, want), opencl.HasRing(d))
		}
	})
}

func TestSmallUploadsOutlastTheBounceBuffer(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		const piece = 10_007
		want := noise(700 * piece)
		m := alloc(t, d, len(want), backend.Plain)
		reused := make([]byte, piece)
		for at := 0; at < len(want); at += piece {
			copy(reused, want[at:])
			must(t, d.Upload(m, at, reused))
		}
		if !bytes.Equal(download(t, d, m, 0, len(want)), want) {
			t.Error("an upload was overwritten before the device read it")
		}
	})
}

func TestCtrlCStopsTheRingWithNothingInFlight(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		opencl.SeparateMemory(d)
		want := noise(32 << 20)
		m := alloc(t, d, len(want), backend.Plain)
		must(t, d.Upload(m, 0, want))
		driver := watch(t)
		driver.before = func(fn clapi.Func) {
			if fn == clapi.EnqueueReadBuffer {
				ctrlC.Store(true)
			}
		}
		err := d.Download(make([]byte, len(want)), m, 0)
		driver.before = nil
		ctrlC.Store(false)
		// The other lanes may finish before the calling one has taken a chunk.
		if err != nil && !errors.Is(err, errs.ErrInterrupted) {
			t.Error(err)
		}
		driver.checkLeaks(t)
		ctrlC.Store(true)
		wantError(t, d.Upload(m, 0, want), errs.ErrInterrupted, "")
		ctrlC.Store(false)
		if !bytes.Equal(download(t, d, m, 0, len(want)), want) {
			t.Error("the block changed")
		}
	})
}
