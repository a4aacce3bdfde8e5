package scalar

import "math"

// Complex is a complex element. Unlike Go's own complex types, it rounds each
// step of its arithmetic to F, as OpenCL does, and generic code can see its parts.
type Complex[F Float] struct{ Re, Im F }

// Pair makes a Complex from its parts.
func Pair[F Float](re, im F) Complex[F] { return Complex[F]{re, im} }

// Narrow rounds z to parts of type F.
func Narrow[F Float](z complex128) Complex[F] { return Complex[F]{F(real(z)), F(imag(z))} }

// Wide converts a exactly.
func (a Complex[F]) Wide() complex128 { return complex(float64(a.Re), float64(a.Im)) }

// Less orders by real part, then by imaginary part. A NaN is never in order.
func (a Complex[F]) Less(b Complex[F]) bool { return a.LessEqual(b) && a != b }

// LessEqual reports whether a is Less than b or equal to it.
func (a Complex[F]) LessEqual(b Complex[F]) bool {
	return a.Re <= b.Re && (a.Im <= b.Im || a.Re < b.Re && a.Im > b.Im)
}

// Multiply is the product. Its conversions forbid fused multiply-adds.
func (a Complex[F]) Multiply(b Complex[F]) Complex[F] {
	return Complex[F]{F(a.Re*b.Re) - F(a.Im*b.Im), F(a.Re*b.Im) + F(a.Im*b.Re)}
}

// Divide is the quotient, by Smith's method.
func (a Complex[F]) Divide(b Complex[F]) Complex[F] {
	if b.Re == 0 && b.Im == 0 {
		return Complex[F]{a.Re / Abs(b.Re), a.Im / Abs(b.Im)}
	}
	aScale, bScale := a.safeScale(), b.safeScale()
	a, b = a.times(aScale), b.times(bScale)
	if Abs(b.Re) < Abs(b.Im) {
		a, b = Complex[F]{a.Im, -a.Re}, Complex[F]{b.Im, -b.Re}
	}
	ratio := b.Im / b.Re
	divisor := b.Re + F(b.Im*ratio)
	quotient := Complex[F]{(a.Re + F(a.Im*ratio)) / divisor, (a.Im - F(a.Re*ratio)) / divisor}
	return quotient.times(bScale / aScale)
}

func (a Complex[F]) times(x F) Complex[F] { return Complex[F]{F(a.Re * x), F(a.Im * x)} }

// safeScale returns a power of four that takes a clear of overflow and of the
// subnormals.
func (a Complex[F]) safeScale() F {
	greatest, leastNormal, epsilon := math.MaxFloat64, 0x1p-1022, 0x1p-52
	if isSingle[F]() {
		greatest, leastNormal, epsilon = math.MaxFloat32, 0x1p-126, 0x1p-23
	}
	switch size := float64(Abs(a.Re) + Abs(a.Im)); {
	case size > greatest/4:
		return 0.25
	case size < leastNormal/epsilon:
		return F(1 / (epsilon * epsilon))
	}
	return 1
}
