package codegen_test

import (
	"math/rand/v2"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/layout"
)

type benchmarkCase struct {
	name      string
	reduction kernel.Reduction
	write     func(*kerneltest.Builder)
	shape     []int
	strides   [][]int
}

// benchmarkCases are launches over about side×side float32 values.
func benchmarkCases(side int) []benchmarkCase {
	n, tall := side*side, side*side/1000*15
	across := func(columns int) [][]int { return [][]int{{1, columns}} }
	const none, sum = kernel.NoReduction, kernel.Sum
	return []benchmarkCase{
		{"add", none, kerneltest.Add, []int{n}, nil},
		{"chain", none, kerneltest.Chain, []int{n}, nil},
		{"add scalar array", none, kerneltest.Add, []int{n}, [][]int{{1}, {0}}},
		{"add row", none, kerneltest.Add, []int{side, side}, [][]int{{side, 1}, {0, 1}}},
		{"add row of 100", none, kerneltest.Add, []int{n / 100, 100}, [][]int{{100, 1}, {0, 1}}},
		{"add row of 3", none, kerneltest.Add, []int{n / 3, 3}, [][]int{{3, 1}, {0, 1}}},
		{"transpose", none, kerneltest.Copy, []int{side, side}, across(side)},
		{"sum", sum, kerneltest.Copy, []int{1, n}, nil},
		{"distance", sum, kerneltest.SquaredDifference, []int{1, n}, nil},
		{"argmax", kernel.ArgMax, kerneltest.Copy, []int{1, n}, nil},
		{"sum rows", sum, kerneltest.Copy, []int{side, side}, nil},
		{"sum columns", sum, kerneltest.Copy, []int{side, side}, across(side)},
		{"sum rows of 100", sum, kerneltest.Copy, []int{n / 100, 100}, nil},
		{"sum 100 columns", sum, kerneltest.Copy, []int{100, n / 100}, across(100)},
		{"sum rows of 3", sum, kerneltest.Copy, []int{n / 3, 3}, nil},
		{"sum 3 columns", sum, kerneltest.Copy, []int{3, n / 3}, across(3)},
		{"sum few rows of 3", sum, kerneltest.Copy, []int{tall, 3}, nil},
		{"sum 3 short columns", sum, kerneltest.Copy, []int{3, tall}, across(3)},
	}
}

// bench holds an output and three inputs of random values.
type bench struct {
	*opencl.Device
	pool   *backend.Pool
	side   int
	blocks [4]backend.Memory
}

func newBench(t testing.TB, d *opencl.Device) *bench {
	b := &bench{Device: d, side: 4096}
	if b.Info().GPU {
		b.side = 8192
	}
	b.pool = backend.NewPool(b.Device, b.Info())
	t.Cleanup(b.pool.Trim)
	values := make([]float32, b.side*b.side)
	for i := range values {
		values[i] = rand.Float32()
	}
	for i := range b.blocks {
		b.blocks[i] = upload(t, d, values)
	}
	return b
}

// prepare returns a function that launches a case some times, and waits.
func (b *bench) prepare(t testing.TB, c benchmarkCase) func(times int) {
	p := program(dtype.Float32, c.reduction, c.write)
	k, err := codegen.Prepare(b.Device, p)
	must(t, err)
	l := launchOf(p, b.pool, c.shape, c.strides...)
	l.Out.Memory = b.blocks[0]
	for slot := range l.Inputs {
		l.Inputs[slot].Memory = b.blocks[1+slot]
	}
	return func(times int) {
		for range times {
			must(t, k.Run(l))
		}
		must(t, b.Finish())
	}
}

func BenchmarkKernels(b *testing.B) { cltest.Each(b, benchmarkKernels) }

func benchmarkKernels(b *testing.B, d *opencl.Device) {
	bench := newBench(b, d)
	for _, c := range benchmarkCases(bench.side) {
		b.Run(c.name, func(b *testing.B) {
			run := bench.prepare(b, c)
			run(1)
			b.ResetTimer()
			run(b.N)
			b.ReportMetric(float64(b.N*layout.Size(c.shape))/float64(b.Elapsed().Nanoseconds()), "values/ns")
		})
	}
}
