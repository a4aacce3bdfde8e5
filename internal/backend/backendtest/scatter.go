package backendtest

import (
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testScatter(r *rig) {
	r.eachType(dtype.All, []dtype.DType{dtype.Uint8, dtype.Float32, dtype.Complex128}, func(r *rig, t dtype.DType) {
		sizes := [][2]int{{1, 1}, {1, 1025}, {257, 255}, {100_003, 33}, {5, 20_011}, {40_009, 70_001}}
		if stress {
			sizes = append(sizes, [2]int{2_000_003, 4_200_003})
		}
		for _, size := range sizes {
			length, count := size[0], size[1]
			r.run(fmt.Sprint(size), func(r *rig) {
				testStores(r, length, backend.Scatter{Type: t, Count: count})
				testStores(r, length, backend.Scatter{Type: t, Count: count, Broadcast: true})
				testStores(r, length, backend.Scatter{Type: t, Count: min(count, length), Distinct: true})
				testStores(r, length, backend.Scatter{Type: t, Count: min(count, length), Distinct: true, Broadcast: true})
			})
		}
	})
}

// testStores completes a request with operands, and checks what it stores in an
// output of the given length.
func testStores(r *rig, length int, request backend.Scatter) {
	r.Helper()
	r.skipIfShort(request.Count, 5000)
	targets := r.between(dtype.Int64, 0, length-1)
	if request.Distinct {
		order := make([]dtype.Bits, length)
		for i, position := range r.random.Perm(length) {
			order[i] = dtype.Bits{uint64(position)}
		}
		targets = replay(order)
	}
	skips := r.oneOf(dtype.FromInt(dtype.Int64, -1), dtype.FromInt(dtype.Int64, -1<<40))
	positions := r.denseInput(dtype.Int64, request.Count, r.mix(targets, skips, 8))
	step := 1
	if request.Broadcast {
		step = 0
	}
	values := r.denseInput(request.Type, 1+step*(request.Count-1), r.spread(request.Type))
	out := r.newBuffer(request.Type, 0, length, nil)

	request.Scratch, request.Out = r.scratch, out.memory
	request.Positions, request.Values = positions.dense(), values.dense()
	r.launches(func() error { return request.Run(r.backend) })
	for i := range request.Count {
		if position := int(positions.at(guard + i)[0]); position >= 0 {
			out.set(position, values.at(guard+i*step))
		}
	}
	r.verify(identical, out, positions, values)
}
