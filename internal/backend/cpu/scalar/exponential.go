package scalar

import "math"

// expLimit is the greatest integer whose exponential is finite.
const expLimit = 709

// Exp is math.Exp, which on amd64 overflows too early.
func Exp(x float64) float64 {
	if x > expLimit && x < expLimit+1 {
		return expExtended(extended{high: x})
	}
	return math.Exp(x)
}

// Log is math.Log, which on amd64 misreads subnormals.
func Log(x float64) float64 {
	if x > 0 && x < 0x1p-1022 {
		return logExtended(x).rounded()
	}
	return math.Log(x)
}

// Log2 is exact for powers of two, and accurate near 1.
func Log2(x float64) float64 {
	if x <= 0 || !IsFinite(x) {
		return math.Log(x)
	}
	m, exponent := nearOne(x)
	return math.FMA(math.Log(m), math.Log2E, exponent)
}

// Log10 is exact for powers of ten, and accurate near 1.
func Log10(x float64) float64 {
	if x <= 0 || !IsFinite(x) {
		return math.Log(x)
	}
	return logExtended(x).times(log10E).rounded()
}

// LogAddExp is log(exp(a) + exp(b)).
func LogAddExp(a, b float64) float64 {
	if a == b {
		return a + math.Ln2
	}
	high, low := max(a, b), min(a, b)
	// The exponential magnifies what the subtraction loses, so put that back.
	gap := exactSum(low, -high)
	ratio := math.Exp(gap.high)
	if ratio != 0 {
		ratio += ratio * gap.low
	}
	return high + math.Log1p(ratio)
}

// Pow is x to the power of y, exactly if a float64 can hold that. The error of
// math.Pow grows with y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case x == 0 || !IsFinite(x) || !IsFinite(y):
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	sign := Choose(x < 0 && y/2 != math.Trunc(y/2), -1.0, 1)
	exponent := logExtended(math.Abs(x)).times(extended{high: y})
	if math.Abs(exponent.high) > 2*expLimit {
		return sign * math.Exp(exponent.high)
	}
	return sign * expExtended(exponent)
}

// Expm1 is Exp(x) - 1. math.Expm1 overflows one value too early.
func Expm1(x float64) float64 {
	if x > 700 {
		return Exp(x)
	}
	return math.Expm1(x)
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	if size > 20 {
		return math.Copysign(expTimes(size, 0.5), x)
	}
	e := math.Expm1(size)
	if size < 1 {
		return math.Copysign(e-e*e/(2*e+2), x)
	}
	return math.Copysign((e+e/(e+1))/2, x)
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	size := math.Abs(x)
	if size > 20 {
		return expTimes(size, 0.5)
	}
	e := math.Exp(size)
	return (e + 1/e) / 2
}

// expTimes is exp(x) * factor, for a factor that may pull it back from overflow.
func expTimes(x, factor float64) float64 {
	switch {
	case x > 2*expLimit:
		return math.Inf(1) * factor
	case x > expLimit:
		root := expExtended(extended{high: x / 2})
		return root * factor * root
	}
	return math.Exp(x) * factor
}
