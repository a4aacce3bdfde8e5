package backendtest

import (
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testTally(r *rig) {
	integers := ordered[1:9]
	r.eachType(integers, []dtype.DType{dtype.Uint8, dtype.Int64}, func(r *rig, t dtype.DType) {
		for _, size := range [][2]int{{1, 1}, {33, 100}, {4097, 3}, {5003, 7000}, {200_003, 90}} {
			r.run(fmt.Sprint(size), func(r *rig) { testBins(r, t, size[0], size[1]) })
		}
	})
}

// testBins draws some values that lie beyond the bins, or below them.
func testBins(r *rig, t dtype.DType, count, bins int) {
	r.skipIfShort(count, 6000)
	width := ^uint64(0) >> (64 - 8*t.Size())
	in := r.denseInput(t, count, func() dtype.Bits { return dtype.Bits{uint64(r.random.IntN(bins+2)-1) & width} })
	out, counts := r.denseOutput(dtype.Int64, bins), make([]uint64, bins)
	r.launches(func() error {
		return backend.Tally{Scratch: r.scratch, Type: t, Out: out.dense(), In: in.dense(), Count: count, Bins: bins}.Run(r.backend)
	})
	for i := range count {
		if bin := in.at(guard + i)[0] & width; bin < uint64(bins) {
			counts[bin]++
		}
	}
	for bin, count := range counts {
		out.set(guard+bin, dtype.Bits{count})
	}
	r.verify(identical, out, in)
}
