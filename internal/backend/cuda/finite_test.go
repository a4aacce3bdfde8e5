package cuda

import (
	"math"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
)

// The check is a program, so any device behind package gpu can run it.
func TestAllFinite(t *testing.T) {
	cltest.Each(t, func(t *testing.T, other *opencl.Device) {
		d := &Device{Device: other.Device, kernels: map[string]backend.Kernel{}}
		numbers := make([]float32, 10_000)
		block, err := d.Alloc(4*len(numbers), backend.Plain)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Free(block)
		for last, want := range map[float64]bool{-3e38: true, math.Inf(1): false, math.NaN(): false} {
			numbers[len(numbers)-1] = float32(last)
			if err := d.Upload(block, 0, unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), 4*len(numbers))); err != nil {
				t.Fatal(err)
			}
			got, err := d.allFinite(backend.Scratch{Pool: d}, dtype.Complex64, backend.Dense{Memory: block}, len(numbers)/2)
			if got != want || err != nil {
				t.Errorf("with %v: got %v and %v", last, got, err)
			}
		}
	})
}
