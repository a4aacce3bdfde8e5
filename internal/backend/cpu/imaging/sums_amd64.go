//go:build !purego

package imaging

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"ndbridge/internal/backend"
)

// sumBlock is the number of float64 sums that sumBlocks keeps in registers.
const sumBlock = 16

// sumBlocks does what summing does, for whole blocks. sign is xored into the second of a pair.
//
//go:noescape
func sumBlocks(out, in unsafe.Pointer, blocks int, offsets *int, weights *float64, taps int, sign uint64, paired bool)

// vectorized returns a quicker filter with the bits of a plain one that sums float64.
func vectorized(r *backend.Stencil, plain filter) filter {
	if !cpu.X86.HasAVX2 {
		return plain
	}
	var sign uint64
	if r.Op == backend.StencilOddSum {
		sign = 1 << 63
	}
	run := func(out, in unsafe.Pointer, first, blocks int) {
		sumBlocks(unsafe.Add(out, 8*first), unsafe.Add(in, 8*first), blocks,
			&r.Offsets[0], &r.Weights[0], len(r.Offsets), sign, r.Op != backend.StencilSum)
	}
	return func(out, in unsafe.Pointer, n int) {
		if n < sumBlock {
			plain(out, in, n)
			return
		}
		run(out, in, 0, n/sumBlock)
		if n%sumBlock != 0 {
			run(out, in, n-sumBlock, 1)
		}
	}
}
