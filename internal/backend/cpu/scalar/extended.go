package scalar

import "math"

// extended is a number carried as a sum, to about twice float64's precision.
// The conversions to float64 in this file forbid fused multiply-adds.
type extended struct{ high, low float64 }

var (
	ln2       = extended{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
	log10E    = extended{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}
	twoThirds = extended{0x1.5555555555555p-1, 0x1.5555555555555p-55}
)

// exactSum is a + b with nothing lost.
func exactSum(a, b float64) extended {
	sum := a + b
	part := sum - a
	return extended{sum, (a - (sum - part)) + (b - part)}
}

func (a extended) plus(b extended) extended {
	sum := exactSum(a.high, b.high)
	return extended{sum.high, sum.low + (a.low + b.low)}
}

func (a extended) times(b extended) extended {
	high := float64(a.high * b.high)
	return extended{high, math.FMA(a.high, b.high, -high) + (a.high*b.low + a.low*b.high)}
}

func (a extended) rounded() float64 { return a.high + a.low }

// nearOne splits a positive, finite x into m * 2^exponent, with m within a
// factor of √2 of 1.
func nearOne(x float64) (m, exponent float64) {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		return 2 * m, float64(e - 1)
	}
	return m, float64(e)
}

// logExtended is the logarithm of a positive, finite x, to about 64 bits.
func logExtended(x float64) extended {
	// log m = 2s + 2s³/3 + 2s⁵/5 + ..., where s = (m-1) / (m+1).
	m, exponent := nearOne(x)
	divisor := exactSum(m, 1)
	s := extended{high: (m - 1) / divisor.high}
	s.low = (math.FMA(-s.high, divisor.high, m-1) - s.high*divisor.low) / divisor.high
	square := s.times(s)
	tail := square.high * polynomial(square.high,
		2./5, 2./7, 2./9, 2./11, 2./13, 2./15, 2./17, 2./19, 2./21, 2./23, 2./25)
	series := square.times(s).times(twoThirds.plus(extended{high: tail})).plus(extended{2 * s.high, 2 * s.low})
	return ln2.times(extended{high: exponent}).plus(series)
}

// expExtended is the exponential of x, almost always correctly rounded. It takes
// |x| up to a few thousand.
func expExtended(x extended) float64 {
	exponent := math.RoundToEven(x.high * math.Log2E)
	r := x.plus(ln2.times(extended{high: -exponent}))
	r = exactSum(r.high, r.low)
	square := r.times(r)
	tail := square.high * r.high * polynomial(r.high, 1./6, 1./24, 1./120, 1./720, 1./5040, 1./40320,
		1./362880, 1./3628800, 1./39916800, 1./479001600, 1./6227020800, 1./87178291200)
	sum := extended{1, tail}.plus(r).plus(extended{square.high / 2, square.low / 2})
	return math.Ldexp(sum.rounded(), int(exponent))
}

// polynomial takes its coefficients from the constant term up.
func polynomial(x float64, coefficients ...float64) float64 {
	sum := 0.0
	for i := len(coefficients) - 1; i >= 0; i-- {
		sum = math.FMA(sum, x, coefficients[i])
	}
	return sum
}
