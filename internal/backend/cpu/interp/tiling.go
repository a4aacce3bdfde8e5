package interp

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/kernel"
)

const (
	// blockBytes is the size of a register: several fit the first-level cache.
	blockBytes = 4 << 10
	// A reduction of columns jumps from row to row, or folds in many short
	// calls. Registers of this many blocks halve its time.
	columnBlocks = 4
	// One loop from memory to memory takes this many blocks at a time.
	inPlaceBlocks = 8
	// A transposing tile has sides of this many elements, so that both sides
	// read and write whole cache lines.
	transposeSide = 64
	// Rows shorter than this are reduced side by side, and not one by one.
	shortRow = 24
	// Rows shorter than this are not worth reading with their gaps.
	shortestPitch = 8
)

// tiling cuts a launch's index space into boxes, numbered in C order. Within a
// register, a box's elements are dense.
type tiling struct {
	sides  []int // of a whole box, by axis
	counts []int // of boxes, by axis
	// order lists the axes whose side exceeds one, the slowest in a register first.
	order  []int
	volume int // of a whole box
	// gap is how many idle elements follow each row in a register. Rows that lie as
	// far apart in memory, as a stencil's do, are then read in place.
	gap   int
	boxes int
	// columns says that a reduction's kept axes are the fastest in a register.
	columns bool
}

func (t *tiling) cut(p *plan, l *backend.Launch, size int) {
	rank, kept := len(l.Shape), len(l.Shape)-l.Reduced
	t.sides, t.counts, t.order = t.sides[:0], t.counts[:0], t.order[:0]
	for _, extent := range l.Shape {
		t.sides, t.counts = append(t.sides, 1), append(t.counts, extent)
	}
	t.volume, t.boxes, t.columns, t.gap = 1, size, false, 0

	room := size
	if size*p.widest > blockBytes {
		room = blockBytes / p.widest
	}
	switch {
	case p.byRows:
		t.fill(l, 0, rank, max(room, l.Shape[rank-1]))
	case p.totals == nil && rank == 1 && size*p.widest >= cacheBytes && needsNoRegister(p, l):
		t.fill(l, 0, rank, room*inPlaceBlocks)
	case p.totals == nil:
		if across := acrossAxis(p, l, room < size); across >= 0 {
			t.widen(l, across, transposeSide)
			room = max(room, transposeSide*transposeSide)
		} else if t.gap = commonGap(p, l); t.gap > 0 {
			t.fillWithGaps(l, max(room, blockBytes/p.widest))
			break
		}
		t.fill(l, 0, rank, room)
	case prefersColumns(p, l):
		t.columns = true
		room *= columnBlocks
		if product(l.Shape[kept:]) < shortRow {
			t.fill(l, kept, rank, room)
			t.fill(l, 0, kept, room)
		} else {
			t.fill(l, 0, kept, room)
			t.fill(l, kept, rank, room)
		}
	case len(p.steps) == 0 && len(p.totals) == 1 && p.sources[0].code == kernel.Load && l.Inputs[0].Strides[rank-1] == 1:
		t.fill(l, 0, rank, room*columnBlocks*max(4/p.sources[0].size, 1)) // it is folded where it lies
	default:
		t.fill(l, 0, rank, room)
	}

	first := 0
	if t.columns {
		first = kept
	}
	for i := range rank {
		axis := first + i
		if axis >= rank {
			axis -= rank
		}
		if t.sides[axis] > 1 {
			t.order = append(t.order, axis)
		}
	}
	t.boxes = product(t.counts)
}

// needsNoRegister reports whether a program is one loop over dense vectors.
func needsNoRegister(p *plan, l *backend.Launch) bool {
	inRegister := func(s source) bool { return s.code != kernel.Load || l.Inputs[s.slot].Strides[0] != 1 }
	return len(p.steps) == 1 && l.Out.Strides[0] == 1 && !slices.ContainsFunc(p.sources, inRegister)
}

