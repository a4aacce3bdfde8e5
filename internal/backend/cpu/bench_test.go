package cpu_test

import (
	"cmp"
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
)

const (
	side  = 4096
	large = side * side
)

// measure also reports the time spent on all cores, which a busy machine disturbs
// less than the time that passes.
func measure(b *testing.B, work func() error) {
	spent := func() float64 {
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
			b.Fatal(err)
		}
		return float64(now.Nano())
	}
	err := work() // faults the output's pages in
	b.ReportAllocs()
	start := spent()
	for b.Loop() {
		err = cmp.Or(err, work())
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric((spent()-start)/float64(b.N), "core-ns/op")
}

func BenchmarkProgram(b *testing.B) {
	for _, l := range []launch{
		{name: "add8", build: kerneltest.Add, shape: []int{8}},
		{name: "sum8", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{1, 8}},
		{name: "add64K", build: kerneltest.Add, shape: []int{1 << 16}},
		{name: "add", build: kerneltest.Add, shape: []int{large}},
		{name: "exp", build: exp, shape: []int{large}},
		{name: "chain", build: kerneltest.Chain, shape: []int{large}},
		{name: "stepped", build: kerneltest.Copy, shape: []int{large / 2}, strides: [][]int{{2}}},
		{name: "transpose", build: kerneltest.Copy, shape: []int{side, side}, strides: [][]int{{1, side}}},
		{name: "transposeNarrow", build: kerneltest.Copy, shape: []int{3, large / 4}, strides: [][]int{{1, 3}}},
		{name: "addRowToNarrow", build: kerneltest.Add, shape: []int{large / 4, 3}, strides: [][]int{{0, 1}}},
		{name: "addColumnToNarrow", build: kerneltest.Add, shape: []int{large / 4, 3}, strides: [][]int{{1, 0}}},
		{name: "addColumn", build: kerneltest.Add, shape: []int{side, side}, strides: [][]int{{1, 0}}},
		{name: "sum", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{1, large}},
		{name: "distance", build: kerneltest.SquaredDifference, reduction: kernel.Sum, shape: []int{1, large}},
		{name: "sumRows", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{side, side}},
		{name: "sumRowsOf64", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{large / 64, 64}},
		{name: "sumRowsOf16", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{large / 16, 16}},
		{name: "sumRowsOf3", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{large / 4, 3}},
		{name: "sumColumns", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{side, side}, strides: [][]int{{1, side}}},
		{name: "sum3Columns", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{3, large / 4}, strides: [][]int{{1, 3}}},
		{name: "sumColumnsOf3", build: kerneltest.Copy, reduction: kernel.Sum, shape: []int{large / 4, 3}, strides: [][]int{{1, large / 4}}},
		{name: "argmax", build: kerneltest.Copy, reduction: kernel.ArgMax, shape: []int{1, large}},
		{name: "argmaxColumns", build: kerneltest.Copy, reduction: kernel.ArgMax, shape: []int{side, side}, strides: [][]int{{1, side}}},
	} {
		b.Run(l.name, func(b *testing.B) {
			k, request := l.prepare(b, cpu.New())
			measure(b, func() error { return k.Run(request) })
		})
	}
}

func BenchmarkCopy(b *testing.B) {
	d := cpu.New()
	src, touched := random[float32](b, d, large), random[float32](b, d, large)
	b.Run("touched", func(b *testing.B) {
		measure(b, func() error { return d.Copy(touched, 0, src, 0, src.Bytes) })
	})
	b.Run("fresh", func(b *testing.B) {
		measure(b, func() error {
			fresh, err := d.Alloc(src.Bytes, backend.Plain)
			if err != nil {
				return err
			}
			defer d.Free(fresh)
			return d.Copy(fresh, 0, src, 0, src.Bytes)
		})
	})
}

func BenchmarkSort(b *testing.B) {
	const n = large / 4
	d := cpu.New()
	out := backend.Dense{Memory: alloc(b, d, 8*n)}
	for _, in := range []struct {
		dtype.DType
		backend.Memory
	}{{dtype.Float32, random[float32](b, d, n)}, {dtype.Float64, random[float64](b, d, n)}} {
		for _, length := range []int{16, 1024, n} {
			for _, positions := range []bool{false, true} {
				b.Run(fmt.Sprintf("%s/length=%d/positions=%t", in.DType, length, positions), func(b *testing.B) {
					request := backend.Sort{
						Scratch: backend.Scratch{Pool: d}, Type: in.DType, Out: out, In: backend.Dense{Memory: in.Memory},
						Rows: n / length, Length: length, Positions: positions,
					}
					measure(b, func() error { return d.Sort(request) })
				})
			}
		}
	}
}

func BenchmarkScan(b *testing.B) {
	d := cpu.New()
	out, in := backend.Dense{Memory: alloc(b, d, 4*large)}, backend.Dense{Memory: random[float32](b, d, large)}
	for _, s := range [][3]int{{1, large, 1}, {side, side, 1}, {1, side, side}, {large / 4, 4, 1}} {
		b.Run(fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]), func(b *testing.B) {
			request := backend.Scan{Reduction: kernel.Sum, Type: dtype.Float32, Out: out, In: in, Outer: s[0], Length: s[1], Inner: s[2]}
			measure(b, func() error { return d.Scan(request) })
		})
	}
}

func BenchmarkMatMul(b *testing.B) {
	d := cpu.New()
	for _, t := range []dtype.DType{dtype.Float32, dtype.Int32} {
		for _, s := range [][4]int{{1, 512, 512, 512}, {1, 2048, 1, 2048}, {1, 1, 2048, 2048}, {100_000, 3, 3, 3}} {
			batch, m, n, k := s[0], s[1], s[2], s[3]
			b.Run(fmt.Sprintf("%s/%dx%dx%dx%d", t, batch, m, n, k), func(b *testing.B) {
				request := backend.MatMul{
					Scratch: backend.Scratch{Pool: d}, Type: t, Batch: batch, M: m, N: n, K: k,
					Out: backend.Dense{Memory: alloc(b, d, 4*batch*m*n)},
					A:   backend.Operand{Memory: random[float32](b, d, batch*m*k), Strides: []int{m * k, k, 1}},
					B:   backend.Operand{Memory: random[float32](b, d, batch*k*n), Strides: []int{k * n, n, 1}},
				}
				measure(b, func() error { return d.MatMul(request) })
			})
		}
	}
}
