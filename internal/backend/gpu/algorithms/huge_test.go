package algorithms_test

import (
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// Every algorithm works past 2³² elements. The data never visits the host.
func TestHugeArrays(t *testing.T) {
	const side, count = 65537, 65537 * 65537
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		if info := d.Info(); !stress || !info.GPU || info.MaxAlloc < 4*count || info.MemoryBytes < 12*count {
			t.Skip("needs NDBRIDGE_STRESS=1 and a GPU of 48 GiB")
		}
		r := newRig(t, d, d, d)
		ones, out := r.alloc(4*count), r.alloc(4*count)
		expectAt := func(what string, of backend.Dense, at int, want ...byte) {
			of.Offset = at
			expect(r, what, of, want)
		}

		one := backend.Operand{Memory: upload(r, []int32{1}).Memory, Strides: []int{0, 0, 0}}
		must(t, r.MatMul(backend.MatMul{
			Scratch: r.scratch, Type: dtype.Int32, Out: ones, A: one, B: one, Batch: 1, M: side, N: side, K: 1,
		}))
		must(t, r.Scan(backend.Scan{
			Scratch: r.scratch, Reduction: kernel.Sum, Type: dtype.Uint32, Out: out, In: ones,
			Outer: 1, Length: count, Inner: 1,
		}))
		expectAt("last total", out, 4*(count-1), bytesOf([]uint32{count % (1 << 32)})...)

		// As bytes, the ones are three zeros for each one.
		const length, zeros = 6 << 30, 6 << 30 / 4 * 3
		must(t, r.Sort(backend.Sort{Scratch: r.scratch, Type: dtype.Uint8, Out: out, In: ones, Rows: 1, Length: length}))
		places := output[int64](r, 3)
		must(t, r.Search(backend.Search{
			Type: dtype.Uint8, Out: places, Sorted: out, Values: upload(r, []byte{0, 1, 2}), Length: length, Count: 3,
		}))
		expect(r, "places", places, []int64{0, zeros, length})

		must(t, r.Scatter(backend.Scatter{
			Scratch: r.scratch, Type: dtype.Uint8, Out: out.Memory, Count: 3,
			Positions: upload(r, []int64{zeros, zeros, zeros - 1<<32}), Values: upload(r, []byte{7, 8, 9}),
		}))
		expectAt("scattered", out, zeros-1, 0, 8, 1)
	})
}
