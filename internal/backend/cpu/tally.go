package cpu

import (
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

const (
	tallyTime split.Nanos = 1 // for one value
	// One core takes this many values before Ctrl-C is heard.
	tallyValues = 1 << 22
)

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// Tally counts integers.
func (*Device) Tally(t backend.Tally) error {
	backend.KernelsLaunched.Add(1)
	if !t.Type.Is(dtype.Integer) {
		return unsupported("count", t.Type)
	}
	bySize := [...]func(backend.Tally) error{tally[uint8], tally[uint16], tally[uint32], tally[uint64]}
	return bySize[bits.TrailingZeros(uint(t.Type.Size()))](t)
}

func tally[T unsigned](t backend.Tally) error {
	values, counts := strided.Elements[T](t.In, t.Count), strided.Elements[int64](t.Out, t.Bins)
	clear(counts)
	// Each further core needs bins of its own, which pays only if they are few.
	job := split.Job{Items: t.Count, Time: tallyTime * split.Nanos(t.Count), Interruptible: true}
	if job.Width() == 1 || t.Bins > t.Count/(4*job.Width()) {
		return inOrder(t.Count, func(from, to int) { count(counts, values[from:to]) })
	}
	room := t.Bins + 16 // so that no two cores share a cache line
	scratch, err := t.Pool.Alloc(job.Width()*room*dtype.Int64.Size(), backend.Plain)
	if err != nil {
		return err
	}
	defer t.Pool.Free(scratch)
	private := strided.Slice[int64](scratch.Host, job.Width()*room)
	clear(private)
	err = job.Run(func(worker, from, to int) { count(private[worker*room:][:t.Bins], values[from:to]) })
	for ; len(private) > 0; private = private[room:] {
		for bin := range counts {
			counts[bin] += private[bin]
		}
	}
	return err
}

// inOrder works through some values on one core.
func inOrder(n int, work func(from, to int)) (err error) {
	for from := 0; from < n && err == nil; from += tallyValues {
		to := min(from+tallyValues, n)
		job := split.Job{Items: 1, Time: tallyTime * split.Nanos(to-from), Interruptible: true}
		err = job.Run(func(_, _, _ int) { work(from, to) })
	}
	return err
}

func count[T unsigned](counts []int64, values []T) {
	for _, bin := range values {
		if uint64(bin) < uint64(len(counts)) {
			counts[bin]++
		}
	}
}
