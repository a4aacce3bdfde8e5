package main

import (
	"math"

	"ndbridge/internal/dtype"
)

// precision holds what differs between the float types.
type precision struct {
	fraction, bias      int     // the significand's stored bits, and the exponent's bias
	underflow, overflow float64 // arguments for which exp is zero and infinite
	reach               float64 // beyond this, three parts of π/2 are too few

	expDegree, logDegree, sinDegree, atanDegree, asinDegree, erfDegree, erfcDegree int
	erfcReach                                                                      float64 // beyond this, erfc is zero
}

var precisions = map[dtype.DType]precision{
	dtype.Float32: {23, 127, -105, 89, 0x1p20, 4, 2, 3, 4, 5, 6, 9, 10.5},
	dtype.Float64: {52, 1023, -746, 710, 0x1p32, 9, 6, 6, 11, 12, 11, 21, 27.5},
}

func transcendentalLoops() []loop {
	unary := func(name string, f func(*value) *value) row {
		return row{name, 1, floats, formulaOf(1, func(_ *formula, x []*value) *value { return f(x[0]) })}
	}
	binary := func(name string, t types, f func(a, b *value) *value) row {
		return row{name, 2, t, formulaOf(2, func(_ *formula, x []*value) *value { return f(x[0], x[1]) })}
	}
	return append(expand([]row{
		unary("Exp", exp), unary("Expm1", expm1), unary("Sinh", sinh), unary("Cosh", cosh), unary("Tanh", tanh),
		unary("Log", ln), unary("Log2", log2), unary("Log10", log10), unary("Log1p", log1p),
		unary("Asinh", asinh), unary("Acosh", acosh), unary("Atanh", atanh),
		unary("Sin", sin), unary("Cos", cos), unary("Tan", tan),
		unary("Asin", asin), unary("Acos", acos), unary("Atan", atan),
		unary("Erf", erf), unary("Erfc", erfc), unary("Expit", expit), unary("Logit", logit),
		binary("Atan2", floats, atan2), binary("Pow", types{dtype.Float64}, pow),
	}), widened("Pow", powOfSingles), widened("Hypot", hypot))
}

// widened describes an operation on two float32 that is computed in float64.
func widened(name string, f func(a, b *value) *value) loop {
	l := operation(name, dtype.Float32, 2, func(e *emitter) {
		e.do("VCVTPS2PD X0, Y0")
		e.do("VCVTPS2PD X1, Y1")
		formulaOf(2, func(_ *formula, x []*value) *value { return f(x[0], x[1]) })(e)
		e.do("VCVTPD2PSY Y0, X0")
	})
	l.lanes = dtype.Float64
	return l
}

// hypot is for numbers whose squares neither overflow nor vanish.
func hypot(a, b *value) *value {
	squares := a.mul(a).add(b.mul(b))
	a.f.leave(squares.is(unordered, squares)) // an infinity beats a NaN
	return squares.sqrt()
}

// nearest rounds x/period to an integer n. It also returns n + offset in the low
// bits of a lane: adding a number whose last place is the units puts it there.
func nearest(x *value, period float64, offset int) (n, bits *value) {
	shift := math.Ldexp(1.5, x.f.fraction) + float64(offset)
	bits = x.mulAdd(1/period, shift)
	return bits.sub(shift), bits
}

// expBound is a little over ln(2)/2, the greatest remainder that expReduce leaves.
const expBound = 0.3467

// expReduce writes x as n·ln(2) + r (Cody and Waite), with bits as nearest gives them.
func expReduce(x *value, offset int) (r, bits *value) {
	n, bits := nearest(x, math.Ln2, offset)
	for _, part := range split(ln2Digits, x.f.t, 2) {
		x = n.subFrom(part, x)
	}
	return x, bits
}

func expPolynomial(r *value, degree int) *value {
	return r.polynomial(economize(expSeries, -expBound, expBound, degree))
}

func powerOfTwo(biased *value) *value { return biased.by("VPSLL{i}", biased.f.fraction) }

// exp computes 2ⁿ·exp(r). 2ⁿ is applied in two halves, each a normal number, so
// that the last product rounds into the subnormals or to infinity.
func exp(x *value) *value {
	r, bits := expReduce(x.atMost(x.f.overflow).atLeast(x.f.underflow), 2*x.f.bias)
	half := bits.by("VPSRL{i}", 1)
	mantissa := expPolynomial(r, x.f.expDegree).mulAdd(r, 1).mulAdd(r, 1)
	return mantissa.mul(powerOfTwo(bits.with("VPSUB{i}", half))).mul(powerOfTwo(half))
}

