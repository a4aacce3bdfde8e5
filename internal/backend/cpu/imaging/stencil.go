// Package imaging holds the cpu device's stencils, interpolation and labelling.
package imaging

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

const (
	// A segment of a row stays in the first cache while each tap passes over it.
	segmentBytes = 4096
	// A selection network keeps a segment for each tap.
	networkSegmentBytes = 1024

	tapByteTime split.Nanos = 0.03 // for each byte of each tap
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// A filter makes n neighbouring elements. in is the place of the first.
type filter func(out, in unsafe.Pointer, n int)

// plan is one way to run a stencil.
type plan struct {
	segment   int         // the most elements for one call of a filter
	time      split.Nanos // for one element
	newFilter func() filter
}

// Stencil divides the output's rows into segments, and those among the cores.
func Stencil(r backend.Stencil) error {
	size := r.Type.Size()
	p := plan{segment: segmentBytes / size, time: 1 + tapByteTime*split.Nanos(size*len(r.Offsets))}
	switch {
	case r.Op == backend.StencilRank:
		p = rankPlan(&r)
	case r.Op == backend.StencilMin || r.Op == backend.StencilMax:
		p.newFilter = func() filter { return extreme(&r) }
	case r.Type == dtype.Float32:
		p.newFilter = func() filter { return summing[float32](&r) }
	default:
		p.newFilter = func() filter { return vectorized(&r, summing[float64](&r)) }
	}
	last, count := len(r.Shape)-1, layout.Size(r.Shape)
	width := r.Shape[last]
	across := split.Count(width, p.segment)
	job := split.Job{Items: count / width * across, Time: p.time * split.Nanos(count), Interruptible: true}
	filters := make([]filter, job.Width())
	return job.Run(func(worker, from, to int) {
		if filters[worker] == nil {
			filters[worker] = p.newFilter()
		}
		for item := from; item < to; item++ {
			row, column := item/across, item%across*p.segment
			out, in := r.Out.Offset+row*width+column, r.In.Offset+column
			for axis := last - 1; axis >= 0; axis-- {
				in += row % r.Shape[axis] * r.Strides[axis]
				row /= r.Shape[axis]
			}
			filters[worker](unsafe.Add(r.Out.Memory.Host, out*size), unsafe.Add(r.In.Memory.Host, in*size), min(p.segment, width-column))
		}
	})
}

// rankPlan chooses between heaps, whose time grows with the window's edge, and a network.
func rankPlan(r *backend.Stencil) plan {
	const mostTaps = 512 // beyond which a network's segments leave the cache
	heaps, size := heapPlans[r.Type](r), r.Type.Size()
	if len(r.Offsets) > mostTaps {
		return heaps
	}
	network := backend.SelectionNetwork(len(r.Offsets), r.Rank)
	if time := 1 + tapByteTime*split.Nanos(size*len(network)); time < heaps.time {
		return plan{networkSegmentBytes / size, time, func() filter { return selecting(r, network) }}
	}
	return heaps
}

func loopOf(o op.Op, t dtype.DType) loops.Loop {
	if loop := vector.Apply(o, t); loop != nil {
		return loop
	}
	return loops.Apply(o, t)
}

// room returns aligned memory.
func room(bytes int) unsafe.Pointer { return unsafe.Pointer(&make([]uint64, bytes/8)[0]) }

func extreme(r *backend.Stencil) filter {
	size, pick, add := r.Type.Size(), loopOf(op.Minimum, r.Type), loopOf(op.Add, r.Type)
	if r.Op == backend.StencilMax {
		pick = loopOf(op.Maximum, r.Type)
	}
	var raised unsafe.Pointer
	if r.Weights != nil {
		raised = room(segmentBytes)
	}
	return func(out, in unsafe.Pointer, n int) {
		for i, offset := range r.Offsets {
			tap := unsafe.Add(in, offset*size)
			if r.Weights != nil {
				height := backend.Truncated(r.Type, r.Weights[i])
				strided.CopyRun(size, raised, unsafe.Pointer(&height), strided.Axis{N: n, Dst: 1})
				add(n, raised, tap, raised, nil)
				tap = raised
			}
			if i == 0 {
				copy(strided.Slice[byte](out, n*size), strided.Slice[byte](tap, n*size))
			} else {
				pick(n, out, out, tap, nil)
			}
		}
	}
}

// selecting runs a network on whole segments, so that each comparison is a vector loop.
func selecting(r *backend.Stencil, network [][2]int) filter {
	size, lesser, greater := r.Type.Size(), loopOf(op.Minimum, r.Type), loopOf(op.Maximum, r.Type)
	taps := len(r.Offsets)
	memory := room((taps + 1) * networkSegmentBytes)
	// A value is read from the input until it is first compared, and then from its own segment.
	values, own := make([]unsafe.Pointer, taps), make([]unsafe.Pointer, taps)
	for i := range own {
		own[i] = unsafe.Add(memory, i*networkSegmentBytes)
	}
	spare := unsafe.Add(memory, taps*networkSegmentBytes)
	// Many comparisons have one result that nothing reads.
	wanted, read := make([][2]bool, len(network)), make([]bool, taps)
	read[r.Rank] = true
	for i, pair := range slices.Backward(network) {
		wanted[i] = [2]bool{read[pair[0]], read[pair[1]]}
		read[pair[0]], read[pair[1]] = true, true
	}
	return func(out, in unsafe.Pointer, n int) {
		for i, offset := range r.Offsets {
			values[i] = unsafe.Add(in, offset*size)
		}
		for i, pair := range network {
			low, high := pair[0], pair[1]
			if wanted[i][0] {
				lesser(n, spare, values[low], values[high], nil)
			}
			if wanted[i][1] {
				greater(n, own[high], values[low], values[high], nil)
			}
			own[low], spare = spare, own[low]
			values[low], values[high] = own[low], own[high]
		}
		copy(strided.Slice[byte](out, n*size), strided.Slice[byte](values[r.Rank], n*size))
	}
}

// summing converts each product, which keeps the compiler from fusing it with the sum.
//
//nolint:unconvert // as above
func summing[T float32 | float64](r *backend.Stencil) filter {
	return func(out, in unsafe.Pointer, n int) {
		sums := strided.Slice[T](out, n)
		tap := func(i int) []T { return unsafe.Slice(strided.At[T](in, r.Offsets[i]), n) }
		for i, x := range tap(0) {
			sums[i] = x * T(r.Weights[0])
		}
		for k := 1; k < len(r.Offsets); k++ {
			first, weight := tap(k), T(r.Weights[k])
			switch r.Op {
			case backend.StencilEvenSum:
				k++
				for i, x := range tap(k) {
					sums[i] += T((first[i] + x) * weight)
				}
			case backend.StencilOddSum:
				k++
				for i, x := range tap(k) {
					sums[i] += T((first[i] - x) * weight)
				}
			default:
				for i, x := range first {
					sums[i] += T(x * weight)
				}
			}
		}
	}
}
