package main

import (
	"math"

	"ndbridge/internal/dtype"
)

// complexLoops work on lanes of the parts, and round as the plain loops do.
func complexLoops() []loop {
	all := expand([]row{
		{"Add", 2, complexes, binary("VADDP{f}")},
		{"Subtract", 2, complexes, binary("VSUBP{f}")},
		{"Multiply", 2, complexes, complexProduct},
		{"Square", 1, complexes, func(e *emitter) { e.do("VMOVUPS Y0, Y1"); complexProduct(e) }},
		{"Negative", 1, complexes, func(e *emitter) { e.do("VPXOR %s, Y0, Y0", e.signBit()) }},
	})
	for i := range all {
		all[i].lanes = dtype.Part(all[i].lanes)
	}
	for _, t := range complexes {
		abs := operation("Abs", t, 1, func(e *emitter) { modulus(e, t) })
		abs.lanes, abs.result, abs.planar = dtype.Float64, t.Size()/2, true
		all = append(all, abs, onParts("Divide", t, 2, complexQuotient), onParts("Exp", t, 1, complexExp))
	}
	return all
}

func complexProduct(e *emitter) {
	reals, imaginaries, exchanged := 0xa0, 0xf5, 0xb1
	if e.t == dtype.Float64 {
		reals, imaginaries, exchanged = 0x00, 0xff, 0x55
	}
	e.do("VPERMILP{f} $%d, Y0, Y2", imaginaries)
	e.do("VPERMILP{f} $%d, Y0, Y0", reals)
	e.do("VPERMILP{f} $%d, Y1, Y3", exchanged)
	e.do("VMULP{f} Y1, Y0, Y0")
	e.do("VMULP{f} Y3, Y2, Y2")
	e.do("VADDSUBP{f} Y2, Y0, Y0")
}

// parts is complex numbers, in an order that only interleaving them again restores.
type parts struct{ re, im *value }

func partsOf(first, second *value) parts {
	if first.f.t == dtype.Float32 {
		return parts{first.with("VSHUFPS $0x88,", second), first.with("VSHUFPS $0xdd,", second)}
	}
	return parts{first.with("VUNPCKLPD", second), first.with("VUNPCKHPD", second)}
}

// onParts describes an operation by formulas for the parts of its result.
func onParts(name string, t dtype.DType, arity int, compute func(z []parts) parts) loop {
	l := operation(name, t, arity, formulasOf(2*arity, func(_ *formula, x []*value) []*value {
		operands := make([]parts, arity)
		for i := range operands {
			operands[i] = partsOf(x[2*i], x[2*i+1])
		}
		z := compute(operands)
		return []*value{z.re.with("VUNPCKLP{f}", z.im), z.re.with("VUNPCKHP{f}", z.im)}
	}))
	l.lanes, l.planar = dtype.Part(t), true
	return l
}

// complexQuotient is Smith's method, and leaves the numbers that the plain loop scales.
func complexQuotient(z []parts) parts {
	a, b, f := z[0], z[1], z[0].re.f
	huge, tiny := math.Ldexp(1, f.bias-2), math.Ldexp(1, 1-f.bias+f.fraction)
	top, bottom := a.re.abs().add(a.im.abs()), b.re.abs().add(b.im.abs())
	f.leave(top.add(bottom).is(notLess, huge).or(bottom.is(less, tiny)).or(top.is(less, tiny).and(top.is(greater, 0))))
	steep := b.re.abs().is(less, b.im.abs())
	turn := func(z parts) parts { return parts{steep.choose(z.im, z.re), steep.choose(z.re.negated(), z.im)} }
	a, b = turn(a), turn(b)
	ratio := b.im.div(b.re)
	divisor := b.re.add(b.im.mul(ratio))
	return parts{a.re.add(a.im.mul(ratio)).div(divisor), a.im.sub(a.re.mul(ratio)).div(divisor)}
}

func complexExp(z []parts) parts {
	x, y := z[0].re, z[0].im
	x.f.leave(x.is(notLess, x.f.overflow-2).or(x.add(y).abs().is(notLess, math.Inf(1))))
	size := exp(x)
	sine, cosine, bits := quadrant(y, 0)
	odd, half := onTop(bits, 0), onTop(bits, 1)
	return parts{
		odd.choose(sine, cosine).xor(half.xor(odd).sign()).mul(size),
		odd.choose(cosine, sine).xor(half.xor(y).sign()).mul(size),
	}
}

// modulus leaves the numbers whose squares need scaling, and the NaNs.
func modulus(e *emitter, t dtype.DType) {
	if t == dtype.Complex64 {
		e.do("VEXTRACTF128 $1, Y0, X1")
		e.do("VCVTPS2PD X0, Y0")
		e.do("VCVTPS2PD X1, Y1")
	}
	formulaOf(2, func(f *formula, halves []*value) *value {
		z := partsOf(halves[0], halves[1])
		size := z.re.abs().add(z.im.abs())
		f.leave(size.is(notLess, 0x1p500).or(size.is(less, 0x1p-450).and(size.is(greater, 0))))
		return z.re.mul(z.re).add(z.im.mul(z.im)).sqrt()
	})(e)
	if e.wide == nil {
		e.do("VPERMPD $0xd8, Y0, Y0")
	} else {
		e.do("VPMOVZXBQ %s, Y1", e.pool.address(0x0705030106040200))
		e.wide.emit("VPERMPD", "Z0", "Z1", "Z0")
	}
	if t == dtype.Complex64 {
		e.do("VCVTPD2PSY Y0, X0")
	}
}
