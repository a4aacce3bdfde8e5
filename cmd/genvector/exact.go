package main

import (
	"math"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
)

type types = []dtype.DType

var (
	floats   = types{dtype.Float32, dtype.Float64}
	booleans = types{dtype.Bool}
	integers = types{
		dtype.Int8, dtype.Int16, dtype.Int32, dtype.Int64,
		dtype.Uint8, dtype.Uint16, dtype.Uint32, dtype.Uint64,
	}
	complexes     = types{dtype.Complex64, dtype.Complex128}
	signed        = integers[:4]
	wide          = types{dtype.Int32, dtype.Int64, dtype.Uint32, dtype.Uint64}
	shortIntegers = types{dtype.Int8, dtype.Int16, dtype.Uint8, dtype.Uint16}
	vectorLanes   = slices.Concat(booleans, integers, floats, complexes[:1])
)

// Predicates of VCMPPS and VCMPPD. Those that begin with "not" hold for NaN.
const (
	equal        = 0x00
	unordered    = 0x03
	notEqual     = 0x04
	less         = 0x11
	lessEqual    = 0x12
	notLess      = 0x15
	greaterEqual = 0x1d
	greater      = 0x1e
)

// Modes of VROUNDPS and VROUNDPD.
const (
	toEven = 8 + iota
	down
	up
	toZero
)

type row struct {
	op    string // its name in package op
	arity int
	types types
	body  arithmetic
}

var sameType = []row{
	{"Add", 2, floats, binary("VADDP{f}")},
	{"Subtract", 2, floats, binary("VSUBP{f}")},
	{"Multiply", 2, floats, binary("VMULP{f}")},
	{"Divide", 2, floats, binary("VDIVP{f}")},
	{"Minimum", 2, floats, extreme("VMINP{f}")},
	{"Maximum", 2, floats, extreme("VMAXP{f}")},
	{"Negative", 1, floats, func(e *emitter) { e.do("VPXOR %s, Y0, Y0", e.signBit()) }},
	{"Abs", 1, floats, func(e *emitter) { e.do("VPAND %s, Y0, Y0", e.allButSign()) }},
	{"Square", 1, floats, func(e *emitter) { e.do("VMULP{f} Y0, Y0, Y0") }},
	{"Sqrt", 1, floats, func(e *emitter) { e.do("VSQRTP{f} Y0, Y0") }},
	{"Reciprocal", 1, floats, func(e *emitter) { e.do("VDIVP{f} Y0, %s, Y0", e.number(1)) }},
	{"Copysign", 2, floats, formulaOf(2, func(_ *formula, x []*value) *value { return x[0].abs().or(x[1].sign()) })},
	{"Sign", 1, floats, formulaOf(1, func(_ *formula, x []*value) *value {
		return x[0].sign().or(1).and(x[0].is(notEqual, 0)).or(x[0].is(unordered, 0))
	})},
	{"Round", 1, floats, round(toEven)},
	{"Floor", 1, floats, round(down)},
	{"Ceil", 1, floats, round(up)},
	{"Trunc", 1, floats, round(toZero)},

	{"Add", 2, integers, binary("VPADD{i}")},
	{"Subtract", 2, integers, binary("VPSUB{i}")},
	{"Multiply", 2, integers, integerProduct},
	{"Square", 1, integers, func(e *emitter) { e.do("VMOVDQU Y0, Y1"); integerProduct(e) }},
	{"Minimum", 2, integers, integerExtreme("MIN", "Y1, Y0")},
	{"Maximum", 2, integers, integerExtreme("MAX", "Y0, Y1")},
	{"Negative", 1, integers, func(e *emitter) { e.do("VPSUB{i} Y0, %s, Y0", e.bits(0)) }},
	{"Abs", 1, signed[:3], func(e *emitter) { e.do("VPABS{i} Y0, Y0") }},
	{"Abs", 1, signed[3:], func(e *emitter) { throughSign(e, "VPSUBQ Y2, Y0, Y0") }},
	{"BitwiseRightShift", 2, signed[3:], func(e *emitter) { throughSign(e, "VPSRLVQ Y1, Y0, Y0", "VPXOR Y2, Y0, Y0") }},
	{"BitwiseLeftShift", 2, wide, binary("VPSLLV{i}")},
	{"BitwiseRightShift", 2, wide[2:], binary("VPSRLV{i}")},
	{"BitwiseRightShift", 2, wide[:1], binary("VPSRAVD")},
	{"BitwiseAnd", 2, integers, binary("VPAND")},
	{"BitwiseOr", 2, integers, binary("VPOR")},
	{"BitwiseXor", 2, integers, binary("VPXOR")},
	{"BitwiseInvert", 1, integers, func(e *emitter) { e.do("VPXOR %s, Y0, Y0", e.bits(1<<64-1)) }},

	{"Add", 2, booleans, logical("VPOR")},
	{"Multiply", 2, booleans, logical("VPAND")},
	{"BitwiseAnd", 2, booleans, logical("VPAND")},
	{"BitwiseOr", 2, booleans, logical("VPOR")},
	{"BitwiseXor", 2, booleans, logical("VPXOR")},
	{"BitwiseInvert", 1, booleans, not},
	{"LogicalAnd", 2, booleans, logical("VPAND")},
	{"LogicalOr", 2, booleans, logical("VPOR")},
	{"LogicalXor", 2, booleans, logical("VPXOR")},
	{"LogicalNot", 1, booleans, not},
}

