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
	// finish names a Go function for the elements that body cannot compute.
	// body passes those on unchanged, and sets bits in R9 if there are any.
	finish string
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
	}
}

var (
	operandNames    = []string{"a", "b", "c"}
	operandPointers = []string{"SI", "DX", "BX"}
)

// assemble writes a loop over whole vectors, then one that puts each remaining
// element through the same arithmetic by itself. So a result cannot depend on
// its position, and no byte past the last element is touched.
func (l loop) assemble(constants *pool) string {
	e := newEmitter(l.lanes, constants)
	step := vectorBytes / max(l.result, slices.Max(l.operands))
	e.do("MOVQ n+0(FP), CX")
	e.do("MOVQ out+8(FP), DI")
	for i := range l.operands {
		e.do("MOVQ %s+%d(FP), %s", operandNames[i], 16+8*i, operandPointers[i])
	}
	if l.finish != "" {
		e.do("XORL R9, R9")
	}
	e.do("XORL AX, AX")
	e.do("MOVQ CX, R8")
	e.do("ANDQ $-%d, R8", step)
	e.do("JEQ tail")

	e.do("PCALIGN $32")
	e.label("vector")
	for i, size := range l.operands {
		move, register := mover(size * step)
		e.do("%s (%s)(AX*%d), %s%d", move, operandPointers[i], size, register, i)
	}
	l.body(e)
	move, register := mover(l.result * step)
	e.do("%s %s0, (DI)(AX*%d)", move, register, l.result)
	e.do("ADDQ $%d, AX", step)
	e.do("CMPQ AX, R8")
	e.do("JLT vector")

	e.label("tail")
	e.do("CMPQ AX, CX")
	e.do("JGE done")
	for i, size := range l.operands {
		e.do("VPBROADCAST%s (%s)(AX*%d), Y%d", integerSuffix[size], operandPointers[i], size, i)
	}
	l.body(e)
	e.do("VPEXTR%s $0, X0, (DI)(AX*%d)", integerSuffix[l.result], l.result)
	e.do("INCQ AX")
	e.do("JMP tail")

	e.label("done")
	if l.finish != "" {
		e.do("TESTL R9, R9")
		e.do("SETNE unfinished+40(FP)")
	}
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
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