// expMinus computes exp(x) - one as 2ⁿ·(exp(r) - 1) + (2ⁿ - one), if 2ⁿ is normal.
func expMinus(x *value, one int) *value {
	r, bits := expReduce(x, x.f.bias)
	scale := powerOfTwo(bits)
	return expPolynomial(r, x.f.expDegree+1).mulAdd(r.mul(r), r).mulAdd(scale, scale.sub(one))
}

// moderate leaves the arguments whose exponential is near overflow.
func moderate(x *value) *value {
	x.f.leave(x.is(greater, x.f.overflow-2))
	return x
}

func expm1(x *value) *value { return expMinus(moderate(x).atLeast(-50), 1).or(x.sign()) }

func sinh(x *value) *value {
	t := expMinus(moderate(x.abs()), 1)
	return t.div(t.add(1)).add(t).mul(0.5).or(x.sign())
}

func cosh(x *value) *value {
	e := expMinus(moderate(x.abs()), 0)
	return e.mulAdd(0.5, x.f.number(0.5).div(e))
}

func tanh(x *value) *value {
	const saturated = 20 // tanh rounds to 1 from here on
	size := x.abs().atMost(saturated)
	t := expMinus(size.add(size), 1)
	return t.div(t.add(2)).or(x.sign())
}

// logBound bounds s², for s = (m-1)/(m+1).
const logBound = 0.0295

// logReduce writes a normal number as 2ⁿ·m, with m between √½ and √2.
func logReduce(x *value) (n, m *value) {
	f := x.f
	units, root := math.Ldexp(1, f.fraction), encode(f.t, 1/math.Sqrt2)
	moved := x.with("VPADD{i}", f.bits(encode(f.t, 1)-root)) // carries into the exponent from √2 on
	n = moved.by("VPSRL{i}", f.fraction).or(units).sub(units + float64(f.bias))
	return n, moved.and(f.bits(1<<f.fraction-1)).with("VPADD{i}", f.bits(root))
}

// logSplit gives log(m) as head - s·tail, in which the head is exact.
func logSplit(m *value, degree int) (head, s, tail *value) {
	head = m.sub(1)
	s = head.div(m.add(1))
	square := s.mul(s)
	return head, s, square.polynomial(economize(logSeries, 0, logBound, degree)).subFrom(square, head)
}

// logSpecials makes infinity and NaN give themselves, zero -Inf, and a negative all ones: NaN.
func logSpecials(x, result *value) *value {
	result = x.is(notLess, math.Inf(1)).choose(x, result)
	return x.is(equal, 0).choose(math.Inf(-1), result).or(x.is(less, 0))
}

// logarithm has combine make the result from x = 2ⁿ·m, and log(m) as logSplit gives it.
func logarithm(x *value, combine func(n, head, s, tail *value) *value) *value {
	f := x.f
	subnormal := x.is(less, math.Ldexp(1, 1-f.bias))
	n, m := logReduce(subnormal.choose(x.mul(math.Ldexp(1, f.fraction)), x))
	head, s, tail := logSplit(m, f.logDegree)
	return logSpecials(x, combine(n.sub(subnormal.and(f.fraction)), head, s, tail))
}

// timesPlus is x times a constant, in twice the precision, plus y.
func timesPlus(x *value, digits string, y *value) *value {
	parts := split(digits, x.f.t, 2)
	return x.mulAdd(parts[0], x.mulAdd(parts[1], y))
}

// rebased is (head - s·tail) times a constant.
func rebased(head, s, tail *value, digits string) *value {
	return timesPlus(head, digits, s.mul(tail).mul(-split(digits, s.f.t, 1)[0]))
}

func ln(x *value) *value {
	return logarithm(x, func(n, head, s, tail *value) *value { return timesPlus(n, ln2Digits, s.subFrom(tail, head)) })
}

func log2(x *value) *value {
	return logarithm(x, func(n, head, s, tail *value) *value { return rebased(head, s, tail, log2EDigits).add(n) })
}

func log10(x *value) *value {
	return logarithm(x, func(n, head, s, tail *value) *value {
		return timesPlus(n, log10Of2Digits, rebased(head, s, tail, log10EDigits))
	})
}

// log1p corrects the logarithm of u = 1+x by what that sum lost, over u.
func log1p(x *value) *value {
	u := x.add(1)
	n, m := logReduce(u)
	head, s, tail := logSplit(m, x.f.logDegree)
	lost := x.sub(u.sub(1)).div(u)
	return logSpecials(u, timesPlus(n, ln2Digits, s.subFrom(tail, lost).add(head))).or(x.sign())
}

// squarable leaves the arguments whose square is near overflow.
func squarable(x *value) *value {
	x.f.leave(x.is(greater, math.Ldexp(1, x.f.bias/2-1)))
	return x
}

