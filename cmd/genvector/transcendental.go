package main

import (
	"math"
	"slices"

	"ndbridge/internal/dtype"
)

// precision holds what differs between the float types.
type precision struct {
	fraction, bias       int     // the significand's stored bits, and the exponent's bias
	underflow, overflow  float64 // arguments for which exp is zero and infinite
	expDegree, logDegree int
}

var precisions = map[dtype.DType]precision{
	dtype.Float32: {fraction: 23, bias: 127, underflow: -105, overflow: 89, expDegree: 4, logDegree: 2},
	dtype.Float64: {fraction: 52, bias: 1023, underflow: -746, overflow: 710, expDegree: 9, logDegree: 6},
}

func transcendentalLoops() []loop {
	sin := operation("Sin", dtype.Float32, 1, func(e *emitter) { sinusoid(e, false) })
	cos := operation("Cos", dtype.Float32, 1, func(e *emitter) { sinusoid(e, true) })
	sin.finish, cos.finish = "math.Sin", "math.Cos"
	return append(expand([]row{
		{"Exp", 1, floats, exponential},
		{"Log", 1, floats, logarithm},
		{"Tanh", 1, types{dtype.Float32}, tanh},
	}), sin, cos)
}

// horner evaluates a polynomial, constant term first, at x.
func horner(e *emitter, coefficients []float64, x, into string) {
	for i, c := range slices.Backward(coefficients) {
		if i == len(coefficients)-1 {
			e.do("VMOVUPS %s, %s", e.number(c), into)
		} else {
			e.do("VFMADD213P{f} %s, %s, %s", e.number(c), x, into)
		}
	}
}

// reduce writes Y0 as n·period + r, given the period in parts (Cody and Waite).
// It leaves r in Y0, and the integer n + offset in the low bits of Y1: adding a
// number whose last place is the units both rounds n and puts it there.
func reduce(e *emitter, period []float64, offset int) {
	shift := e.number(math.Ldexp(1.5, precisions[e.t].fraction) + float64(offset))
	e.do("VMOVUPS %s, Y1", shift)
	e.do("VFMADD231P{f} %s, Y0, Y1", e.number(1/(period[0]+period[1])))
	e.do("VSUBP{f} %s, Y1, Y2", shift)
	for _, part := range period {
		e.do("VFNMADD231P{f} %s, Y2, Y0", e.number(part))
	}
}

// expBound is a little over ln(2)/2, the greatest remainder that reduce leaves.
const expBound = 0.3467

// exponential computes 2ⁿ·exp(r). 2ⁿ is applied in two halves, each a normal
// number, so that the last product rounds into the subnormals or to infinity.
func exponential(e *emitter) {
	p := precisions[e.t]
	// In this order of operands, NaN passes through.
	e.do("VMINP{f} Y0, %s, Y0", e.number(p.overflow))
	e.do("VMAXP{f} Y0, %s, Y0", e.number(p.underflow))
	reduce(e, split(ln2Digits, e.t, 2), 2*p.bias)
	horner(e, append([]float64{1, 1}, economize(expSeries, -expBound, expBound, p.expDegree)...), "Y0", "Y3")
	e.do("VPSRL{i} $1, Y1, Y2")
	e.do("VPSUB{i} Y2, Y1, Y1")
	e.do("VPSLL{i} $%d, Y1, Y1", p.fraction)
	e.do("VPSLL{i} $%d, Y2, Y2", p.fraction)
	e.do("VMULP{f} Y1, Y3, Y0")
	e.do("VMULP{f} Y2, Y0, Y0")
}

// tanh computes t / (t+2) for t = exp(2|x|) - 1, and copies the sign of x.
func tanh(e *emitter) {
	const saturated = 10 // tanh rounds to 1 from here on
	p := precisions[e.t]
	e.do("VPAND %s, Y0, Y5", e.signBit())
	e.do("VPXOR Y5, Y0, Y0")
	e.do("VMINP{f} Y0, %s, Y0", e.number(saturated))
	e.do("VADDP{f} Y0, Y0, Y0")
	reduce(e, split(ln2Digits, e.t, 2), p.bias)
	horner(e, economize(expSeries, -expBound, expBound, p.expDegree+1), "Y0", "Y3")
	e.do("VMULP{f} Y0, Y0, Y2")
	e.do("VFMADD231P{f} Y2, Y3, Y0") // exp(r) - 1
	e.do("VPSLL{i} $%d, Y1, Y1", p.fraction)
	e.do("VSUBP{f} %s, Y1, Y2", e.number(1))
	e.do("VFMADD213P{f} Y2, Y1, Y0") // t = 2ⁿ·(exp(r) - 1) + (2ⁿ - 1)
	e.do("VADDP{f} %s, Y0, Y1", e.number(2))
	e.do("VDIVP{f} Y1, Y0, Y0")
	e.do("VPOR Y5, Y0, Y0")
}

