package backendtest

import (
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testCompact(r *rig) {
	for _, length := range lengths() {
		for _, period := range []int{1, 2, 300} {
			r.run(fmt.Sprint(length, " by ", period), func(r *rig) {
				truths := r.oneOf(dtype.Bits{1}, dtype.Bits{2}, dtype.Bits{0x80}, dtype.Bits{0xff})
				mask := r.newView(dtype.Bool, shifted(3)([]int{length}), r.mix(r.oneOf(dtype.Bits{}), truths, period))
				var want []int
				for i := range length {
					if mask.at(3 + i)[0] != 0 {
						want = append(want, i)
					}
				}
				request := backend.Compact{Scratch: r.scratch, Mask: backend.Dense{Memory: mask.memory, Offset: 3}, Length: length}
				count, err := request.Run(r.backend)
				if r.must(err); count != len(want) {
					r.Fatalf("counted %d, want %d", count, len(want))
				}
				out := r.newView(dtype.Int64, contiguous([]int{count + 1}), nil)
				request.Room = func(asked int) (backend.Dense, error) {
					if asked != count || asked == 0 {
						r.Errorf("room for %d of %d was asked for", asked, count)
					}
					return backend.Dense{Memory: out.memory}, nil
				}
				_, err = request.Run(r.backend)
				r.must(err)
				for i, position := range want {
					out.set(i, dtype.Bits{uint64(position)})
				}
				r.verify(identical, out.buffer)
			})
		}
	}
}
