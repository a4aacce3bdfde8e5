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

// product is x * y, rounded before it is used: the conversion forbids a fused
// multiply-add.
func product[F Float](x, y F) F { return F(x * y) } //nolint:unconvert // See above.

// Multiply is the product.
func (a Complex[F]) Multiply(b Complex[F]) Complex[F] {
	return Complex[F]{product(a.Re, b.Re) - product(a.Im, b.Im), product(a.Re, b.Im) + product(a.Im, b.Re)}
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
	divisor := b.Re + product(b.Im, ratio)
	quotient := Complex[F]{(a.Re + product(a.Im, ratio)) / divisor, (a.Im - product(a.Re, ratio)) / divisor}
	return quotient.times(bScale / aScale)
}

func (a Complex[F]) times(x F) Complex[F] { return Complex[F]{product(a.Re, x), product(a.Im, x)} }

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
