package interp

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/vector"
)

const (
	spillBytes = vector.ChainVectors * vector.ChainVectorBytes
	// Boxes do better on shorter rows, and on smaller planes of rows.
	shortestLine, smallestPlane = 3, 48
	// A long row is shared out in pieces of this many elements.
	pieceLength = 1024
)

// lines cuts a launch for a chain. An item is a piece of a row, or else a group of rows,
// which lie in the accumulator side by side.
type lines struct {
	rows, length  int // of a plane, which is the last two axes
	pieces, group int
	perPlane      int // items
}

func operandOf(l *backend.Launch, slot int) *backend.Operand {
	if slot == resultSlot {
		return &l.Out
	}
	return &l.Inputs[slot]
}

// cut reports whether the chain can run the launch.
func (t *lines) cut(c *chain, l *backend.Launch) bool {
	last := len(l.Shape) - 1
	*t = lines{rows: 1, length: l.Shape[last], pieces: 1, group: 1}
	if last > 0 {
		if t.rows = l.Shape[last-1]; t.length < shortestLine || last > 1 && t.rows*t.length < smallestPlane {
			return false
		}
	}
	for i := range c.links {
		if k := &c.links[i]; k.kind == inOperand {
			if stride := operandOf(l, k.index).Strides[last]; stride != 1 && (stride != 0 || k.codes[vector.Repeated] == 0) {
				return false
			}
		}
	}
	switch bytes := t.length * c.size; {
	case t.length > 4*pieceLength:
		t.pieces = split.Count(t.length, pieceLength)
	case bytes < 4*spillBytes && bytes%spillBytes != 0:
		t.group = vector.ChainVectors
	}
	t.perPlane = split.Count(t.rows, t.group) * t.pieces
	return true
}

// runLines stores the values of a range of items.
func (m *machine) runLines(from, to int) {
	t := &m.lines
	for from < to {
		plane, item := from/t.perPlane, from%t.perPlane
		if t.pieces > 1 {
			count, start := min(to-from, t.pieces-item%t.pieces), item%t.pieces*pieceLength
			m.runChain(plane, item/t.pieces, start, min(count*pieceLength, t.length-start), 1, 1)
			from += count
			continue
		}
		count, row := min(to-from, t.perPlane-item), item*t.group
		rows := min(count*t.group, t.rows-row)
		if rows >= t.group {
			m.runChain(plane, row, 0, t.length, rows/t.group, t.group)
		}
		if left := rows % t.group; left > 0 {
			m.runChain(plane, row+rows-left, 0, t.length, left, 1)
		}
		from += count
	}
}

// runChain computes some lines, each a group of rows, from a place in a plane.
func (m *machine) runChain(plane, row, column, length, count, group int) {
	c, l := m.plan.chain, m.launch
	last, lanes := len(l.Shape)-1, vector.ChainVectorBytes/c.size
	m.corner = resize(m.corner, last+1)
	if m.corner[last] = column; last > 0 {
		m.corner[last-1] = row
	}
	for axis := last - 2; axis >= 0; axis-- {
		plane, m.corner[axis] = plane/l.Shape[axis], plane%l.Shape[axis]
	}
	m.reserve(c.spills * spillBytes)
	m.links = resize(m.links, len(c.links))
	for i := range c.links {
		k := &c.links[i]
		to := vector.Link{Code: k.codes[vector.Dense]}
		switch k.kind {
		case inConstant:
			to.Code, to.Address = k.codes[vector.Repeated], uintptr(unsafe.Pointer(&l.Consts[k.index]))
		case inSpill:
			to.Address, to.Spacing = uintptr(unsafe.Pointer(&m.arena[k.index*spillBytes])), vector.ChainVectorBytes
		case inOperand:
			o := operandOf(l, k.index)
			offset := o.Offset
			for axis, stride := range o.Strides {
				offset += m.corner[axis] * stride
			}
			to.Address, to.Step = uintptr(o.Memory.Host)+uintptr(offset*k.size), o.Strides[last]*k.size
			if to.Spacing = lanes * to.Step; to.Step == 0 {
				to.Code = k.codes[vector.Repeated]
			}
			if last > 0 {
				to.Pitch = group * o.Strides[last-1] * k.size
			}
			if group > 1 {
				to.Spacing = o.Strides[last-1] * k.size
			}
		}
		m.links[i] = to
	}
	run := vector.Chain{Links: &m.links[0], Lines: count, Length: length, Advance: lanes}
	if group == 1 {
		run.Advance, run.Stagger = vector.ChainVectors*lanes, lanes
	}
	run.Run()
}
