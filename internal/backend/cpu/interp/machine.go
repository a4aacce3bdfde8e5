package interp

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/kernel"
)

const cacheLine = 64

// machine is one worker's state. It evaluates a plan on one box at a time.
type machine struct {
	*job
	caller        bool // it runs on the calling goroutine
	arena         []byte
	registerBytes int
	at            []unsafe.Pointer // where each value's elements are
	held          []holding        // by source

	// The current box.
	index, corner, sides []int
	volume               int // with any gaps between its rows
	shapeID              int // changes whenever sides does

	links   []vector.Link
	streams []stream
	axes    []strided.Axis
	_       [cacheLine]byte // keeps the next worker's machine off this one's lines
}

// holding identifies the elements in a source's register.
type holding struct{ offset, shapeID int }

// stream is memory that the next box will probably use, in a part for each step.
// A long program would otherwise leave the bus idle while it computes, and then
// wait for it.
type stream struct {
	address   uintptr
	partBytes int
}

// expect notes that the box is dense at an address, so the next one follows it.
func (m *machine) expect(address unsafe.Pointer, size int) {
	if m.prefetches {
		bytes := m.volume * size
		m.streams = append(m.streams, stream{uintptr(address) + uintptr(bytes), split.Count(bytes, len(m.plan.steps))})
	}
}

// start readies the machine for its first box of a job.
func (m *machine) start(j *job) {
	m.registerBytes = (j.tiling.volume*j.plan.widest + cacheLine - 1) &^ (cacheLine - 1)
	m.reserve(j.registers * m.registerBytes)
	rank := len(j.launch.Shape)
	m.index, m.corner, m.sides = resize(m.index, rank), resize(m.corner, rank), resize(m.sides, rank)
	m.at, m.held = resize(m.at, len(j.plan.sizes)), resize(m.held, len(j.plan.sources))
	m.shapeID++
	for _, s := range j.plan.steps {
		m.at[s.out] = m.register(s.register)
	}
	for _, s := range j.plan.sources {
		switch s.code {
		case kernel.Const:
			m.at[s.value] = m.register(s.register)
			strided.Fill(s.size, m.at[s.value], unsafe.Pointer(&j.launch.Consts[s.slot]), j.tiling.volume)
		case kernel.Gather:
			m.at[s.value] = j.launch.Inputs[s.slot].Memory.Host
		}
	}
}

func (m *machine) reserve(bytes int) {
	if bytes > len(m.arena) {
		m.arena = make([]byte, max(bytes, 16*blockBytes)) // this large, it is page-aligned
	}
}

// stop drops every pointer to the caller's memory.
func (m *machine) stop() {
	m.streams = m.streams[:0]
	clear(m.at)
	m.job = nil
}

// resize keeps small slices a cache line long, so that workers share none.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:0], max(n, 16))
	}
	return s[:n]
}

func (m *machine) register(r int) unsafe.Pointer { return unsafe.Pointer(&m.arena[r*m.registerBytes]) }

// seek moves to a box by its number.
func (m *machine) seek(box int) {
	for axis := len(m.index) - 1; axis >= 0; axis-- {
		if count := m.tiling.counts[axis]; box < count {
			box, m.index[axis] = 0, box
		} else {
			box, m.index[axis] = box/count, box%count
		}
	}
	m.volume = 1
	for axis, index := range m.index {
		whole := m.tiling.sides[axis]
		m.corner[axis] = index * whole
		side := min(whole, m.launch.Shape[axis]-index*whole)
		if side != m.sides[axis] {
			m.sides[axis] = side
			m.shapeID++
		}
		m.volume *= side
	}
	if gap := m.tiling.gap; gap > 0 {
		m.volume += gap * (m.volume/m.sides[len(m.sides)-1] - 1)
	}
}

// pitch is the room that the box's side takes in a register.
func (m *machine) pitch(axis int) int {
	if axis == len(m.sides)-1 {
		return m.sides[axis] + m.tiling.gap
	}
	return m.sides[axis]
}

// locate returns the position of the box's first element in an operand, and
// whether the rest follow it as they would in a register. Axes beyond the
// operand's strides are left out.
func (m *machine) locate(o *backend.Operand) (offset int, dense bool) {
	offset = o.Offset
	for axis, stride := range o.Strides {
		offset += m.corner[axis] * stride
	}
	step := 1
	for _, axis := range slices.Backward(m.tiling.order) {
		if axis < len(o.Strides) && m.sides[axis] > 1 {
			if o.Strides[axis] != step {
				return offset, false
			}
			step *= m.pitch(axis)
		}
	}
	return offset, true
}

// boxAxes describes the copy of the box from an operand into a register.
func (m *machine) boxAxes(o *backend.Operand) []strided.Axis {
	m.axes = m.axes[:0]
	step := 1
	for _, axis := range slices.Backward(m.tiling.order) {
		if axis < len(o.Strides) && m.sides[axis] > 1 {
			m.axes = append(m.axes, strided.Axis{N: m.sides[axis], Dst: step, Src: o.Strides[axis]})
			step *= m.pitch(axis)
		}
	}
	slices.Reverse(m.axes)
	return m.axes
}

// evaluate computes the box's values.
func (m *machine) evaluate() {
	p, at, rows := m.plan, m.at, 1
	if p.byRows {
		rows = m.outputs()
	}
	for i := range p.sources {
		if s := &p.sources[i]; s.code == kernel.Load || s.code == kernel.Position {
			at[s.value] = m.fetch(s, &m.held[i])
		}
	}
	for i := range p.steps {
		for _, next := range m.streams {
			strided.Prefetch(next.address+uintptr(i*next.partBytes), next.partBytes)
		}
		switch s := &p.steps[i]; {
		case s.loop == nil:
			m.acrossRows(s, rows)
		case s.perRow:
			s.loop(rows, at[s.out], at[s.args[0]], at[s.args[1]], at[s.args[2]])
		default:
			s.loop(m.volume, at[s.out], at[s.args[0]], at[s.args[1]], at[s.args[2]])
		}
	}
	m.streams = m.streams[:0]
}

func (m *machine) fetch(s *source, held *holding) unsafe.Pointer {
	input := &m.launch.Inputs[s.slot]
	offset, dense := m.locate(input)
	if dense && s.code == kernel.Load {
		address := unsafe.Add(input.Memory.Host, offset*s.size)
		m.expect(address, s.size)
		return address
	}
	register := m.register(s.register)
	if wanted := (holding{offset, m.shapeID}); *held != wanted {
		*held = wanted
		if s.code == kernel.Load {
			strided.Copy(s.size, register, unsafe.Add(input.Memory.Host, offset*s.size), m.boxAxes(input))
		} else {
			fillPositions(strided.Slice[int64](register, m.volume), offset, m.boxAxes(input))
		}
	}
	return register
}

// fillPositions extends the first position along each axis, the fastest first.
func fillPositions(dst []int64, first int, axes []strided.Axis) {
	dst[0] = int64(first)
	for _, axis := range slices.Backward(axes) {
		if axis.Dst == 1 {
			for i := range dst[:axis.N] {
				dst[i] = int64(first + i*axis.Src)
			}
			continue
		}
		for i := axis.Dst; i < axis.N*axis.Dst; i++ {
			dst[i] = dst[i-axis.Dst] + int64(axis.Src)
		}
	}
}