// These leave all ones in the lanes where they hold.
var predicates = []row{
	{"Equal", 2, floats, compare(equal)},
	{"NotEqual", 2, floats, compare(notEqual)},
	{"Less", 2, floats, compare(less)},
	{"LessEqual", 2, floats, compare(lessEqual)},
	{"Greater", 2, floats, compare(greater)},
	{"GreaterEqual", 2, floats, compare(greaterEqual)},
	{"IsNaN", 1, floats, func(e *emitter) { e.do("VCMPP{f} $%d, Y0, Y0, Y0", unordered) }},
	{"IsInf", 1, floats, magnitude(equal)},
	{"IsFinite", 1, floats, magnitude(less)},

	{"Equal", 2, integers, binary("VPCMPEQ{i}")},
	{"NotEqual", 2, integers, negated(binary("VPCMPEQ{i}"))},
	{"Less", 2, integers, exceeds("Y0, Y1", "Y0")},
	{"LessEqual", 2, integers, negated(exceeds("Y1, Y0", "Y0"))},
	{"Greater", 2, integers, exceeds("Y1, Y0", "Y0")},
	{"GreaterEqual", 2, integers, negated(exceeds("Y0, Y1", "Y0"))},
}

func exactLoops() []loop {
	tests := expand(predicates)
	for i := range tests {
		tests[i].result, tests[i].body = 1, asBool(tests[i].body)
	}
	choices := expand([]row{{"Where", 3, vectorLanes, where}})
	for i := range choices {
		choices[i].operands[0] = 1
	}
	return slices.Concat(expand(sameType), tests, choices, shortShifts())
}

// shortShifts have no instructions of their own, and work in 32 bits.
func shortShifts() (all []loop) {
	for _, t := range shortIntegers {
		right := "VPSRLVD"
		if t.Is(dtype.Signed) {
			right = "VPSRAVD"
		}
		all = append(all, inInt32("BitwiseLeftShift", t, dtype.Int32, binary("VPSLLVD")),
			inInt32("BitwiseRightShift", t, dtype.Int32, binary(right)))
	}
	return all
}

// inInt32 describes an operation whose body takes and leaves int32, as many as fill a vector of some lanes.
func inInt32(name string, t, lanes dtype.DType, body arithmetic) loop {
	l := operation(name, t, 2, func(e *emitter) {
		e.as(t, func(e *emitter) { widen(e, 0, 4); widen(e, 1, 4) })
		body(e)
		narrow(e, t.Size())
	})
	l.lanes = lanes
	return l
}

func expand(rows []row) (all []loop) {
	for _, r := range rows {
		for _, t := range r.types {
			all = append(all, operation(r.op, t, r.arity, r.body))
		}
	}
	return all
}

func binary(instruction string) arithmetic {
	return func(e *emitter) { e.do("%s Y1, Y0, Y0", instruction) }
}

// exceeds asks whether the second of two registers, Y0 and Y1, holds the greater integer.
func exceeds(registers, into string) arithmetic {
	return func(e *emitter) {
		order := registers
		if e.t.Is(dtype.Unsigned) {
			e.do("VPXOR %s, Y0, Y2", e.signBit())
			e.do("VPXOR %s, Y1, Y3", e.signBit())
			order = strings.NewReplacer("Y0", "Y2", "Y1", "Y3").Replace(order)
		}
		e.do("VPCMPGT{i} %s, %s", order, into)
	}
}

