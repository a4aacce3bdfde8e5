package algorithms_test

import (
	"fmt"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// recycler keeps scratch memory between runs, as the real pool does.
type recycler struct {
	backend.Allocator
	idle []backend.Memory
}

func (p *recycler) Free(block backend.Memory) { p.idle = append(p.idle, block) }

func (p *recycler) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	i := slices.IndexFunc(p.idle, func(block backend.Memory) bool { return block.Bytes >= bytes })
	if i < 0 {
		return p.Allocator.Alloc(bytes, kind)
	}
	block := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return block, nil
}

// bench has count random float32s, and room for as many int64s.
type bench struct {
	*rig
	count   int
	in, out backend.Dense
}

func BenchmarkAlgorithms(b *testing.B) {
	cltest.Each(b, func(b *testing.B, d *opencl.Device) {
		s := newBench(b, d)
		s.scan()
		s.sort()
		s.search()
		s.scatter()
		s.matMul()
	})
}

func newBench(b *testing.B, h *opencl.Device) bench {
	count := 1 << 22
	if h.Info().GPU {
		count = 1 << 26
	}
	pool := &recycler{Allocator: h}
	b.Cleanup(func() {
		for _, block := range pool.idle {
			h.Free(block)
		}
	})
	r := newRig(b, h, h, pool)
	return bench{r, count, upload(r, generate(count, r.random.Float32)), output[int64](r, count)}
}

// measure times work to its end, after one run that compiles it.
func (s bench) measure(name string, work func() error) {
	s.TB.(*testing.B).Run(name, func(b *testing.B) {
		run := func() {
			must(b, work())
			must(b, s.hardware.Finish())
		}
		run()
		for b.Loop() {
			run()
		}
	})
}

func (s bench) scan() {
	for _, shape := range [][2]int{{s.count, 1}, {8192, 1}, {4, 1}, {s.count / 4, 4}, {s.count / 64, 64}, {s.count / 8192, 8192}, {16, 1024}} {
		request := backend.Scan{
			Scratch: s.scratch, Reduction: kernel.Sum, Type: dtype.Float32, Out: s.out, In: s.in,
			Outer: s.count / shape[0] / shape[1], Length: shape[0], Inner: shape[1],
		}
		s.measure(fmt.Sprintf("Scan/%dx%dx%d", request.Outer, shape[0], shape[1]), func() error { return s.Scan(request) })
	}
}

func (s bench) sort() {
	for _, length := range []int{s.count, 8192, 128, 4} {
		for _, positions := range []bool{false, true} {
			request := backend.Sort{
				Scratch: s.scratch, Type: dtype.Float32, Out: s.out, In: s.in,
				Rows: s.count / length, Length: length, Positions: positions,
			}
			s.measure(fmt.Sprintf("Sort/%dx%d/positions=%v", request.Rows, length, positions), func() error { return s.Sort(request) })
		}
	}
}

func (s bench) search() {
	const length = 1 << 20
	sorted := output[float32](s.rig, length)
	must(s, s.Sort(backend.Sort{Scratch: s.scratch, Type: dtype.Float32, Out: sorted, In: s.in, Rows: 1, Length: length}))
	s.measure(fmt.Sprint("Search/", s.count, "in", length), func() error {
		return s.Search(backend.Search{Type: dtype.Float32, Out: s.out, Sorted: sorted, Values: s.in, Length: length, Count: s.count})
	})
}

func (s bench) scatter() {
	for _, targets := range []int{s.count, 1000} {
		positions := upload(s.rig, generate(s.count/4, func() int64 { return s.random.Int64N(int64(targets)) }))
		s.measure(fmt.Sprint("Scatter/", s.count/4, "to", targets), func() error {
			return s.Scatter(backend.Scatter{
				Scratch: s.scratch, Type: dtype.Float32, Out: s.out.Memory, Positions: positions, Values: s.in, Count: s.count / 4,
			})
		})
	}
}

func (s bench) matMul() {
	side := 1024
	if s.hardware.Info().GPU {
		side = 4096
	}
	// An operand's order is N for row by row, and T for column by column.
	operand := func(order byte, rows, columns int) backend.Operand {
		if order == 'T' {
			return backend.Operand{Memory: s.in.Memory, Strides: []int{rows * columns, 1, rows}}
		}
		return backend.Operand{Memory: s.in.Memory, Strides: []int{rows * columns, columns, 1}}
	}
	for _, c := range []struct {
		element        dtype.DType
		orders         string
		batch, m, n, k int
	}{
		{dtype.Float32, "NN", 1, side, side, side},
		{dtype.Float32, "NT", 1, side, side, side},
		{dtype.Float32, "TN", 1, side, side, side},
		{dtype.Float32, "NN", 1, side - 1, side - 1, side - 1},
		{dtype.Float32, "NN", 1, side / 4, side / 4, side / 4},
		{dtype.Float32, "NN", 1, 2 * side, 1, 2 * side},
		{dtype.Float32, "TN", 1, 2 * side, 1, 2 * side},
		{dtype.Float32, "NN", 1, s.count / 100, 1, 100},
		{dtype.Float32, "NN", 1, 1, 1, s.count},
		{dtype.Float32, "NN", s.count / 16, 4, 4, 4},
		{dtype.Float32, "TN", 1, 100, 100, s.count / 100},
		{dtype.Complex64, "NN", 1, side / 2, side / 2, side / 2},
	} {
		request := backend.MatMul{
			Scratch: s.scratch, Type: c.element, Out: s.out, Batch: c.batch, M: c.m, N: c.n, K: c.k,
			A: operand(c.orders[0], c.m, c.k), B: operand(c.orders[1], c.k, c.n),
		}
		name := fmt.Sprintf("MatMul/%s/%s/%dx%dx%dx%d", c.element, c.orders, c.batch, c.m, c.n, c.k)
		s.measure(name, func() error { return s.MatMul(request) })
	}
}
