package main

import "math"

// quadrant writes |x| as n·π/2 + r. It returns the sine and cosine of r, and
// n + quarterTurns in the low bits of a lane.
func quadrant(x *value, quarterTurns int) (sine, cosine, bits *value) {
	const bound = 0.71 // of r²: (π/4)², and more since 2/π is rounded
	f, size, parts := x.f, x.abs(), split(halfPiDigits, x.f.t, 3)
	f.leave(size.is(greater, f.reach))
	n, bits := nearest(size, math.Pi/2, quarterTurns)
	second, secondLow := exactProduct(n, -parts[1])
	r, lost := exactSum(n.subFrom(parts[0], size), second)
	rLow := n.subFrom(parts[2], secondLow).add(lost)
	square := r.mul(r)
	sine = square.polynomial(economize(sinSeries, 0, bound, f.sinDegree)).mulAdd(square.mul(r), rLow).add(r)
	cosine = square.polynomial(economize(cosSeries, 0, bound, f.sinDegree)).mulSub(square, r.mul(rLow)).add(1)
	return sine, cosine, bits
}

// onTop moves one of the low bits to the sign's place.
func onTop(bits *value, bit int) *value { return bits.by("VPSLL{i}", 8*bits.f.t.Size()-1-bit) }

func sin(x *value) *value {
	sine, cosine, bits := quadrant(x, 0)
	return onTop(bits, 0).choose(cosine, sine).xor(onTop(bits, 1).xor(x).sign())
}

// cos is the sine a quarter turn later.
func cos(x *value) *value {
	sine, cosine, bits := quadrant(x, 1)
	return onTop(bits, 0).choose(cosine, sine).xor(onTop(bits, 1).sign())
}

func tan(x *value) *value {
	sine, cosine, bits := quadrant(x, 0)
	odd := onTop(bits, 0)
	return odd.choose(cosine, sine).div(odd.choose(sine, cosine)).xor(odd.xor(x.sign()))
}

// arcSine gives asin(s) as s + rest, where s is |x| or, if that is over a half,
// the sine of half its complement.
func arcSine(x *value) (over, s, rest *value) {
	size := x.abs()
	over = size.is(greater, 0.5)
	square := over.choose(size.subFrom(0.5, 0.5), size.mul(size))
	s = over.choose(square.sqrt(), size)
	return over, s, square.polynomial(economize(asinSeries, 0, 0.25, x.f.asinDegree)).mul(square.mul(s))
}

// turned is quarterTurns·π/2 + factor·(s + rest), with the small terms added last.
func turned(quarterTurns, factor, s, rest *value) *value {
	parts := split(halfPiDigits, s.f.t, 2)
	return factor.mulAdd(s, quarterTurns.mul(parts[0])).add(factor.mulAdd(rest, quarterTurns.mul(parts[1])))
}

func asin(x *value) *value {
	over, s, rest := arcSine(x)
	return turned(over.and(1), over.choose(-2, 1), s, rest).or(x.sign())
}

func acos(x *value) *value {
	over, s, rest := arcSine(x)
	return turned(over.choose(x.choose(2, 0), 1), over.choose(2, -1).xor(x.sign()), s, rest)
}

// angle is the arctangent of a/b, for numbers that are not negative, as
// quarterTurns·π/2 + small. The tangent of small is at most a half.
func angle(a, b *value) (quarterTurns, small *value) {
	steep, least, greatest := a.is(greater, b), a.atMost(b), a.atLeast(b)
	middle := least.add(least).is(greater, greatest)
	t := least.sub(middle.and(greatest)).div(greatest.add(middle.and(least)))
	square := t.mul(t)
	small = square.polynomial(economize(atanSeries, 0, 0.25, a.f.atanDegree)).mulAdd(square.mul(t), t)
	return middle.choose(0.5, steep.and(1)), small.xor(steep.sign())
}

func atan(x *value) *value {
	quarterTurns, small := angle(x.abs(), x.f.number(1))
	return timesPlus(quarterTurns, halfPiDigits, small).or(x.sign())
}

func atan2(y, x *value) *value {
	a, b := y.abs(), x.abs()
	sum := a.add(b)
	x.f.leave(sum.is(notLess, math.Inf(1)).or(sum.is(equal, 0)))
	quarterTurns, small := angle(a, b)
	quarterTurns = x.choose(x.f.number(2).sub(quarterTurns), quarterTurns)
	return timesPlus(quarterTurns, halfPiDigits, small.xor(x.sign())).or(y.sign())
}