// logarithm writes x as 2ⁿ·(1+f), with 1+f between √½ and √2. For s = f/(2+f),
// log(1+f) = f - s·(f - s²·P(s²)), in which the leading f is exact.
func logarithm(e *emitter) {
	const bound = 0.0295 // of s²
	p := precisions[e.t]
	units, root := math.Ldexp(1, p.fraction), e.encode(1/math.Sqrt2)

	// Scale subnormals up, and note in Y3 by how many binary places.
	e.do("VCMPP{f} $%d, %s, Y0, Y3", less, e.number(math.Ldexp(1, 1-p.bias)))
	e.do("VMULP{f} %s, Y0, Y1", e.number(units))
	e.do("VBLENDVP{f} Y3, Y1, Y0, Y1")
	e.do("VPAND %s, Y3, Y3", e.number(float64(p.fraction)))

	e.do("VPADD{i} %s, Y1, Y1", e.bits(e.encode(1)-root)) // carries into the exponent from √2 on
	e.do("VPSRL{i} $%d, Y1, Y2", p.fraction)
	e.do("VPOR %s, Y2, Y2", e.number(units))
	e.do("VSUBP{f} %s, Y2, Y2", e.number(units+float64(p.bias)))
	e.do("VSUBP{f} Y3, Y2, Y2") // n
	e.do("VPAND %s, Y1, Y1", e.bits(1<<p.fraction-1))
	e.do("VPADD{i} %s, Y1, Y1", e.bits(root))
	e.do("VADDP{f} %s, Y1, Y3", e.number(1))
	e.do("VSUBP{f} %s, Y1, Y1", e.number(1)) // f
	e.do("VDIVP{f} Y3, Y1, Y3")              // s

	e.do("VMULP{f} Y3, Y3, Y4")
	horner(e, economize(logSeries, 0, bound, p.logDegree), "Y4", "Y5")
	e.do("VFNMADD213P{f} Y1, Y4, Y5")
	e.do("VFNMADD231P{f} Y5, Y3, Y1") // log(1+f)
	for _, part := range slices.Backward(split(ln2Digits, e.t, 2)) {
		e.do("VFMADD231P{f} %s, Y2, Y1", e.number(part))
	}

	// Infinity and NaN give themselves, zero gives -Inf, and a negative all ones: NaN.
	e.do("VCMPP{f} $%d, %s, Y0, Y2", notLess, e.number(math.Inf(1)))
	e.do("VBLENDVP{f} Y2, Y0, Y1, Y1")
	e.do("VCMPP{f} $%d, %s, Y0, Y2", equal, e.number(0))
	e.do("VBLENDVP{f} Y2, %s, Y1, Y1", e.number(math.Inf(-1)))
	e.do("VCMPP{f} $%d, %s, Y0, Y2", less, e.number(0))
	e.do("VPOR Y2, Y1, Y0")
}

// sinusoid writes |x| as n·π/2 + r, and picks ±sin(r) or ±cos(r) by the low bits
// of n. The cosine is the sine a quarter turn later.
func sinusoid(e *emitter, cosine bool) {
	const (
		reach = 0x1p20 // three parts of π/2 are too few beyond this
		bound = 0.71   // of r²: (π/4)², and more since 2/π is rounded
	)
	quarterTurns := 0
	if cosine {
		quarterTurns = 1
	}
	e.do("VMOVUPS Y0, Y5")
	e.do("VPAND %s, Y0, Y0", e.allButSign())
	reduce(e, split(halfPiDigits, e.t, 3), quarterTurns)
	e.do("VMULPS Y0, Y0, Y2")
	horner(e, economize(sinSeries, 0, bound, 3), "Y2", "Y3")
	e.do("VMULPS Y2, Y3, Y3")
	e.do("VFMADD231PS Y0, Y3, Y0") // sin(r)
	horner(e, append([]float64{1}, economize(cosSeries, 0, bound, 3)...), "Y2", "Y3")
	e.do("VPSLLD $31, Y1, Y2")
	e.do("VBLENDVPS Y2, Y3, Y0, Y0")
	e.do("VPSLLD $30, Y1, Y1")
	if !cosine {
		e.do("VPXOR Y5, Y1, Y1")
	}
	e.do("VPAND %s, Y1, Y1", e.signBit())
	e.do("VPXOR Y1, Y0, Y0")

	e.do("VPAND %s, Y5, Y1", e.allButSign())
	e.do("VCMPPS $%d, %s, Y1, Y1", greater, e.number(reach))
	e.do("VBLENDVPS Y1, Y5, Y0, Y0")
	e.do("VMOVMSKPS Y1, R10")
	e.do("ORL R10, R9")
}