func asinh(x *value) *value {
	size := squarable(x.abs())
	return log1p(size.mulAdd(size.div(size.mulAdd(size, 1).sqrt().add(1)), size)).or(x.sign())
}

func acosh(x *value) *value {
	t := squarable(x).sub(1)
	return log1p(t.mulAdd(t, t.add(t)).sqrt().add(t)).or(x.is(less, 1))
}

func atanh(x *value) *value {
	size := x.abs()
	twice := size.add(size)
	return log1p(twice.mulAdd(size.div(x.f.number(1).sub(size)), twice)).mul(0.5).or(x.sign()).or(size.is(greater, 1))
}

// power finishes |x|ʸ, which it asks of ofSize only for a normal, finite |x|.
func power(x, y *value, ofSize func(size *value) *value) *value {
	f, size := x.f, x.abs()
	isWhole := func(v *value) *value { return v.by("VROUNDP{f}", toEven).is(equal, v) }
	whole, vanishes := isWhole(y), size.is(equal, 0).and(y.is(greater, 0))
	sign := whole.except(isWhole(y.mul(0.5))).and(x.sign())
	f.leave(x.is(less, 0).except(whole).or(size.is(less, 0x1p-1022).except(vanishes)))
	f.leave(size.add(y.abs()).is(notLess, math.Inf(1)))
	return y.is(equal, 2).choose(x.mul(x), ofSize(vanishes.choose(1, size)).except(vanishes).or(sign))
}

// powOfSingles has digits to spare, and overflows or vanishes when it is narrowed.
func powOfSingles(x, y *value) *value {
	return power(x, y, func(size *value) *value {
		n, m := logReduce(size)
		head, s, tail := logSplit(m, 4)
		r, bits := expReduce(n.mulAdd(math.Ln2, s.subFrom(tail, head)).mul(y).atMost(200).atLeast(-200), x.f.bias)
		return expPolynomial(r, 6).mulAdd(r, 1).mulAdd(r, 1).mul(powerOfTwo(bits))
	})
}

// exactSum returns a + b, and what that lost, if a is the larger or has the coarser digits.
func exactSum(a, b *value) (sum, lost *value) {
	sum = a.add(b)
	return sum, b.sub(sum.sub(a))
}

// exactProduct returns a·b, and what that lost.
func exactProduct(a *value, b any) (product, lost *value) {
	product = a.mul(b)
	return product, a.mulSub(b, product)
}

// wideLog returns a logarithm to some 64 bits, as a sum. Of the series
// 2s + ⅔s³ + ..., the first two terms are computed in twice the precision.
func wideLog(x *value) (high, low *value) {
	const ln2High = 0x1.62e42fefa38p-1 // so short that its product with n is exact
	const ln2Low, thirds = math.Ln2 - ln2High, 2.0 / 3
	n, m := logReduce(x)
	top, bottom := m.sub(1), m.add(1)
	inverse := x.f.number(1).div(bottom)
	s := top.mul(inverse)
	sLow := s.subFrom(m.sub(bottom.sub(1)), s.subFrom(bottom, top)).mul(inverse)
	square, squareLow := exactProduct(s, s)
	cube, cubeLow := exactProduct(square, s)
	term, low := exactProduct(cube, thirds)
	low = timesPlus(squareLow.mulAdd(s, cubeLow), "2/3", cube.mulAdd(split("2/3", x.f.t, 2)[1], low))
	low = square.polynomial([]float64{2, 2, 2}).mulAdd(sLow, low)
	rest := square.polynomial(economize(logRestSeries, 0, logBound, 7))
	low = rest.mulAdd(cube.mul(square), n.mulAdd(ln2Low, low))
	high, first := exactSum(s.add(s), term)
	high, second := exactSum(n.mul(ln2High), high)
	return exactSum(high, low.add(first.add(second)))
}

// pow is close enough that a result which float64 can hold is exact.
func pow(x, y *value) *value {
	return power(x, y, func(size *value) *value {
		high, low := wideLog(size)
		e, eLow := exactProduct(high, y)
		x.f.leave(e.abs().is(greater, x.f.overflow-4))
		ln2 := split(ln2Digits, x.f.t, 2)
		n, bits := nearest(e, math.Ln2, x.f.bias)
		r, rLow := n.subFrom(ln2[0], e), n.subFrom(ln2[1], low.mulAdd(y, eLow))
		head, lost := exactSum(x.f.number(1), r)
		tail := expPolynomial(r, x.f.expDegree+1).mulAdd(r.mul(r), lost)
		return head.add(tail).mulAdd(rLow, tail).add(head).mul(powerOfTwo(bits))
	})
}
