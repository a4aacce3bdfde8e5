package opencl_test

import (
	"slices"
	"testing"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
)

func TestOnlyChangedArgumentsAreSet(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		kernel, a, b := incrementer(t, d), alloc(t, d, 1, backend.Plain), alloc(t, d, 1, backend.Plain)
		must(t, d.Upload(a, 0, []byte{0}))
		must(t, d.Upload(b, 0, []byte{0}))
		sets := 0
		defer clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
			if fn == clapi.SetKernelArg {
				sets++
			}
			return f.Forward(fn)
		})()
		var counts []int
		for i, m := range []backend.Memory{a, a, b, b, b} {
			if i == 4 { // A new buffer may have the handle of one that was set and freed.
				alloc(t, d, 1, backend.Plain)
			}
			must(t, kernel.Enqueue(one, one, handle(m)))
			counts = append(counts, sets)
		}
		if want := []int{1, 1, 2, 2, 3}; !slices.Equal(counts, want) {
			t.Errorf("arguments set so far: %v, want %v", counts, want)
		}
		if x, y := download(t, d, a, 0, 1)[0], download(t, d, b, 0, 1)[0]; x != 2 || y != 3 {
			t.Errorf("the buffers hold %d and %d, want 2 and 3", x, y)
		}
	})
}

func TestTimedKernelsKeepTheirPlaceInTheQueue(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		const size = 1 << 16
		kernel, m := incrementer(t, d), alloc(t, d, size, backend.Plain)
		start := time.Now()
		d.StartTimer()
		must(t, d.Upload(m, 0, make([]byte, size)))
		must(t, kernel.Enqueue([]int{size}, nil, handle(m)))
		took, elapsed := d.StopTimer(), time.Since(start)
		must(t, kernel.Enqueue([]int{size}, nil, handle(m)))
		if got := download(t, d, m, size-1, 1)[0]; got != 2 {
			t.Errorf("the last byte is %d, want 2", got)
		}
		if took > elapsed || took == 0 && d.Info().Platform == "Portable Computing Language" {
			t.Errorf("the kernel took %v of %v", took, elapsed)
		}
	})
}
