package scalar

import (
	"math"
	"math/bits"
)

// Sin is the sine. Package math's, like its cosine and tangent, has few right
// digits near a multiple of π/2.
func Sin(x float64) float64 { return turnedSine(reduce(x)) }

// Cos is the cosine.
func Cos(x float64) float64 {
	r, quarters := reduce(x)
	return turnedSine(r, quarters+1)
}

// Tan is the tangent.
func Tan(x float64) float64 {
	r, quarters := reduce(x)
	// math.Tan drops the cubic term while it still counts.
	tan := r * (1 + r*r/3)
	if math.Abs(r) > 0x1p-20 {
		tan = math.Tan(r)
	}
	return Choose(quarters&1 != 0, -1/tan, tan)
}

func sinCos(x float64) (sin, cos float64) {
	r, quarters := reduce(x)
	return turnedSine(r, quarters), turnedSine(r, quarters+1)
}

// turnedSine is the sine of r plus some quarter turns.
func turnedSine(r float64, quarters int) float64 {
	sign := float64(1 - quarters&2)
	if quarters&1 != 0 {
		return sign * math.Cos(r)
	}
	return sign * math.Sin(r)
}

// reduce splits an angle into quarter turns, modulo 4, and a rest within π/4.
func reduce(x float64) (r float64, quarters int) {
	switch size := math.Abs(x); {
	case size <= math.Pi/4 || !IsFinite(x):
		return x, 0
	case size > 0x1p30:
		r, quarters = reduceHuge(size)
		return Choose(x < 0, -r, r), Choose(x < 0, -quarters, quarters)
	}
	// The three constants add up to π/2.
	k := math.RoundToEven(x * (2 / math.Pi))
	r = math.FMA(-k, 0x1.921fb54442d18p+0, x)
	r = math.FMA(-k, 0x1.1a62633145c07p-54, r)
	return math.FMA(-k, -0x1.f1976b7ed8fbcp-110, r), int(k)
}

// twoOverPi holds the digits of 2/π, from 64 bits before the point.
var twoOverPi = [...]uint64{
	0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
	0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
	0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
	0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
	0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceHuge is Payne and Hanek's reduction: it multiplies x by just those 192
// bits of 2/π that give neither whole turns nor a negligible angle.
func reduceHuge(x float64) (r float64, quarters int) {
	digits, exponent := significand(x)
	word, shift := (exponent+62)/64, (exponent+62)%64
	window := func(i int) uint64 { return twoOverPi[word+i]<<shift | twoOverPi[word+i+1]>>(64-shift) }

	carried, bottom := bits.Mul64(digits, window(2))
	top, middle := bits.Mul64(digits, window(1))
	middle, carry := bits.Add64(middle, carried, 0)
	top += digits*window(0) + carry

	// The top two bits count quarter turns, and the rest are a signed fraction of one.
	high, low := int64(top<<2|middle>>62), middle<<2|bottom>>62
	fraction := exactSum(float64(high&^0xfff), float64(high&0xfff)).plus(extended{high: float64(low) * 0x1p-64})
	quarterTurn := extended{0x1.921fb54442d18p-64, 0x1.1a62633145c07p-118}
	return fraction.times(quarterTurn).rounded(), int((top + 1<<61) >> 62)
}

// Atan2 is math.Atan2, which loses the sign when y / x underflows.
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// Asin is the inverse sine, accurate near ±1.
func Asin(x float64) float64 { return Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos is the inverse cosine, accurate near ±1.
func Acos(x float64) float64 { return Atan2(math.Sqrt((1-x)*(1+x)), x) }
