package backendtest

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// interpret is the reference: it runs the job one row at a time, from the
// mirrors of its inputs to that of its output.
func (j *job) interpret(out view) {
	layouts := make([]layout.Layout, 0, len(j.inputs)+1)
	for _, input := range j.inputs {
		layouts = append(layouts, input.layout)
	}
	layouts = append(layouts, out.layout)

	// Each instruction runs along a whole row before the next does.
	length := layout.Size(j.shape[len(j.shape)-j.reduced:])
	var row [][]int
	values := make([][]dtype.Bits, length)
	for i := range values {
		values[i] = make([]dtype.Bits, len(j.Instrs))
	}
	column := func(v kernel.Value) []dtype.Bits {
		column := make([]dtype.Bits, length)
		for at := range column {
			column[at] = values[at][v]
		}
		return column
	}
	write := func(to view, operand int, how kernel.Reduction, v kernel.Value) dtype.Bits {
		if how != kernel.NoReduction {
			total := reduce(how, j.Instrs[v].Type, column(v))
			to.set(row[0][operand], total)
			return total
		}
		for at, positions := range row {
			to.set(positions[operand], values[at][v])
		}
		return dtype.Bits{}
	}
	for positions := range points(j.shape, layouts) {
		if row = append(row, slices.Clone(positions)); len(row) < length {
			continue
		}
		for i, in := range j.Instrs {
			var total dtype.Bits
			if in.Code.Writes() {
				total = write(j.inputs[in.Slot], int(in.Slot), in.Reduction, in.Args[0])
			}
			for at, positions := range row {
				if values[at][i] = total; !in.Code.Writes() {
					values[at][i] = j.step(in, values[at], positions)
				}
			}
		}
		write(out, len(j.inputs), j.Reduction, j.Result())
		row = row[:0]
	}
}

func (j *job) step(in kernel.Instr, values []dtype.Bits, positions []int) dtype.Bits {
	switch in.Code {
	case kernel.Load:
		return j.inputs[in.Slot].value(positions[in.Slot])
	case kernel.Position:
		return dtype.Bits{uint64(positions[in.Slot])}
	case kernel.Gather:
		return j.inputs[in.Slot].value(positions[in.Slot] + int(values[in.Args[0]][0]))
	case kernel.Const:
		return j.consts[in.Slot]
	case kernel.Cast:
		return cast(j.OperandType(in), in.Type, values[in.Args[0]])
	}
	t, a, b := j.OperandType(in), values[in.Args[0]], values[in.Args[1]]
	switch in.Op {
	case op.Add:
		return add(t, a, b)
	case op.Multiply:
		return multiply(t, a, b)
	case op.Less:
		if compare(t, a, b) < 0 && !isNaN(t, b) {
			return dtype.Bits{1}
		}
		return dtype.Bits{}
	case op.Where:
		if a[0] != 0 {
			return b
		}
		return values[in.Args[2]]
	}
	panic("no reference for " + in.Op.String())
}

// value reads an element as a program does.
func (b *buffer) value(position int) dtype.Bits {
	x := b.at(position)
	if b.dtype == dtype.Bool {
		x[0] = min(x[0], 1)
	}
	return x
}

func reduce(how kernel.Reduction, t dtype.DType, row []dtype.Bits) dtype.Bits {
	switch how {
	case kernel.Mean:
		return dtype.FromComplex(t, complex(real(number(t, reduce(kernel.Sum, t, row)))/float64(len(row)), 0))
	case kernel.Min:
		return row[winner(t, row, -1)]
	case kernel.Max:
		return row[winner(t, row, +1)]
	case kernel.ArgMin:
		return dtype.Bits{uint64(winner(t, row, -1))}
	case kernel.ArgMax:
		return dtype.Bits{uint64(winner(t, row, +1))}
	}
	total := row[0]
	for _, x := range row[1:] {
		total = accumulate(how, t, total, x)
	}
	return total
}

// winner finds the first NaN, or else the first value furthest in a direction.
func winner(t dtype.DType, row []dtype.Bits, direction int) int {
	best := 0
	for i, x := range row {
		if isNaN(t, x) {
			return i
		}
		if compare(t, x, row[best]) == direction {
			best = i
		}
	}
	return best
}
