package main

import (
	"slices"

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
	words       = types{dtype.Int32, dtype.Uint32}
	wideSigned  = types{dtype.Int32, dtype.Int64}
	vectorLanes = types{dtype.Int32, dtype.Int64, dtype.Uint32, dtype.Uint64, dtype.Float32, dtype.Float64, dtype.Complex64}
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
	{"Round", 1, floats, round(toEven)},
	{"Floor", 1, floats, round(down)},
	{"Ceil", 1, floats, round(up)},
	{"Trunc", 1, floats, round(toZero)},

	{"Add", 2, integers, binary("VPADD{i}")},
	{"Subtract", 2, integers, binary("VPSUB{i}")},
	{"Multiply", 2, words, binary("VPMULLD")},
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

	{"Equal", 2, wideSigned, binary("VPCMPEQ{i}")},
	{"NotEqual", 2, wideSigned, negated(binary("VPCMPEQ{i}"))},
	{"Less", 2, wideSigned, swapped("VPCMPGT{i}")},
	{"LessEqual", 2, wideSigned, negated(binary("VPCMPGT{i}"))},
	{"Greater", 2, wideSigned, binary("VPCMPGT{i}")},
	{"GreaterEqual", 2, wideSigned, negated(swapped("VPCMPGT{i}"))},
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
	return slices.Concat(expand(sameType), tests, choices)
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

func swapped(instruction string) arithmetic {
	return func(e *emitter) { e.do("%s Y0, Y1, Y0", instruction) }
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
		test(e)
		e.do("VEXTRACTI128 $1, Y0, X1")
		e.do("VPACKSSDW X1, X0, X0")
		for width := e.t.Size() / 2; width > 1; width /= 2 {
			e.do("VPACKSSWB X0, X0, X0")
		}
		e.do("VPABSB X0, X0")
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
	e.do("VPMOVZXB{i} X0, Y0")
	e.do("VPCMPEQ{i} %s, Y0, Y0", e.bits(0))
	e.do("VBLENDVP{f} Y0, Y2, Y1, Y0")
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
