package interp

import (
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

// step is one call of an inner loop.
type step struct {
	loop     loops.Loop
	out      value
	args     [3]value
	register int
}

// plan is a compiled program.
type plan struct {
	sources   []source
	steps     []step
	sizes     []int // of each value's elements
	result    value
	registers int
	widest    int         // the size of the largest element
	time      split.Nanos // for one element
	reducer   *reducer    // nil if the program stores its values
}

// Rough times for one element. Only their order of magnitude matters.
const (
	byteTime  split.Nanos = 0.015 // to move a byte, or put it through a vector loop
	plainTime split.Nanos = 0.5
	// slowFactor is how much longer an operation takes if it is not cheap.
	slowFactor = 12
)

func compile(program *kernel.Program) (*plan, error) {
	p := &plan{sizes: []int{0}}
	values := make([]value, len(program.Instrs))
	for i, in := range program.Instrs {
		size := in.Type.Size()
		var args [3]value
		for j := range arity(in) {
			args[j] = values[in.Args[j]]
		}
		switch in.Code {
		case kernel.Load, kernel.Position, kernel.Const:
			p.result = p.addSource(in.Code, in.Slot, size)
		case kernel.Gather:
			args[1], args[2] = p.addSource(kernel.Position, in.Slot, 8), p.addSource(kernel.Gather, in.Slot, 0)
			p.result = p.addStep(gatherLoops[size], 4*plainTime, size, args)
		case kernel.Cast, kernel.Apply:
			operand := program.OperandType(in)
			loop, time := castLoop(operand, in.Type)
			if in.Code == kernel.Apply {
				loop, time = applyLoop(in.Op, operand)
			}
			if loop == nil {
				return nil, errs.New(errs.ErrUnsupported, "the cpu device has no loop for instruction %d, on %s", i, operand)
			}
			p.result = p.addStep(loop, time, size, args)
		}
		if in.Type == dtype.Bool && (in.Code == kernel.Load || in.Code == kernel.Gather) {
			loop, time := castLoop(dtype.Bool, dtype.Bool)
			p.result = p.addStep(loop, time, size, [3]value{p.result})
		}
		values[i] = p.result
	}
	p.assignRegisters()
	if program.Reduction != kernel.NoReduction {
		var err error
		if p.reducer, err = newReducer(program.Reduction, program.ValueType()); err != nil {
			return nil, err
		}
		p.time += p.reducer.time
		p.widest = max(p.widest, program.OutputType().Size())
	}
	return p, nil
}

func arity(in kernel.Instr) int {
	switch in.Code {
	case kernel.Apply:
		return in.Op.Row().Arity
	case kernel.Cast, kernel.Gather:
		return 1
	}
	return 0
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
		retire(true) // a loop may overwrite an operand of its result's size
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
