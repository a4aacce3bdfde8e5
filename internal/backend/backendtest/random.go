package backendtest

import (
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/pcg"
)

func testRandomWords(r *rig) {
	for _, count := range []int{1, 257, 4097, 300_007} {
		r.run(fmt.Sprint(count), func(r *rig) {
			r.skipIfShort(count, 5000)
			out := r.denseInput(dtype.Uint64, count, r.spread(dtype.Uint64))
			request := backend.RandomWords{Out: out.dense(), Count: count, Stream: pcg.Seeded(r.random.Uint64())}
			r.launches(func() error { return request.Run(r.backend) })
			words := make([]uint64, count)
			request.Stream.Fill(words)
			for i, word := range words {
				out.set(guard+i, dtype.Bits{word})
			}
			r.verify(identical, out)
		})
	}
}
