package scalar

import (
	"math"
	"math/bits"
	"unsafe"

	"ndbridge/internal/dtype"
)

// Float is a type that real functions are computed in.
type Float interface{ float32 | float64 }

func isSingle[F Float]() bool { return unsafe.Sizeof(F(0)) == 4 }

// Abs clears the sign bit.
func Abs[F Float](x F) F {
	if isSingle[F]() {
		return F(math.Float32frombits(math.Float32bits(float32(x)) &^ (1 << 31)))
	}
	return F(math.Abs(float64(x)))
}

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite[F Float](x F) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

// IsInf reports whether x is infinite.
func IsInf[F Float](x F) bool { return math.Abs(float64(x)) > math.MaxFloat64 }

// Round rounds to the nearest integer, ties to even.
func Round[F Float](x F) F { return F(math.RoundToEven(float64(x))) }

// Sign is -1, +0, 1 or NaN.
func Sign[F Float](x F) F {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	case x == 0:
		return 0
	}
	return x
}

// NextAfter is the neighbour of a towards b, or b if they are equal.
func NextAfter[F Float](a, b F) F {
	switch {
	case a == b:
		return b
	case isSingle[F]():
		return F(math.Nextafter32(float32(a), float32(b)))
	}
	return F(math.Nextafter(float64(a), float64(b)))
}

// NextAfterHalf is NextAfter on the bits of float16 values.
func NextAfterHalf(a, b uint16) uint16 {
	x, y := dtype.HalfValue(a), dtype.HalfValue(b)
	switch {
	case math.IsNaN(float64(x)):
		return a
	case math.IsNaN(float64(y)) || x == y:
		return b
	case x == 0:
		return b&0x8000 | 1
	case (x < y) == (x > 0):
		return a + 1
	}
	return a - 1
}

// FloorDivide is Python's a // b, but a / b if an operand is infinite or b is 0.
func FloorDivide[F Float](a, b F) F {
	if b == 0 || !IsFinite(a) || !IsFinite(b) {
		return a / b
	}
	residue := F(mod(float64(a), float64(b)))
	quotient := (a - residue) / b
	if residue != 0 && (residue < 0) != (b < 0) {
		quotient--
	}
	if quotient == 0 {
		return F(math.Copysign(0, float64(a/b)))
	}
	// The quotient is an integer but for rounding.
	floor := F(math.Floor(float64(quotient)))
	return Choose(quotient-floor > 0.5, floor+1, floor)
}

// Remainder is Python's a % b, or NaN if b is 0.
func Remainder[F Float](a, b F) F {
	residue := F(mod(float64(a), float64(b)))
	if residue == 0 {
		return F(math.Copysign(0, float64(b)))
	}
	return Choose((residue < 0) != (b < 0), residue+b, residue)
}

// mod is math.Mod, taking 63 bits of the quotient at a step instead of one.
func mod(a, b float64) float64 {
	switch {
	case math.Abs(a) < math.Abs(b):
		return a
	case b == 0 || !IsFinite(a) || math.IsNaN(b):
		return math.NaN()
	}
	residue, high := significand(a)
	divisor, low := significand(b)
	residue %= divisor
	for left := high - low; left > 0; left -= 63 {
		step := min(left, 63)
		_, residue = bits.Div64(residue>>(64-step), residue<<step, divisor)
	}
	return math.Copysign(math.Ldexp(float64(residue), low), a)
}

// significand splits a finite |x| into a 53-bit integer times a power of two.
func significand(x float64) (digits uint64, exponent int) {
	fraction, exponent := math.Frexp(math.Abs(x))
	return uint64(fraction * 0x1p53), exponent - 53
}

// Hypot is the square root of x² + y².
func Hypot(x, y float64) float64 {
	if IsInf(x) || IsInf(y) {
		return math.Inf(1)
	}
	scale := 1.0
	if size := math.Abs(x) + math.Abs(y); size > 0x1p500 {
		x, y, scale = x*0x1p-600, y*0x1p-600, 0x1p600
	} else if size < 0x1p-450 {
		x, y, scale = x*0x1p600, y*0x1p600, 0x1p-600
	}
	return math.Sqrt(float64(x*x)+float64(y*y)) * scale
}
