// Package scalar holds the functions of single numbers that the op table's Go
// formulas call. It stands in for packages math and math/cmplx wherever they
// lose accuracy, overflow early, or differ from the Array API standard.
package scalar

// Integer is any integer element type.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Choose returns yes if the condition holds, and otherwise no.
func Choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// FloorQuotient is a / b rounded down, or 0 if b is.
func FloorQuotient[T Integer](a, b T) T {
	if b == 0 {
		return 0
	}
	quotient := a / b
	if a^b < 0 && quotient*b != a {
		quotient--
	}
	return quotient
}

// FloorResidue is what FloorQuotient leaves over, or 0 if b is.
func FloorResidue[T Integer](a, b T) T {
	if b == 0 {
		return 0
	}
	residue := a % b
	if residue != 0 && residue^b < 0 {
		residue += b
	}
	return residue
}

// IntegerPow is base to the power of exponent, wrapped, or 1 if that is negative.
func IntegerPow[T Integer](base, exponent T) T {
	power := T(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 != 0 {
			power *= base
		}
		base *= base
	}
	return power
}

// ToInt32 truncates x as op.Truncates describes.
func ToInt32[F Float](x F) int32 {
	if x >= -0x1p31 && x < 0x1p31 {
		return int32(x)
	}
	return -1 << 31
}

// ToInt64 truncates x as op.Truncates describes.
func ToInt64[F Float](x F) int64 {
	if x >= -0x1p63 && x < 0x1p63 {
		return int64(x)
	}
	return -1 << 63
}

// ToUint64 truncates x, and wraps it if it is negative.
func ToUint64[F Float](x F) uint64 {
	if x >= 0x1p63 {
		return uint64(ToInt64(x-0x1p63)) ^ 1<<63
	}
	return uint64(ToInt64(x))
}
