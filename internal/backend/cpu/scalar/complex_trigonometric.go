package scalar

import "math"

// asymptotic is a size beside which 1 is negligible.
const asymptotic = 0x1p52

// timesI and overI turn a number by a quarter, keeping infinities and signed zeros.
func timesI(z complex128) complex128 { return complex(-imag(z), real(z)) }
func overI(z complex128) complex128  { return complex(imag(z), -real(z)) }

// CSin is the sine.
func CSin(z complex128) complex128 { return overI(CSinh(timesI(z))) }

// CCos is the cosine.
func CCos(z complex128) complex128 { return CCosh(timesI(z)) }

// CTan is the tangent.
func CTan(z complex128) complex128 { return overI(CTanh(timesI(z))) }

// CAtan is the inverse tangent.
func CAtan(z complex128) complex128 { return overI(CAtanh(timesI(z))) }

// CAsinh is the inverse hyperbolic sine.
func CAsinh(z complex128) complex128 { return overI(CAsin(timesI(z))) }

// hyperbolic returns sinh(x) * p and cosh(x) * q, without early overflow.
func hyperbolic(x, p, q float64) (sinh, cosh float64) {
	if size := math.Abs(x); size > expLimit {
		root := Exp(size / 2)
		return Sign(x) * root * p * (root / 2), root * q * (root / 2)
	}
	return Sinh(x) * p, Cosh(x) * q
}

// CSinh is the hyperbolic sine.
func CSinh(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(Sinh(x), y)
	case !IsFinite(y) && (x == 0 || IsInf(x)):
		return complex(x, math.NaN())
	}
	sin, cos := sinCos(y)
	return complex(hyperbolic(x, cos, sin))
}

// CCosh is the hyperbolic cosine.
func CCosh(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(Cosh(x), y*math.Copysign(1, x))
	case !IsFinite(y) && x == 0:
		return complex(math.NaN(), 0)
	case !IsFinite(y) && IsInf(x):
		return complex(math.Inf(1), math.NaN())
	}
	sin, cos := sinCos(y)
	im, re := hyperbolic(x, sin, cos)
	return complex(re, im)
}

// CTanh is the hyperbolic tangent.
func CTanh(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case y == 0:
		return complex(math.Tanh(x), y)
	case IsInf(x):
		return complex(Sign(x), math.Copysign(0, y))
	case !IsFinite(y):
		return complex(Choose(x == 0, x, math.NaN()), math.NaN())
	}
	sin, cos := sinCos(y)
	if math.Abs(x) > 20 {
		return complex(Sign(x), 4*sin*cos*math.Exp(-2*math.Abs(x)))
	}
	sinh := Sinh(x)
	divisor := sinh*sinh + cos*cos
	return complex(sinh*Cosh(x)/divisor, sin*cos/divisor)
}

func isAsymptotic(z complex128) bool {
	return math.Abs(real(z)) > asymptotic || math.Abs(imag(z)) > asymptotic
}

// CAsin is the inverse sine, from the square roots of 1 - z and 1 + z as in
// Kahan's "Branch Cuts for Complex Elementary Functions".
func CAsin(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case isAsymptotic(z):
		return complex(Atan2(x, math.Abs(y)), math.Copysign(logModulus(z)+math.Ln2, y))
	case x == 0:
		return complex(x, math.Asinh(y))
	}
	p, q := CSqrt(complex(1-x, -y)), CSqrt(complex(1+x, y))
	return complex(Atan2(x, real(p)*real(q)-imag(p)*imag(q)), math.Asinh(real(p)*imag(q)-imag(p)*real(q)))
}

// CAcos is the inverse cosine, likewise.
func CAcos(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case isAsymptotic(z):
		return complex(Atan2(math.Abs(y), x), math.Copysign(logModulus(z)+math.Ln2, -y))
	case x == 0:
		return complex(math.Pi/2, -math.Asinh(y))
	}
	p, q := CSqrt(complex(1-x, -y)), CSqrt(complex(1+x, y))
	return complex(2*Atan2(real(p), real(q)), math.Asinh(real(q)*imag(p)-imag(q)*real(p)))
}

// CAcosh is the inverse hyperbolic cosine.
func CAcosh(z complex128) complex128 {
	w := CAcos(z)
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

// CAtanh is the inverse hyperbolic tangent.
func CAtanh(z complex128) complex128 {
	x, y := math.Abs(real(z)), imag(z)
	var re, im float64
	switch {
	case isAsymptotic(z):
		im = Choose(math.IsNaN(y), y, math.Copysign(math.Pi/2, y))
		if half := Hypot(x/2, y/2); !IsInf(half) {
			re = x / 4 / half / half
			im = Choose(math.IsNaN(x), x, im)
		}
	case x == 0:
		im = math.Atan(y)
	case x == 1 && math.Abs(y) < 1/asymptotic:
		re, im = (math.Ln2-Log(math.Abs(y)))/2, Atan2(y, 0)/2
	default:
		re = math.Log1p(4*x/((1-x)*(1-x)+y*y)) / 4
		im = Atan2(2*y, (1-x)*(1+x)-y*y) / 2
	}
	return complex(math.Copysign(re, real(z)), im)
}
