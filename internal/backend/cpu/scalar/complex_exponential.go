package scalar

import "math"

// CSign is z over its modulus, or zero for zero.
func CSign(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case z == 0:
		return 0
	case math.IsNaN(x) || math.IsNaN(y) || IsInf(x) && IsInf(y):
		return complex(math.NaN(), math.NaN())
	case IsInf(x):
		return complex(Sign(x), 0)
	case IsInf(y):
		return complex(0, Sign(y))
	}
	x, y, _ = rescale(x, y)
	modulus := Hypot(x, y)
	return complex(x/modulus, y/modulus)
}

// CSqrt is the square root whose real part is not negative.
func CSqrt(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case IsInf(y):
		return complex(math.Inf(1), y)
	case z == 0:
		return complex(0, y)
	}
	re, im, scale := rescale(x, y)
	larger := math.Sqrt((math.Abs(re)+Hypot(re, im))/2) / math.Sqrt(scale)
	smaller := math.Abs(y) / (2 * larger)
	if x < 0 {
		larger, smaller = smaller, larger
	}
	return complex(larger, math.Copysign(smaller, y))
}

// rescale multiplies both parts of a number by its safeScale.
func rescale(x, y float64) (re, im, scale float64) {
	scale = Pair(x, y).safeScale()
	return x * scale, y * scale, scale
}

// CExp is the exponential.
func CExp(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(Exp(x), y)
	case IsInf(x) && !IsFinite(y):
		return Choose(x < 0, complex(0, math.Copysign(0, y)), complex(x, math.NaN()))
	}
	sin, cos := sinCos(y)
	return complex(expTimes(x, cos), expTimes(x, sin))
}

// CExpm1 is CExp(z) - 1, accurate near its zeros.
func CExpm1(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(Choose(x == 0, 0, math.Expm1(x)), y)
	case math.Abs(x) > 1:
		return CExp(z) - 1
	}
	sin, cos := sinCos(y)
	halfSin := Sin(y / 2)
	return complex(math.Expm1(x)*cos-2*halfSin*halfSin, math.Exp(x)*sin)
}

// logModulus is log |z|, accurate near 1.
func logModulus(z complex128) float64 {
	x, y := math.Abs(real(z)), math.Abs(imag(z))
	if high, low := max(x, y), min(x, y); high > 0.625 && high < 2 {
		return math.Log1p((high-1)*(high+1)+low*low) / 2
	}
	x, y, scale := rescale(x, y)
	return math.Log(Hypot(x, y)) - math.Log(scale)
}

// CLog is the natural logarithm.
func CLog(z complex128) complex128 { return complex(logModulus(z), Atan2(imag(z), real(z))) }

// CLog2 is the logarithm to base 2.
func CLog2(z complex128) complex128 { return Narrow[float64](CLog(z)).times(math.Log2E).Wide() }

// CLog10 is the logarithm to base 10.
func CLog10(z complex128) complex128 { return Narrow[float64](CLog(z)).times(math.Log10E).Wide() }

// CLog1p is CLog(1 + z), accurate near zero.
func CLog1p(z complex128) complex128 {
	x, y := real(z), imag(z)
	if math.Abs(x) < 0.375 && math.Abs(y) < 0.375 {
		return complex(math.Log1p(x*(2+x)+y*y)/2, Atan2(y, 1+x))
	}
	return CLog(complex(1+x, y))
}

// CPow is a to the power of b. Like NumPy's, it multiplies out small integer
// powers, which keeps those of Gaussian integers exact.
func CPow(a, b complex128) complex128 {
	n := real(b)
	switch {
	case b == 0:
		return 1
	case a == 0:
		return Choose(n > 0, 0, complex(math.NaN(), math.NaN()))
	case imag(b) == 0 && n == math.Trunc(n) && math.Abs(n) < 100:
		power := multiplyOut(Narrow[float64](a), int(math.Abs(n)))
		if n > 0 {
			return power.Wide()
		}
		if size := math.Abs(power.Re) + math.Abs(power.Im); size >= 0x1p-1022 && IsFinite(size) {
			return Pair(1.0, 0).Divide(power).Wide()
		}
	}
	return CExp(Narrow[float64](b).Multiply(Narrow[float64](CLog(a))).Wide())
}

// multiplyOut is base to the power of a positive n.
func multiplyOut(base Complex[float64], n int) Complex[float64] {
	for ; n&1 == 0; n >>= 1 {
		base = base.Multiply(base)
	}
	power := base
	for n >>= 1; n > 0; n >>= 1 {
		base = base.Multiply(base)
		if n&1 != 0 {
			power = power.Multiply(base)
		}
	}
	return power
}
