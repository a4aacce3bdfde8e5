package order

import (
	"math/bits"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

const (
	// lanes searches go in step, so that their cache misses overlap.
	lanes, stretch             = 32, 512
	probeTime      split.Nanos = 2
)

// Search carries out a request.
func Search(request backend.Search) error {
	if request.Type.Is(dtype.Boolean | dtype.Real) {
		switch request.Type.Size() {
		case 1:
			return search[uint8](request)
		case 2:
			return search[uint16](request)
		case 4:
			return search[uint32](request)
		case 8:
			return search[uint64](request)
		}
	}
	return unsupported(request.Type)
}

func search[K word](request backend.Search) error {
	c := newCodec[K](request.Type, false)
	out := strided.Elements[int64](request.Out, request.Count)
	sorted, values := strided.Elements[K](request.Sorted, request.Length), strided.Elements[K](request.Values, request.Count)
	time := probeTime * split.Nanos(request.Count*bits.Len(uint(request.Length)))
	return split.Job{Items: request.Count, Time: time, Interruptible: true}.Run(func(_, from, to int) {
		for ; from < to; from += stretch {
			end := min(from+stretch, to)
			c.searchStretch(out[from:end], sorted, values[from:end], request.Right)
		}
	})
}

// searchStretch first places the least and the greatest value, if the values look
// ordered, and then searches only between those places.
func (c codec[K]) searchStretch(places []int64, sorted, values []K, right bool) {
	var room [stretch]K
	wanted, between := room[:len(places)], [2]int64{0, int64(len(sorted))}
	c.encode(wanted, values)
	if len(wanted) > lanes && slices.IsSorted(wanted[:lanes]) {
		least, greatest := bounds(wanted)
		c.bisect(between[:], sorted, []K{least, greatest}, right, between)
	}
	for from := 0; from < len(places); from += lanes {
		end := min(from+lanes, len(places))
		c.bisect(places[from:end], sorted, wanted[from:end], right, between)
	}
}

// bisect finds the places of at most lanes keys, which lie between two.
func (c codec[K]) bisect(places []int64, sorted, wanted []K, right bool, between [2]int64) {
	var probedLanes [lanes]K
	probed := probedLanes[:len(places)]
	for i := range places {
		places[i] = between[0]
	}
	var equalPasses uint64
	if right {
		equalPasses = 1
	}
	// Each answer lies in the candidates places from its current one.
	for candidates := between[1] - between[0] + 1; candidates > 1; candidates -= candidates / 2 {
		half := candidates / 2
		for i, place := range places {
			probed[i] = sorted[place+half-1]
		}
		c.encode(probed, probed)
		for i := range places {
			_, passes := bits.Sub64(uint64(probed[i]), uint64(wanted[i]), equalPasses)
			places[i] += half & -int64(passes)
		}
	}
}
