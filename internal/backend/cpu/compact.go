package cpu

import (
	"encoding/binary"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

const (
	maskChunk = 1 << 16
	// The times for one element of a mask, and for one that is listed.
	maskTime, listTime split.Nanos = 0.1, 1
)

// Compact counts a mask's true elements, and lists their positions if asked.
func (*Device) Compact(r backend.Compact) (int, error) {
	backend.KernelsLaunched.Add(1)
	mask := strided.Elements[byte](r.Mask, r.Length)
	chunk := func(i int) []byte { return mask[i*maskChunk : min((i+1)*maskChunk, len(mask))] }
	job := split.Job{Items: split.Count(r.Length, maskChunk), Time: maskTime * split.Nanos(r.Length), Interruptible: true}
	starts := make([]int, job.Items+1)
	err := job.Run(func(_, from, to int) {
		for i := from; i < to; i++ {
			starts[i+1] = countTrue(chunk(i))
		}
	})
	for i := range job.Items {
		starts[i+1] += starts[i]
	}
	if count := starts[job.Items]; err != nil || r.Count == 0 {
		return count, err
	}
	out := strided.Elements[int64](r.Out, r.Count)
	clear(out[min(starts[job.Items], r.Count):])
	job.Time += listTime * split.Nanos(r.Count)
	return r.Count, job.Run(func(_, from, to int) {
		for i := from; i < to; i++ {
			listTrue(out[min(starts[i], r.Count):min(starts[i+1], r.Count)], chunk(i), i*maskChunk)
		}
	})
}

// trueBits has the top bit of each of eight bytes set, where that is not zero.
func trueBits(eight []byte) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	word := binary.LittleEndian.Uint64(eight)
	return (word&low + low | word) &^ low
}

func countTrue(mask []byte) (count int) {
	for ; len(mask) >= 32; mask = mask[32:] {
		count += bits.OnesCount64(trueBits(mask) | trueBits(mask[8:])>>1 | trueBits(mask[16:])>>2 | trueBits(mask[24:])>>3)
	}
	for _, b := range mask {
		count += int(min(b, 1))
	}
	return count
}

// listTrue fills out with the positions of true elements, from first.
func listTrue(out []int64, mask []byte, first int) {
	const gather = 0x0002040810204081 // moves the top bits of the bytes into the last
	n := 0
	for ; len(mask) >= 64; mask, first = mask[64:], first+64 {
		var set uint64
		for i := 0; i < 64; i += 8 {
			set |= trueBits(mask[i:i+8]) * gather >> 56 << i
		}
		for ; set != 0 && n < len(out); set &= set - 1 {
			out[n] = int64(first + bits.TrailingZeros64(set))
			n++
		}
	}
	for i, b := range mask {
		if b != 0 && n < len(out) {
			out[n] = int64(first + i)
			n++
		}
	}
	clear(out[n:])
}