// fill widens a range of axes, the last first, until the box holds room
// elements. So that range of a box is a run in C order.
func (t *tiling) fill(l *backend.Launch, from, to, room int) {
	for axis := to - 1; axis >= from; axis-- {
		if t.sides[axis] > 1 {
			continue
		}
		if extent := l.Shape[axis]; extent <= room && extent*t.volume <= room {
			t.sides[axis], t.counts[axis] = extent, 1
			t.volume *= extent
			continue
		}
		t.widen(l, axis, room/t.volume)
		return
	}
}

// fillWithGaps takes whole rows from the last two axes alone.
func (t *tiling) fillWithGaps(l *backend.Launch, room int) {
	last := len(l.Shape) - 1
	t.widen(l, last, l.Shape[last])
	t.volume += t.gap
	t.widen(l, last-1, room/t.volume)
}

// commonGap returns the short gap that most inputs have between their rows, or zero.
func commonGap(p *plan, l *backend.Launch) int {
	last := len(l.Shape) - 1
	if last == 0 || len(p.steps) == 0 || l.Shape[last] < shortestPitch {
		return 0
	}
	length, pitch, lead := l.Shape[last], 0, 0
	for _, s := range p.sources {
		if s.code == kernel.Const {
			continue
		}
		if s.code != kernel.Load {
			return 0 // an idle element's position would be out of bounds
		}
		if strides := l.Inputs[s.slot].Strides; strides[last] == 1 && strides[last-1] != 0 {
			if lead == 0 {
				pitch = strides[last-1]
			}
			if lead--; strides[last-1] == pitch {
				lead += 2
			}
		}
	}
	if lead == 0 || pitch < length || pitch > length+length/4 || 2*pitch*p.widest > blockBytes {
		return 0
	}
	return pitch - length
}

func (t *tiling) widen(l *backend.Launch, axis, side int) {
	side = min(side, l.Shape[axis])
	t.sides[axis], t.counts[axis] = side, split.Count(l.Shape[axis], side)
	t.volume *= side
}

// acrossAxis returns the axis along which a transposed input is dense, or -1.
func acrossAxis(p *plan, l *backend.Launch, large bool) int {
	if !large {
		return -1
	}
	for _, s := range p.sources {
		if s.code == kernel.Load {
			if axis := fastestAxis(l.Shape, l.Inputs[s.slot].Strides); axis >= 0 && axis < len(l.Shape)-1 &&
				l.Inputs[s.slot].Strides[len(l.Shape)-1] != 0 {
				return axis
			}
		}
	}
	return -1
}

// prefersColumns reports whether a reduction should run along its kept axes:
// because its rows are short, or because most of its inputs lie that way.
func prefersColumns(p *plan, l *backend.Launch) bool {
	kept := len(l.Shape) - l.Reduced
	if product(l.Shape[:kept]) == 1 {
		return false
	}
	if product(l.Shape[kept:]) < shortRow {
		return true
	}
	votes := 0
	for _, s := range p.sources {
		if s.code != kernel.Load {
			continue
		}
		strides := l.Inputs[s.slot].Strides
		if fastestAxis(l.Shape[:kept], strides) < 0 || fastestAxis(l.Shape[kept:], strides[kept:]) < 0 {
			continue // it is broadcast one way, and cheap to read either way
		}
		if fastestAxis(l.Shape, strides) < kept {
			votes++
		} else {
			votes--
		}
	}
	return votes > 0
}

// fastestAxis returns the axis with the shortest step in memory, or -1 if no
// axis moves.
func fastestAxis(shape, strides []int) int {
	fastest, least := -1, 0
	for axis, extent := range shape {
		if step := max(strides[axis], -strides[axis]); extent > 1 && step > 0 && (fastest < 0 || step <= least) {
			fastest, least = axis, step
		}
	}
	return fastest
}

func product(extents []int) int {
	n := 1
	for _, extent := range extents {
		n *= extent
	}
	return n
}
