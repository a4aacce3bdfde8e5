package imaging

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

const replaceTime split.Nanos = 55 // for one value in a pair of heaps

var heapPlans = [dtype.Count]func(*backend.Stencil) plan{
	dtype.Int8: heapPlan[int8], dtype.Int16: heapPlan[int16], dtype.Int32: heapPlan[int32], dtype.Int64: heapPlan[int64],
	dtype.Uint8: heapPlan[uint8], dtype.Uint16: heapPlan[uint16], dtype.Uint32: heapPlan[uint32], dtype.Uint64: heapPlan[uint64],
	dtype.Float32: heapPlan[float32], dtype.Float64: heapPlan[float64],
}

// run is taps that lie a step apart. When the window moves a step, one value leaves each
// run and one enters, which takes the slot of the oldest.
type run struct{ first, length, oldest int }

// heapPlan slides a large window, so that an element costs as much as the window's edge.
func heapPlan[T number](r *backend.Stencil) plan {
	taps, step := len(r.Offsets), max(r.Step, 1)
	var runs []run
	for i, offset := range r.Offsets {
		if i == 0 || offset != r.Offsets[i-1]+step {
			runs = append(runs, run{first: i})
		}
		runs[len(runs)-1].length++
	}
	// A segment is long enough to repay the sort with which it starts.
	segment := step * max(1024, 64*taps/len(runs))
	return plan{segment, replaceTime * split.Nanos(len(runs)), func() filter {
		w := window[T]{offsets: r.Offsets, runs: slices.Clone(runs), step: step, rank: r.Rank}
		w.entries, w.places = make([]entry[T], taps), make([]int32, taps)
		return func(out, in unsafe.Pointer, n int) {
			results := strided.Slice[T](out, n)
			for phase := range min(step, n) {
				w.fill(in, phase)
				results[phase] = w.selected()
				for at := phase + step; at < n; at += step {
					w.advance(in, at)
					results[at] = w.selected()
				}
			}
		}
	}}
}

type entry[T number] struct {
	value T
	slot  int32
}

// window keeps its values in two heaps that meet at the selected one, entries[rank].
// The entry at a distance d from that has its children at 2d and 2d+1, on the same side.
// Values never fall from left to right along any such path.
type window[T number] struct {
	offsets    []int
	runs       []run
	step, rank int
	entries    []entry[T]
	places     []int32 // of each slot's entry, from the selected one
	nans       int     // which stand in the heaps as zeros
}

func (w *window[T]) selected() T {
	if w.nans > 0 {
		return T(math.NaN())
	}
	return w.entries[w.rank].value
}

func isNaN[T number](x T) bool { return x != x }

func (w *window[T]) admit(x T) T {
	if isNaN(x) {
		w.nans++
		return 0
	}
	return x
}

func (w *window[T]) fill(in unsafe.Pointer, at int) {
	w.nans = 0
	for slot, offset := range w.offsets {
		w.entries[slot] = entry[T]{w.admit(*strided.At[T](in, at+offset)), int32(slot)}
	}
	slices.SortFunc(w.entries, func(a, b entry[T]) int { return cmp.Compare(a.value, b.value) })
	for i, e := range w.entries {
		w.places[e.slot] = int32(i - w.rank)
	}
	for i := range w.runs {
		w.runs[i].oldest = 0
	}
}

func (w *window[T]) advance(in unsafe.Pointer, at int) {
	for i := range w.runs {
		r := &w.runs[i]
		gone := at + w.offsets[r.first] - w.step
		if isNaN(*strided.At[T](in, gone)) {
			w.nans--
		}
		w.replace(entry[T]{w.admit(*strided.At[T](in, gone+r.length*w.step)), int32(r.first + r.oldest)})
		if r.oldest++; r.oldest == r.length {
			r.oldest = 0
		}
	}
}

// replace gives a slot a new value, and moves it right or left to where it belongs. That is
// first towards the middle, and then, if it gets there, down the other heap.
func (w *window[T]) replace(e entry[T]) {
	middle, places := unsafe.Pointer(&w.entries[w.rank]), w.places
	entryAt := func(i int) *entry[T] { return (*entry[T])(unsafe.Add(middle, i*int(unsafe.Sizeof(e)))) }
	at := int(places[e.slot])
	take := func(from int) {
		moved := *entryAt(from)
		*entryAt(at), places[moved.slot] = moved, int32(at)
		at = from
	}
	if e.value > entryAt(at).value {
		for at < 0 && entryAt(at/2).value < e.value {
			take(at / 2)
		}
		for highest := len(w.entries) - 1 - w.rank; at >= 0 && max(2*at, 1) <= highest; {
			child := max(2*at, 1)
			child += oneIf(entryAt(min(2*at+1, highest)).value < entryAt(child).value)
			if entryAt(child).value >= e.value {
				break
			}
			take(child)
		}
	} else {
		for at > 0 && entryAt(at/2).value > e.value {
			take(at / 2)
		}
		for lowest := -w.rank; at <= 0 && min(2*at, -1) >= lowest; {
			child := min(2*at, -1)
			child -= oneIf(entryAt(max(2*at-1, lowest)).value > entryAt(child).value)
			if entryAt(child).value <= e.value {
				break
			}
			take(child)
		}
	}
	*entryAt(at), places[e.slot] = e, int32(at)
}

// oneIf compiles to no branch, and which child is the lesser cannot be predicted.
func oneIf(condition bool) (n int) {
	if condition {
		n = 1
	}
	return n
}
