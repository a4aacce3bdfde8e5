package main

import (
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
)

// arithmetic emits what turns operands in Y0, Y1 and Y2 into a result in Y0.
// Elements narrower than the loop's widest are packed at the register's low end.
type arithmetic func(e *emitter)

// loop describes one loops.Loop.
type loop struct {
	name     string
	slot     string      // where package vector files it
	lanes    dtype.DType // what its constants and its mnemonics' suffixes are for
	operands []int       // element sizes
	result   int
	body     arithmetic
	// An operation's plain loop takes the elements at which body stops.
	op      string
	element dtype.DType
}

// operation describes a loop whose operands and result all have type t.
func operation(name string, t dtype.DType, arity int, body arithmetic) loop {
	return loop{
		name:     strings.ToLower(name[:1]) + name[1:] + title(t),
		slot:     fmt.Sprintf("operations[op.%s][dtype.%s]", name, title(t)),
		lanes:    t,
		operands: slices.Repeat([]int{t.Size()}, arity),
		result:   t.Size(),
		body:     body,
		op:       name,
		element:  t,
	}
}

var (
	operandNames    = []string{"a", "b", "c"}
	operandPointers = []string{"SI", "DX", "BX"}
)

// assemble writes a loop over whole vectors, then one that puts each remaining
// element through the same arithmetic by itself. So a result cannot depend on
// its position, and no byte past the last element is touched. A body that stops
// sends its vector to the second loop, which ends at the element that is too hard.
func (l loop) assemble(constants *pool) (text string, stops bool) {
	e := newEmitter(l.lanes, constants)
	step := vectorBytes / max(l.lanes.Size(), l.result, slices.Max(l.operands))
	e.do("MOVQ n+0(FP), CX")
	e.do("MOVQ out+8(FP), DI")
	for i := range l.operands {
		e.do("MOVQ %s+%d(FP), %s", operandNames[i], 16+8*i, operandPointers[i])
	}
	e.do("XORL AX, AX")
	e.do("MOVQ CX, R8")
	e.do("ANDQ $-%d, R8", step)
	e.do("JEQ tail")

	e.do("PCALIGN $32")
	e.label("vector")
	for i, size := range l.operands {
		move, register := mover(size * step)
		e.do("%s %s, %s%d", move, element(e, operandPointers[i], size), register, i)
	}
	e.exit = "tail"
	l.body(e)
	move, register := mover(l.result * step)
	e.do("%s %s0, %s", move, register, element(e, "DI", l.result))
	e.do("ADDQ $%d, AX", step)
	e.do("CMPQ AX, R8")
	e.do("JLT vector")

	e.label("tail")
	e.do("CMPQ AX, CX")
	e.do("JGE done")
	for i, size := range l.operands {
		if size == 16 {
			e.do("VBROADCASTI128 %s, Y%d", element(e, operandPointers[i], size), i)
		} else {
			e.do("VPBROADCAST%s %s, Y%d", integerSuffix[size], element(e, operandPointers[i], size), i)
		}
	}
	e.exit = "done"
	l.body(e)
	if l.result == 16 {
		e.do("VMOVDQU X0, %s", element(e, "DI", l.result))
	} else {
		e.do("VPEXTR%s $0, X0, %s", integerSuffix[l.result], element(e, "DI", l.result))
	}
	e.do("INCQ AX")
	e.do("JMP tail")

	e.label("done")
	if e.stops {
		e.do("MOVQ AX, done+40(FP)")
	}
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text(), e.stops
}

// element addresses the element that AX numbers. No scale is as large as 16.
func element(e *emitter, pointer string, size int) string {
	if size < 16 {
		return fmt.Sprintf("(%s)(AX*%d)", pointer, size)
	}
	e.do("LEAQ (AX)(AX*1), R9")
	return fmt.Sprintf("(%s)(R9*8)", pointer)
}

// mover returns the instruction and the kind of register that move so many bytes.
func mover(bytes int) (instruction, register string) {
	switch bytes {
	case 4:
		return "VMOVD", "X"
	case 8:
		return "VMOVQ", "X"
	case 16:
		return "VMOVDQU", "X"
	}
	return "VMOVDQU", "Y"
}
