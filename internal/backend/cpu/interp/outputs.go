package interp

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/kernel"
)

// output is a value that the program stores or reduces, and so keeps to its end.
type output struct {
	value value
	slot  int // of the operand, or resultSlot
	// direct lets the step that yields the value write it in place.
	direct   bool
	register int      // that step's
	reducer  *reducer // of a total
}

const resultSlot = -1

func (m *machine) operand(o *output) *backend.Operand { return operandOf(m.launch, o.slot) }

// store copies the box's part of an operand from a register.
func (m *machine) store(out *backend.Operand, values unsafe.Pointer, size int) {
	offset, dense := m.locate(out)
	if dense && m.tiling.gap == 0 && len(out.Strides) == len(m.sides) {
		strided.Move(unsafe.Add(out.Memory.Host, offset*size), values, m.volume*size)
		return
	}
	axes := m.boxAxes(out)
	for i, axis := range axes {
		axes[i].Dst, axes[i].Src = axis.Src, axis.Dst
	}
	strided.Copy(size, unsafe.Add(out.Memory.Host, offset*size), values, axes)
}

// storeKept is store for one value for each index of the axes that are kept.
func (m *machine) storeKept(o *output, values unsafe.Pointer, size int) {
	kept := *m.operand(o)
	kept.Strides = kept.Strides[:len(m.sides)-m.launch.Reduced]
	m.store(&kept, values, size)
}

// storeRowTotals stores the reductions that a row program has made of the box.
func (m *machine) storeRowTotals() {
	for i := range m.plan.rowTotals {
		o := &m.plan.rowTotals[i]
		m.storeKept(o, m.at[o.value], m.plan.sizes[o.value])
	}
}

// mapBoxes stores the values of a range of boxes.
func (m *machine) mapBoxes(from, to int) {
	p := m.plan
	for box := from; box < to; box++ {
		m.seek(box)
		if m.copyBox() {
			continue
		}
		var written uint32 // the set of outputs that a step writes
		for i := range p.outputs {
			o := &p.outputs[i]
			if !o.direct {
				continue
			}
			out, size := m.operand(o), p.sizes[o.value]
			if offset, dense := m.locate(out); dense && m.tiling.gap == 0 {
				m.at[o.value], written = unsafe.Add(out.Memory.Host, offset*size), written|1<<i
				m.expect(m.at[o.value], size)
			} else {
				m.at[o.value] = m.register(o.register)
			}
		}
		m.evaluate()
		for i := range p.outputs {
			if o := &p.outputs[i]; written>>i&1 == 0 {
				m.store(m.operand(o), m.at[o.value], p.sizes[o.value])
			}
		}
		m.storeRowTotals()
	}
}

// copyBox runs a program that only copies, with no register, if the box is dense in the result.
func (m *machine) copyBox() bool {
	p, out := m.plan, &m.launch.Out
	if len(p.steps) > 0 || len(p.outputs) > 1 || len(p.sources) > 1 || p.sources[0].code != kernel.Load {
		return false
	}
	to, dense := m.locate(out)
	if dense {
		input, size := &m.launch.Inputs[p.sources[0].slot], p.sources[0].size
		from, _ := m.locate(input)
		strided.Copy(size, unsafe.Add(out.Memory.Host, to*size), unsafe.Add(input.Memory.Host, from*size), m.boxAxes(input))
	}
	return dense
}

// acrossRows runs a step of a row program that folds each row into one value, or
// repeats a value along its row.
func (m *machine) acrossRows(s *step, rows int) {
	out, in, length := m.at[s.out], m.at[s.args[0]], m.volume/rows
	if r := s.folds; r != nil {
		b := block{values: in, outputs: rows, length: length}
		if r.foldRows(out, b); r.repair != nil {
			r.repair(out, b)
		}
		if r.average != nil {
			r.average(out, rows, length)
		}
		return
	}
	strided.Copy(m.plan.sizes[s.out], out, in, []strided.Axis{{N: rows, Dst: length, Src: 1}, {N: length, Dst: 1}})
}
