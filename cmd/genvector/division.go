package main

import (
	"math"

	"ndbridge/internal/dtype"
)

// divisionLoops are floor division and its remainder. Integers are divided as floats,
// whose quotient rounds to a whole number only if it is one, given a spare digit.
func divisionLoops() (all []loop) {
	for i, name := range []string{"FloorDivide", "Remainder"} {
		for _, t := range floats {
			all = append(all, operation(name, t, 2, formulaOf(2, func(_ *formula, x []*value) *value { return divideFloats(x[0], x[1])[i] })))
		}
		whole := formulaOf(2, func(_ *formula, x []*value) *value { return divideWhole(x[0], x[1])[i] })
		for _, t := range shortIntegers {
			all = append(all, inInt32(name, t, dtype.Float32, converted(whole, "VCVTDQ2PS Y%d, Y%[1]d", "VCVTTPS2DQ Y0, Y0")))
		}
		all = append(all, inInt32(name, dtype.Int32, dtype.Float64, converted(whole, "VCVTDQ2PD X%d, Y%[1]d", "VCVTTPD2DQY Y0, X0")))
		for _, t := range (types{dtype.Int64, dtype.Uint64}) {
			l := operation(name, t, 2, formulaOf(2, func(_ *formula, x []*value) *value { return divideLongs(x[0], x[1], t, i) }))
			l.lanes = dtype.Float64
			all = append(all, l)
		}
	}
	return all
}

func converted(body arithmetic, before, after string) arithmetic {
	return func(e *emitter) {
		e.do(before, 0)
		e.do(before, 1)
		body(e)
		e.do("%s", after)
	}
}

// divideWhole returns the quotient and the remainder, or zeros if b is zero.
func divideWhole(a, b *value) [2]*value {
	quotient, defined := a.div(b).by("VROUNDP{f}", down), b.is(notEqual, 0)
	return [2]*value{quotient.and(defined), quotient.subFrom(b, a).and(defined)}
}

// divideLongs leaves integers of over 51 bits. The others are the low bits of a float
// whose last place is the units.
func divideLongs(a, b *value, t dtype.DType, which int) *value {
	const units = 0x1.8p52
	f := a.f
	excess := a.or(b).by("VPSRLQ", 51)
	if t == dtype.Int64 {
		excess = a.with("VPADDQ", f.bits(1<<50)).or(b.with("VPADDQ", f.bits(1<<50))).by("VPSRLQ", 51)
	}
	f.leave(excess.with("VPCMPGTQ", f.bits(0)))
	float := func(v *value) *value { return v.with("VPADDQ", units).sub(units) }
	return divideWhole(float(a), float(b))[which].add(units).with("VPSUBQ", units)
}

// divideFloats leaves large quotients, and operands that are not finite. Of the others,
// the floor is at most one too great, and then the residue is exact and has the wrong sign.
func divideFloats(a, b *value) [2]*value {
	f, ratio := a.f, a.div(b)
	f.leave(ratio.abs().is(notLess, math.Ldexp(1, f.fraction-3)).or(b.abs().is(equal, math.Inf(1))))
	floor := ratio.by("VROUNDP{f}", down)
	over := floor.subFrom(b, a).xor(b.sign()).is(less, 0)
	quotient := floor.sub(over.and(1))
	return [2]*value{quotient.abs().or(ratio.sign()), quotient.subFrom(b, a).abs().or(b.sign())}
}
