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
	// planar lets a round take a vector of each part of complex numbers. An operand, or
	// the result, then fills two registers in turn.
	planar bool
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

// assemble writes a loop over the vectors of AVX-512, if the body has that form, one
// over those of AVX2, and one that puts each remaining element through the same
// arithmetic by itself. So a result cannot depend on its position, and no byte past
// the last element is touched. A body that stops sends its vector to the next loop,
// and the last ends at the element that is too hard.
func (l loop) assemble(constants *pool) (text string, stops bool) {
	e := newEmitter(l.lanes, constants)
	e.do("MOVQ n+0(FP), CX")
	e.do("MOVQ out+8(FP), DI")
	for i := range l.operands {
		e.do("MOVQ %s+%d(FP), %s", operandNames[i], 16+8*i, operandPointers[i])
	}
	e.do("XORL AX, AX")

	narrowOnly := len(e.lines)
	e.do("CMPQ ·width(SB), $%d", wideBytes)
	e.do("JNE narrow")
	if !l.overVectors(e, "wideVector", "narrow", wideBytes) {
		e.lines = e.lines[:narrowOnly]
	} else {
		e.label("narrow")
	}
	l.overVectors(e, "vector", "tail", vectorBytes)

	e.label("tail")
	e.do("CMPQ AX, CX")
	e.do("JGE done")
	register := 0
	for i, size := range l.operands {
		for range l.vectorsOf(size) {
			if size == 16 {
				e.do("VBROADCASTI128 %s, Y%d", element(e, operandPointers[i], size), register)
			} else {
				e.do("VPBROADCAST%s %s, Y%d", integerSuffix[size], element(e, operandPointers[i], size), register)
			}
			register++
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

// step is how many elements one round takes, with vectors of some bytes.
func (l loop) step(bytes int) int {
	if l.planar {
		return bytes / l.lanes.Size()
	}
	return bytes / max(l.lanes.Size(), l.result, slices.Max(l.operands))
}

// vectorsOf counts the registers that a round's elements of some size take.
func (l loop) vectorsOf(size int) int { return max(1, size*l.step(vectorBytes)/vectorBytes) }

// overVectors goes on from element AX, and reports whether the body has that width.
func (l loop) overVectors(e *emitter, name, exit string, bytes int) (fits bool) {
	step := l.step(bytes)
	e.do("MOVQ CX, R8")
	e.do("ANDQ $-%d, R8", step)
	e.do("CMPQ AX, R8")
	e.do("JGE %s", exit)
	e.do("PCALIGN $32")
	start := len(e.lines) - 1
	e.label(name)
	register := 0
	for i, size := range l.operands {
		at := element(e, operandPointers[i], size)
		for part := range l.vectorsOf(size) {
			move, kind := mover(min(size*step, bytes))
			e.do("%s %d%s, %s%d", move, part*bytes, at, kind, register)
			register++
		}
	}
	if e.exit = exit; bytes == vectorBytes {
		l.body(e)
	} else if fits = e.widened(l.body, 1); fits {
		e.lines = slices.Insert(e.lines, start, e.heldLoads("Z")...)
	}
	at := element(e, "DI", l.result)
	for part := range l.vectorsOf(l.result) {
		move, kind := mover(min(l.result*step, bytes))
		e.do("%s %s%d, %d%s", move, kind, part, part*bytes, at)
	}
	e.do("ADDQ $%d, AX", step)
	e.do("CMPQ AX, R8")
	e.do("JLT %s", name)
	return fits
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
	case wideBytes:
		return "VMOVDQU64", "Z"
	}
	return "VMOVDQU", "Y"
}
