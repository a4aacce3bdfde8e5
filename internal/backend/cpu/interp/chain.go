package interp

import (
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// chain is a program compiled for [vector.Chain]: one whose numbers all have one size,
// and whose operations all have links. It needs no boxes, and reads rows in place.
type chain struct {
	links  []link
	size   int // of a lane
	spills int
	time   split.Nanos // for one element
}

type link struct {
	codes vector.Codes
	place
}

// place is where a link's operand lies.
type place struct {
	kind  placeKind
	index int // a slot, or the number of a spill
	size  int // of an element in memory
}

type placeKind uint8

const (
	nowhere placeKind = iota
	inOperand
	inConstant
	inSpill
)

const (
	none = -1 // is the accumulator's value before the first link
	// linkTime is for each byte of a lane.
	linkTime split.Nanos = 0.007
)

// linker turns a program into a chain.
type linker struct {
	chain
	program *kernel.Program
	moves   *vector.Moves
	places  []place // by value
	uses    []int   // that are still to come
	held    int     // the value in the accumulator
	free    []int   // spills
}

// compileChain returns nil for a program that no chain can run.
func compileChain(p *kernel.Program) *chain {
	if !vector.Chains() || p.Reduction != kernel.NoReduction {
		return nil
	}
	c := linker{program: p, places: make([]place, len(p.Instrs)), uses: make([]int, len(p.Instrs)), held: none}
	for _, in := range p.Instrs {
		for _, arg := range in.Operands() {
			c.uses[arg]++
		}
		if in.Type != dtype.Bool {
			if c.size != 0 && c.size != in.Type.Size() {
				return nil
			}
			c.size = in.Type.Size()
		}
	}
	if c.size != 4 && c.size != 8 {
		return nil
	}
	c.moves = vector.MovesOf(c.size)
	c.uses[p.Result()]++
	for v := range p.Instrs {
		if !c.add(v) {
			return nil
		}
	}
	c.store(int(p.Result()), resultSlot)
	c.emit(vector.Codes{vector.LastLink}, place{})
	return &c.chain
}

func (c *linker) add(v int) (ok bool) {
	in := &c.program.Instrs[v]
	switch operand := (place{inOperand, int(in.Slot), in.Type.Size()}); {
	case in.Code == kernel.Load && in.Type == dtype.Bool:
		c.preserve()
		c.emit(vector.Codes{c.moves.LoadTruths}, operand)
		c.held = v
	case in.Code == kernel.Load:
		c.places[v] = operand
	case in.Code == kernel.Const && in.Type != dtype.Bool:
		c.places[v] = place{inConstant, int(in.Slot), 0}
	case in.Code == kernel.Store:
		c.store(int(in.Args[0]), int(in.Slot))
	case in.Code == kernel.Apply && c.apply(in):
		c.held = v
	default:
		return false
	}
	return true
}

// onTruths gives the operations on lanes of all ones that stand for those on bools.
var onTruths = map[op.Op]op.Op{
	op.LogicalAnd: op.BitwiseAnd, op.LogicalOr: op.BitwiseOr, op.LogicalXor: op.BitwiseXor, op.LogicalNot: op.BitwiseInvert,
	op.BitwiseAnd: op.BitwiseAnd, op.BitwiseOr: op.BitwiseOr, op.BitwiseXor: op.BitwiseXor, op.BitwiseInvert: op.BitwiseInvert,
	op.Multiply: op.BitwiseAnd, op.Add: op.BitwiseOr,
}

// mirrors gives the operation that takes the same operands in the other order.
var mirrors = map[op.Op]op.Op{
	op.Add: op.Add, op.Multiply: op.Multiply, op.Equal: op.Equal, op.NotEqual: op.NotEqual,
	op.BitwiseAnd: op.BitwiseAnd, op.BitwiseOr: op.BitwiseOr, op.BitwiseXor: op.BitwiseXor,
	op.Less: op.Greater, op.Greater: op.Less, op.LessEqual: op.GreaterEqual, op.GreaterEqual: op.LessEqual,
}

func (c *linker) apply(in *kernel.Instr) (ok bool) {
	o, t, a, b := in.Op, c.program.OperandType(*in), int(in.Args[0]), int(in.Args[1])
	if o == op.Where {
		otherwise := int(in.Args[2])
		c.take(a)
		c.emit(vector.Codes{c.moves.Hold}, place{})
		c.take(b)
		c.use(c.moves.Choose, otherwise)
		return true
	}
	if t == dtype.Bool {
		if o, ok = onTruths[o]; !ok {
			return false
		}
		t = dtype.Of(dtype.Signed, c.size)
	}
	first, second := vector.Links(o, t)
	if first[vector.Dense] == 0 {
		return false
	}
	if mirror, has := mirrors[o]; has {
		second, _ = vector.Links(mirror, t)
	}
	if !o.Row().Cheap {
		c.time += slowFactor * linkTime * split.Nanos(c.size)
	}
	if o.Row().Arity == 1 {
		c.take(a)
		c.emit(first, place{})
		return true
	}
	if second[vector.Dense] != 0 && (c.held == b && a != b || c.places[a].kind == inConstant) {
		first, a, b = second, b, a
	}
	c.take(a)
	c.use(first, b)
	return true
}

func (c *linker) emit(codes vector.Codes, at place) {
	c.links = append(c.links, link{codes, at})
	c.time += linkTime * split.Nanos(c.size)
	if at.kind == inOperand {
		c.time += byteTime * split.Nanos(at.size)
	}
}

// preserve spills the accumulator, if its value is wanted later and lies nowhere else.
func (c *linker) preserve() {
	if c.held == none || c.uses[c.held] == 0 || c.places[c.held].kind != nowhere {
		return
	}
	if len(c.free) == 0 {
		c.free, c.spills = append(c.free, c.spills), c.spills+1
	}
	last := len(c.free) - 1
	c.places[c.held], c.free = place{kind: inSpill, index: c.free[last]}, c.free[:last]
	c.emit(vector.Codes{c.moves.Store}, c.places[c.held])
}

// bring makes one use of a value, in the accumulator.
func (c *linker) bring(v int) {
	if c.held == v {
		c.spend(v)
		return
	}
	c.preserve()
	c.use(c.moves.Load, v)
	c.held = v
}

// take is bring for a link that overwrites the accumulator.
func (c *linker) take(v int) {
	c.bring(v)
	c.preserve()
}

// use makes one use of a value, as a link's operand.
func (c *linker) use(codes vector.Codes, v int) {
	c.emit(codes, c.places[v])
	c.spend(v)
}

func (c *linker) spend(v int) {
	if c.uses[v]--; c.uses[v] == 0 && c.places[v].kind == inSpill {
		c.free = append(c.free, c.places[v].index)
	}
}

func (c *linker) store(v, slot int) {
	t, code := c.program.Instrs[v].Type, c.moves.Store
	if t == dtype.Bool {
		code = c.moves.StoreTruths
	}
	c.bring(v)
	c.emit(vector.Codes{code}, place{inOperand, slot, t.Size()})
}
