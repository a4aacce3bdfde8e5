package main

import "ndbridge/internal/dtype"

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
		abs.lanes, abs.result = dtype.Float64, t.Size()/2
		all = append(all, abs)
	}
	return all
}

func complexProduct(e *emitter) {
	reals, imaginaries, exchanged := 0xa0, 0xf5, 0xb1
	if e.t == dtype.Float64 {
		reals, imaginaries, exchanged = 0x0, 0xf, 0x5
	}
	e.do("VPERMILP{f} $%d, Y0, Y2", imaginaries)
	e.do("VPERMILP{f} $%d, Y0, Y0", reals)
	e.do("VPERMILP{f} $%d, Y1, Y3", exchanged)
	e.do("VMULP{f} Y1, Y0, Y0")
	e.do("VMULP{f} Y3, Y2, Y2")
	e.do("VADDSUBP{f} Y2, Y0, Y0")
}

// modulus leaves the numbers whose squares need scaling, and the NaNs.
func modulus(e *emitter, t dtype.DType) {
	if t == dtype.Complex64 {
		e.do("VEXTRACTF128 $1, Y0, X1")
		e.do("VCVTPS2PD X0, Y0")
		e.do("VCVTPS2PD X1, Y1")
	} else {
		e.do("VMOVUPS Y0, Y1")
	}
	formulaOf(2, func(f *formula, halves []*value) *value {
		a, b := halves[0], halves[1]
		size := a.abs().with("VHADDPD", b.abs())
		f.leave(size.is(notLess, 0x1p500).or(size.is(less, 0x1p-450).and(size.is(greater, 0))))
		return a.mul(a).with("VHADDPD", b.mul(b)).by("VPERMPD", 0xd8).sqrt()
	})(e)
	if t == dtype.Complex64 {
		e.do("VCVTPD2PSY Y0, X0")
	}
}
