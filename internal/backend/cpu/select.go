package cpu

import (
	"math"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
)

const (
	runByteTime split.Nanos = 0.06
	// rowsAhead is how many short runs early one is prefetched.
	rowsAhead, shortRunBytes = 4, 1024
)

// TakeRuns copies runs from anywhere in an array.
func (*Device) TakeRuns(r backend.TakeRuns) error {
	backend.KernelsLaunched.Add(1)
	offsets, bytes := strided.Elements[int64](r.Offsets, r.Count), r.Length*r.Size
	out, source := r.Out.Memory.HostBytes()[r.Out.Offset*r.Size:], r.Source.Memory.HostBytes()
	start := func(i int) int { return (r.Source.Offset + int(offsets[i])) * r.Size }
	job := split.Job{Items: r.Count, Time: runByteTime * split.Nanos(r.Count*bytes), Interruptible: true}
	return job.Run(func(_, from, to int) {
		for i := from; i < to; i++ {
			if bytes <= shortRunBytes && i+rowsAhead < to {
				strided.Prefetch(uintptr(r.Source.Memory.Host)+uintptr(start(i+rowsAhead)), bytes)
			}
			copy(out[i*bytes:], source[start(i):][:bytes])
		}
	})
}

// MoveMasked packs or unpacks the elements under a mask.
func (*Device) MoveMasked(r backend.MoveMasked) error {
	backend.KernelsLaunched.Add(1)
	bySize := [...]func(*backend.MoveMasked) error{
		moveMasked[uint8], moveMasked[uint16], moveMasked[uint32], moveMasked[uint64], moveMasked[[2]uint64],
	}
	return bySize[bits.TrailingZeros(uint(r.Size))](&r)
}

func moveMasked[T any](r *backend.MoveMasked) error {
	mask, unpacks := strided.Elements[byte](r.Mask, r.Length), r.Unpacks
	whole, packed := strided.Elements[T](r.Whole, r.Length), strided.Elements[T](r.Packed, r.Count)
	job := maskJob(mask, !unpacks)
	if job.Time += listTime * split.Nanos(r.Count); job.Time.Brief() {
		moveUnder(mask, whole, packed, unpacks)
		return nil
	}
	starts, err := chunkStarts(mask, !unpacks)
	if err != nil {
		return err
	}
	starts[job.Items] = r.Count
	return job.Run(func(_, from, to int) {
		first, end := from*maskChunk, min(to*maskChunk, len(mask))
		moveUnder(mask[first:end], whole[first:end], packed[min(starts[from], len(packed)):min(starts[to], len(packed))], unpacks)
	})
}

func moveUnder[T any](mask []byte, whole, packed []T, unpacks bool) {
	var words [packedBytes / 64]uint64
	for at := 0; at < len(mask) && len(packed) > 0; at += packedBytes {
		part := mask[at:min(len(mask), at+packedBytes)]
		if vector.PackTruths(words[:], part) > 0 {
			packed = moveBits(words[:split.Count(len(part), 64)], whole[at:], packed, unpacks)
		}
	}
	if !unpacks {
		clear(packed)
	}
}

// moveBits returns what is left of packed.
func moveBits[T any](words []uint64, whole, packed []T, unpacks bool) []T {
	for i, set := range words {
		if set == 0 {
			continue
		}
		own, moved := whole[64*i:], packed[:min(bits.OnesCount64(set), len(packed))]
		switch packed = packed[len(moved):]; {
		case set == math.MaxUint64 && unpacks:
			copy(own, moved)
		case set == math.MaxUint64:
			copy(moved, own)
		case unpacks:
			for j := range moved {
				own[bits.TrailingZeros64(set)] = moved[j]
				set &= set - 1
			}
		default:
			for j := range moved {
				moved[j] = own[bits.TrailingZeros64(set)]
				set &= set - 1
			}
		}
	}
	return packed
}