// integerExtreme compares and chooses for 64 bits, which have no instruction.
func integerExtreme(name, losing string) arithmetic {
	return func(e *emitter) {
		switch {
		case e.t.Size() == 8 && e.wide == nil:
			exceeds(losing, "Y2")(e)
			e.do("VBLENDVPD Y2, Y1, Y0, Y0")
		case e.t.Is(dtype.Signed):
			binary("VP" + name + "S{i}")(e)
		default:
			binary("VP" + name + "U{i}")(e)
		}
	}
}

// integerProduct builds the products of 8 and of 64 bits from others.
func integerProduct(e *emitter) {
	switch e.t.Size() {
	case 1:
		e.do("VPSRLW $8, Y0, Y2")
		e.do("VPSRLW $8, Y1, Y3")
		e.do("VPMULLW Y3, Y2, Y2")
		e.do("VPMULLW Y1, Y0, Y0")
		e.do("VPSLLW $8, Y2, Y2")
		e.do("VPSLLW $8, Y0, Y0")
		e.do("VPSRLW $8, Y0, Y0")
		e.do("VPOR Y2, Y0, Y0")
	case 8:
		e.do("VPSRLQ $32, Y0, Y2")
		e.do("VPSRLQ $32, Y1, Y3")
		e.do("VPMULUDQ Y1, Y2, Y2")
		e.do("VPMULUDQ Y0, Y3, Y3")
		e.do("VPMULUDQ Y1, Y0, Y0")
		e.do("VPADDQ Y3, Y2, Y2")
		e.do("VPSLLQ $32, Y2, Y2")
		e.do("VPADDQ Y2, Y0, Y0")
	default:
		binary("VPMULL{i}")(e)
	}
}

// throughSign puts the signs of 64-bit integers in Y2, inverts the negative ones, and goes on.
func throughSign(e *emitter, instructions ...string) {
	e.do("VPCMPGTQ Y0, %s, Y2", e.bits(0))
	e.do("VPXOR Y2, Y0, Y0")
	for _, instruction := range instructions {
		e.do("%s", instruction)
	}
}

// magnitude compares a float's with infinity.
func magnitude(predicate int) arithmetic {
	return formulaOf(1, func(_ *formula, x []*value) *value { return x[0].abs().is(predicate, math.Inf(1)) })
}

func round(mode int) arithmetic {
	return func(e *emitter) { e.do("VROUNDP{f} $%d, Y0, Y0", mode) }
}

func compare(predicate int) arithmetic {
	return func(e *emitter) { e.do("VCMPP{f} $%d, Y1, Y0, Y0", predicate) }
}

func negated(test arithmetic) arithmetic {
	return func(e *emitter) {
		test(e)
		e.do("VPCMPEQ{i} %s, Y0, Y0", e.bits(0))
	}
}

// asBool narrows a predicate's lanes to bytes of 0 and 1.
func asBool(test arithmetic) arithmetic {
	return func(e *emitter) {
		if test(e); e.wide != nil {
			var one string
			e.as(dtype.Uint8, func(e *emitter) { one = "Z" + e.bits(1)[1:] })
			e.wide.emit("VMOVDQU8.Z", one, e.wide.maskOf("Z0", integerSuffix[e.t.Size()]).name, "Z0")
			return
		}
		if e.t.Size() > 1 {
			e.do("VEXTRACTI128 $1, Y0, X1")
			e.do("VPACKSSWB X1, X0, X0")
		}
		for width := e.t.Size() / 2; width > 1; width /= 2 {
			e.do("VPACKSSWB X0, X0, X0")
		}
		e.do("VPABSB Y0, Y0")
	}
}

// logical takes any byte but zero as true, since borrowed memory may hold any.
func logical(instruction string) arithmetic {
	return func(e *emitter) {
		e.do("VPMINUB %s, Y0, Y0", e.bits(1))
		e.do("VPMINUB %s, Y1, Y1", e.bits(1))
		binary(instruction)(e)
	}
}

func not(e *emitter) { e.do("VPSUBUSB Y0, %s, Y0", e.bits(1)) }

func where(e *emitter) {
	if e.t.Size() > 1 {
		e.do("VPMOVZXB{i} X0, Y0")
	}
	e.do("VPCMPEQ{i} %s, Y0, Y0", e.bits(0))
	e.do("VPBLENDVB Y0, Y2, Y1, Y0")
}

// extreme needs to look for NaN only in the first operand: VMINPS and VMAXPS
// answer a NaN, and a tie, with the second.
func extreme(instruction string) arithmetic {
	return func(e *emitter) {
		e.do("VCMPP{f} $%d, Y0, Y0, Y2", unordered)
		e.do("%s Y1, Y0, Y1", instruction)
		e.do("VBLENDVP{f} Y2, Y0, Y1, Y0")
	}
}
