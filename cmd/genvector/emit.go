package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
)

const (
	vectorBytes, wideBytes = 32, 64 // of AVX2 and of AVX-512
	// Y0 to Y5 are for arithmetic. The others hold constants.
	firstConstantRegister = 6
	registers             = 16
)

// pool holds every function's constants, each a 64-bit pattern that fills a vector.
type pool []uint64

func (p *pool) address(pattern uint64) string {
	if !slices.Contains(*p, pattern) {
		*p = append(*p, pattern)
	}
	return fmt.Sprintf("constants<>+%d(SB)", slices.Index(*p, pattern)*vectorBytes)
}

func (p *pool) data() string {
	var text strings.Builder
	for i, pattern := range *p {
		for offset := 0; offset < vectorBytes; offset += 8 {
			fmt.Fprintf(&text, "DATA constants<>+%d(SB)/8, $0x%016x\n", i*vectorBytes+offset, pattern)
		}
	}
	fmt.Fprintf(&text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(*p)*vectorBytes)
	return text.String()
}

// emitter collects one function's instructions for lanes of type t.
type emitter struct {
	t     dtype.DType
	pool  *pool
	held  []uint64 // the constants in registers, from Y15 down
	lines []string
	exit  string   // where stopIfAny goes
	stops bool     // whether it was called
	wide  *widener // while it rewrites instructions for AVX-512
}

func newEmitter(t dtype.DType, constants *pool) *emitter { return &emitter{t: t, pool: constants} }

// as emits arithmetic on lanes of another type.
func (e *emitter) as(t dtype.DType, body arithmetic) {
	defer func(own dtype.DType) { e.t = own }(e.t)
	e.t = t
	body(e)
}

// widened emits arithmetic for AVX-512, with the mask registers from one on, and
// reports whether it has that form.
func (e *emitter) widened(body arithmetic, firstMask int) bool {
	w := newWidener(firstMask)
	e.wide = w
	body(e)
	w.expand("Z0")
	e.wide, e.lines = nil, append(e.lines, w.lines...)
	return !w.refused
}

var integerSuffix = map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}

// do emits an instruction, with its destination last as Go writes it. {f} and
// {i} stand for the lanes' width as float and as integer mnemonics spell it.
func (e *emitter) do(format string, args ...any) {
	float := "S"
	if e.t.Size() == 8 {
		float = "D"
	}
	line := strings.ReplaceAll(strings.ReplaceAll(fmt.Sprintf(format, args...), "{f}", float), "{i}", integerSuffix[e.t.Size()])
	if e.wide != nil {
		e.wide.add(line)
	} else {
		e.lines = append(e.lines, "\t"+line)
	}
}

func (e *emitter) label(name string) { e.lines = append(e.lines, name+":") }

// text returns the function's body, which begins by loading its constants.
func (e *emitter) text() string {
	return strings.Join(append(e.heldLoads("Y"), e.lines...), "\n") + "\n"
}

// heldLoads fill the constants' registers, of one kind.
func (e *emitter) heldLoads(kind string) (lines []string) {
	for i, pattern := range e.held {
		lines = append(lines, fmt.Sprintf("\tVPBROADCASTQ %s, %s%d", e.pool.address(pattern), kind, registers-1-i))
	}
	return lines
}

// bits returns an operand with the given bits in every lane. The first ten that
// a function asks for are registers. Later ones are in memory, so that they can
// only be an instruction's first operand.
func (e *emitter) bits(lane uint64) string {
	lane = e.repeat(lane)
	if !slices.Contains(e.held, lane) && len(e.held) < registers-firstConstantRegister {
		e.held = append(e.held, lane)
	}
	if i := slices.Index(e.held, lane); i >= 0 {
		return fmt.Sprintf("Y%d", registers-1-i)
	}
	return e.pool.address(lane)
}

// repeat fills 64 bits with a lane.
func (e *emitter) repeat(lane uint64) uint64 {
	for width := 8 * e.t.Size(); width < 64; width *= 2 {
		lane |= lane << width
	}
	return lane
}

// stopIfAny leaves a loop's body, with nothing stored, if a mask has any lane set.
func (e *emitter) stopIfAny(mask string) {
	e.do("VTESTP{f} %s, %[1]s", mask)
	e.do("JNE %s", e.exit)
	e.stops = true
}

// number is like bits, for x rounded to the lanes' float type.
func (e *emitter) number(x float64) string { return e.bits(encode(e.t, x)) }

func encode(t dtype.DType, x float64) uint64 {
	if t.Size() == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func (e *emitter) signBit() string { return e.bits(1 << (8*e.t.Size() - 1)) }

func (e *emitter) allButSign() string { return e.bits(1<<(8*e.t.Size()-1) - 1) }

// title returns a type's name in package dtype.
func title(t dtype.DType) string { return strings.ToUpper(t.String()[:1]) + t.String()[1:] }
