package interp

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// value names one block of elements. The zero value is an unused operand.
type value uint16

// source is a value that comes from the launch. It has a register to itself,
// so that it need not be fetched again while it stays the same.
type source struct {
	code     kernel.Code // Gather stands for the address of the input's memory
	slot     uint8
	value    value
	size     int
	register int
}

// step is one call of an inner loop. In a row program, one with no loop folds the
// rows, or else repeats a value along each.
type step struct {
	loop     loops.Loop
	out      value
	args     [3]value
	register int
	perRow   bool // it computes one value for each row
	folds    *reducer
}

// plan is a compiled program.
type plan struct {
	sources   []source
	steps     []step
	sizes     []int // of each value's elements
	registers int
	widest    int         // the size of the largest element
	time      split.Nanos // for one element
	// A program has outputs that it stores, or else totals that it reduces to.
	outputs, totals []output
	byRows          bool
	rowTotals       []output // that steps compute
	chain           *chain   // or nil
}

// Rough times for one element. Only their order of magnitude matters.
const (
	byteTime  split.Nanos = 0.015 // to move a byte, or put it through a vector loop
	plainTime split.Nanos = 0.5
	// slowFactor is how much longer an operation takes if it is not cheap.
	slowFactor = 12
)

// compiler turns a program into a plan.
type compiler struct {
	*plan
	program *kernel.Program
	perRow  []bool
	// values has each instruction's, and repeated those that are per row at full length.
	values, repeated []value
}

func compile(program *kernel.Program) (*plan, error) {
	n := len(program.Instrs)
	c := compiler{&plan{sizes: []int{0}, byRows: program.ByRows()}, program, make([]bool, n), make([]value, n), make([]value, n)}
	if c.byRows {
		c.perRow = program.PerRow()
	}
	for i := range program.Instrs {
		if err := c.add(kernel.Value(i)); err != nil {
			return nil, err
		}
	}
	if err := c.addOutput(c.full(program.Result()), resultSlot, program.Reduction, program.ValueType()); err != nil {
		return nil, err
	}
	c.widest = max(c.widest, program.OutputType().Size())
	c.assignRegisters()
	c.chain = compileChain(program)
	for i := range c.outputs {
		o := &c.outputs[i]
		at := slices.IndexFunc(c.steps, func(s step) bool { return s.out == o.value })
		if o.direct = at >= 0 && !slices.ContainsFunc(c.outputs[:i], func(e output) bool { return e.value == o.value }); o.direct {
			o.register = c.steps[at].register
		}
	}
	return c.plan, nil
}

// full returns an instruction's value with an element for each point of the box.
func (c *compiler) full(v kernel.Value) value {
	if !c.perRow[v] || c.program.Instrs[v].Code == kernel.Const {
		return c.values[v]
	}
	if size := c.sizes[c.values[v]]; c.repeated[v] == 0 {
		c.repeated[v] = c.addStep(nil, byteTime*split.Nanos(size), size, [3]value{c.values[v]})
	}
	return c.repeated[v]
}

func (c *compiler) add(i kernel.Value) error {
	in, v := &c.program.Instrs[i], &c.values[i]
	size := in.Type.Size()
	var args [3]value
	for j, arg := range in.Operands() {
		if args[j] = c.values[arg]; !c.perRow[i] || in.Code == kernel.Reduce {
			args[j] = c.full(arg)
		}
	}
	switch in.Code {
	case kernel.Load, kernel.Position, kernel.Const:
		*v = c.addSource(in.Code, in.Slot, size)
	case kernel.Gather:
		args[1], args[2] = c.addSource(kernel.Position, in.Slot, 8), c.addSource(kernel.Gather, in.Slot, 0)
		*v = c.addStep(gatherLoops[size], 4*plainTime, size, args)
	case kernel.Cast, kernel.Apply:
		operand := c.program.OperandType(*in)
		loop, time := castLoop(operand, in.Type)
		if in.Code == kernel.Apply {
			loop, time = applyLoop(in.Op, operand)
		}
		if loop == nil {
			return errs.New(errs.ErrUnsupported, "the cpu device has no loop for instruction %d, on %s", i, operand)
		}
		*v = c.addStep(loop, time, size, args)
		c.steps[len(c.steps)-1].perRow = c.perRow[i]
	case kernel.Store, kernel.Reduce:
		if !c.byRows {
			return c.addOutput(args[0], int(in.Slot), in.Reduction, in.Type)
		}
		r, err := newReducer(in.Reduction, in.Type)
		if err != nil {
			return err
		}
		*v = c.addStep(nil, r.time, size, args)
		c.steps[len(c.steps)-1].folds = r
		c.rowTotals = append(c.rowTotals, output{value: *v, slot: int(in.Slot)})
	}
	if in.Type == dtype.Bool && (in.Code == kernel.Load || in.Code == kernel.Gather) {
		loop, time := castLoop(dtype.Bool, dtype.Bool)
		*v = c.addStep(loop, time, size, [3]value{*v})
	}
	return nil
}

