package cpu

import (
	"math"
	"math/bits"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
)

const (
	maskChunk = 1 << 14
	// The times for one element of a mask, and for one that is listed.
	maskTime, listTime split.Nanos = 0.03, 0.7
)

// Compact counts a mask's true elements, and lists their positions if asked.
func (*Device) Compact(r backend.Compact) (int, error) {
	backend.KernelsLaunched.Add(1)
	mask := strided.Elements[byte](r.Mask, r.Length)
	job := maskJob(mask, true)
	if r.Room == nil && job.Time.Brief() {
		return countTrue(mask), nil
	}
	starts, err := chunkStarts(mask, true)
	count := starts[job.Items]
	if err != nil || count == 0 || r.Room == nil {
		return count, err
	}
	room, err := r.Room(count)
	if err != nil {
		return 0, err
	}
	out := strided.Elements[int64](room, count)
	job.Time += listTime * split.Nanos(count)
	return count, job.Run(func(_, from, to int) {
		for i := from; i < to; i++ {
			listTrue(out[starts[i]:starts[i+1]], chunkOf(mask, i), i*maskChunk)
		}
	})
}

func chunkOf(mask []byte, i int) []byte { return mask[i*maskChunk : min((i+1)*maskChunk, len(mask))] }

// maskJob is a pass over a mask's chunks.
func maskJob(mask []byte, interruptible bool) split.Job {
	return split.Job{Items: split.Count(len(mask), maskChunk), Time: maskTime * split.Nanos(len(mask)), Interruptible: interruptible}
}

// chunkStarts counts the true elements before each chunk, and then all of them.
func chunkStarts(mask []byte, interruptible bool) ([]int, error) {
	job := maskJob(mask, interruptible)
	starts := make([]int, job.Items+1)
	err := job.Run(func(_, from, to int) {
		for i := from; i < to; i++ {
			starts[i+1] = countTrue(chunkOf(mask, i))
		}
	})
	for i := range job.Items {
		starts[i+1] += starts[i]
	}
	return starts, err
}

// packedBytes of a mask are turned into bits at a time.
const packedBytes = 4096

func countTrue(mask []byte) (count int) {
	var words [packedBytes / 64]uint64
	for part := range slices.Chunk(mask, packedBytes) {
		count += vector.PackTruths(words[:], part)
	}
	return count
}

// listTrue fills out with the positions of true elements, from first.
func listTrue(out []int64, mask []byte, first int) {
	var words [packedBytes / 64]uint64
	for ; len(mask) > 0 && len(out) > 0; first += packedBytes {
		part := mask[:min(len(mask), packedBytes)]
		vector.PackTruths(words[:], part)
		out, mask = listBits(out, words[:split.Count(len(part), 64)], int64(first)), mask[len(part):]
	}
	clear(out)
}

// listBits returns what is left of out.
func listBits(out []int64, words []uint64, first int64) []int64 {
	for _, set := range words {
		if set == math.MaxUint64 && len(out) >= 64 {
			for i := int64(0); i < 64; i, out = i+4, out[4:] {
				*(*[4]int64)(out) = [4]int64{first + i, first + i + 1, first + i + 2, first + i + 3}
			}
		} else if set != 0 {
			listed := out[:min(bits.OnesCount64(set), len(out))]
			for i := range listed {
				listed[i] = first + int64(bits.TrailingZeros64(set))
				set &= set - 1
			}
			out = out[len(listed):]
		}
		first += 64
	}
	return out
}
