package backendtest

import (
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

func testScan(r *rig) {
	r.run("sum", func(r *rig) {
		r.eachType(summable, []dtype.DType{dtype.Int64, dtype.Float32}, func(r *rig, t dtype.DType) {
			testTotals(r, kernel.Sum, t)
		})
	})
	r.run("prod", func(r *rig) {
		r.eachType(summable, []dtype.DType{dtype.Complex64}, func(r *rig, t dtype.DType) {
			testTotals(r, kernel.Prod, t)
		})
	})
	r.run("range", func(r *rig) { r.eachFloat(testRunningProductRange) })
	r.run("repeatable", func(r *rig) {
		const t, length = dtype.Float32, 300_007
		in, out := r.denseInput(t, length, r.spread(t)), r.denseOutput(t, length)
		r.repeatable(out, func() { r.scan(kernel.Sum, out, in, [3]int{1, length, 1}) })
	})
}

func (r *rig) scan(how kernel.Reduction, out, in *buffer, shape [3]int) {
	r.Helper()
	r.launches(func() error {
		return backend.Scan{
			Scratch: r.scratch, Reduction: how, Type: in.dtype, Out: out.dense(), In: in.dense(),
			Outer: shape[0], Length: shape[1], Inner: shape[2],
		}.Run(r.backend)
	})
}

func testTotals(r *rig, how kernel.Reduction, t dtype.DType) {
	shapes := [][3]int{{3001, 3, 1}, {33, 257, 1}, {3, 20_011, 1}, {5, 1, 7}, {1, 3, 3001}, {5, 67, 33}, {2, 10_007, 3}}
	for _, n := range lengths() {
		shapes = append(shapes, [3]int{1, n, 1})
	}
	for _, shape := range shapes {
		r.run(fmt.Sprint(shape), func(r *rig) { r.checkScan(how, t, shape, r.exact(how, t, shape[1]), equal) })
	}
}

// checkScan compares a scan with totals that are taken one step after another.
func (r *rig) checkScan(how kernel.Reduction, t dtype.DType, shape [3]int, values source, match matcher) {
	r.Helper()
	outer, length, inner := shape[0], shape[1], shape[2]
	count := outer * length * inner
	r.skipIfShort(count, 12_000)
	in, out := r.denseInput(t, count, values), r.denseOutput(t, count)
	r.scan(how, out, in, shape)
	for i := range count {
		total := in.at(guard + i)
		if i/inner%length > 0 {
			total = accumulate(how, t, out.at(guard+i-inner), total)
		}
		out.set(guard+i, total)
	}
	r.verify(match, out, in)
}