func (p *plan) addOutput(v value, slot int, how kernel.Reduction, t dtype.DType) error {
	if how == kernel.NoReduction {
		p.outputs = append(p.outputs, output{value: v, slot: slot})
		return nil
	}
	r, err := newReducer(how, t)
	if err == nil {
		p.totals, p.time = append(p.totals, output{value: v, slot: slot, reducer: r}), p.time+r.time
	}
	return err
}

func (p *plan) addValue(size int) value {
	p.sizes = append(p.sizes, size)
	p.widest = max(p.widest, size)
	return value(len(p.sizes) - 1)
}

func (p *plan) addSource(code kernel.Code, slot uint8, size int) value {
	v := p.addValue(size)
	p.sources = append(p.sources, source{code: code, slot: slot, value: v, size: size, register: p.registers})
	p.registers++
	p.time += 2 * byteTime * split.Nanos(size)
	return v
}

func (p *plan) addStep(loop loops.Loop, time split.Nanos, size int, args [3]value) value {
	v := p.addValue(size)
	p.steps = append(p.steps, step{loop: loop, out: v, args: args})
	p.time += time
	return v
}

// assignRegisters gives each step the register that fell free most recently,
// which keeps a long program's working set in the first-level cache.
func (p *plan) assignRegisters() {
	type life struct {
		register, lastUse int
		holds             bool
	}
	lives := make([]life, len(p.sizes))
	for i, s := range p.steps {
		for _, arg := range s.args {
			lives[arg].lastUse = i
		}
	}
	for _, o := range slices.Concat(p.outputs, p.totals, p.rowTotals) {
		lives[o.value].lastUse = len(p.steps)
	}
	var free []int
	for i := range p.steps {
		s := &p.steps[i]
		retire := func(onlySameSize bool) {
			for _, arg := range s.args {
				if l := &lives[arg]; l.holds && l.lastUse == i && (!onlySameSize || p.sizes[arg] == p.sizes[s.out]) {
					l.holds, free = false, append(free, l.register)
				}
			}
		}
		if s.loop != nil {
			retire(true) // a loop may overwrite an operand of its result's size
		}
		if last := len(free) - 1; last >= 0 {
			s.register, free = free[last], free[:last]
		} else {
			s.register = p.registers
			p.registers++
		}
		lives[s.out].register, lives[s.out].holds = s.register, true
		retire(false)
	}
}

// applyLoop returns the fastest loop of an operation, and its time.
func applyLoop(o op.Op, t dtype.DType) (loops.Loop, split.Nanos) {
	loop, time := vector.Apply(o, t), byteTime*split.Nanos(t.Size())
	if loop == nil {
		loop, time = loops.Apply(o, t), plainTime
	}
	if t.Is(dtype.Complex) {
		time *= 4
	}
	if !o.Row().Cheap {
		time *= slowFactor
	}
	return loop, time
}

// castLoop returns the fastest loop of a conversion, and its time.
func castLoop(from, to dtype.DType) (loops.Loop, split.Nanos) {
	if loop := vector.Cast(from, to); loop != nil {
		return loop, byteTime * split.Nanos(max(from.Size(), to.Size()))
	}
	return loops.Cast(from, to), 2 * plainTime
}

// gatherLoops is indexed by the size of an element.
var gatherLoops = [...]loops.Loop{
	1: gather[uint8], 2: gather[uint16], 4: gather[uint32], 8: gather[uint64], 16: gather[[2]uint64],
}

func gather[T any](n int, out, offsets, positions, memory unsafe.Pointer) {
	dst, offset, position := strided.Slice[T](out, n), strided.Slice[int64](offsets, n), strided.Slice[int64](positions, n)
	for i := range dst {
		dst[i] = *strided.At[T](memory, int(position[i]+offset[i]))
	}
}
