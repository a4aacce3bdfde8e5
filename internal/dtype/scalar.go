package dtype

import (
	"math"
	"unsafe"
)

// Bits is one element as it lies in memory, padded with zeros.
type Bits [2]uint64

// Bytes views the bytes of an element of type t.
func (b *Bits) Bytes(t DType) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(b)), t.Size()) }

// FromInt encodes an integer as type t, wrapping it if t is too narrow.
func FromInt(t DType, x int64) Bits {
	if t.Is(Integer) {
		return FromUint(t, uint64(x))
	}
	return FromComplex(t, complex(float64(x), 0))
}

// FromUint encodes an unsigned integer as type t, wrapping it likewise.
func FromUint(t DType, x uint64) Bits {
	if t.Is(Integer) {
		return Bits{x & (math.MaxUint64 >> (64 - 8*t.Size()))}
	}
	return FromComplex(t, complex(float64(x), 0))
}

// FromComplex encodes a number as bool or an inexact type. A real type drops
// the imaginary part.
func FromComplex(t DType, z complex128) Bits {
	single := func(x float64) uint64 { return uint64(math.Float32bits(float32(x))) }
	switch t {
	case Float16:
		return Bits{uint64(HalfBits(real(z)))}
	case Float32:
		return Bits{single(real(z))}
	case Float64:
		return Bits{math.Float64bits(real(z))}
	case Complex64:
		return Bits{single(real(z)) | single(imag(z))<<32}
	case Complex128:
		return Bits{math.Float64bits(real(z)), math.Float64bits(imag(z))}
	}
	if z != 0 {
		return Bits{1}
	}
	return Bits{}
}

// Value decodes an element of type t as a bool, int64, uint64, float64 or
// complex128.
func (b Bits) Value(t DType) any {
	single := func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }
	switch {
	case t == Bool:
		return b[0] != 0
	case t.Is(Unsigned):
		return b[0]
	case t.Is(Signed):
		padding := 64 - 8*t.Size()
		return int64(b[0]) << padding >> padding
	case t == Float16:
		return float64(HalfValue(uint16(b[0])))
	case t == Float32:
		return single(b[0])
	case t == Float64:
		return math.Float64frombits(b[0])
	case t == Complex64:
		return complex(single(b[0]), single(b[0]>>32))
	}
	return complex(math.Float64frombits(b[0]), math.Float64frombits(b[1]))
}

// Range returns the least and greatest value of an integer type.
func Range(t DType) (least int64, greatest uint64) {
	greatest = math.MaxUint64 >> (64 - 8*t.Size())
	if t.Is(Signed) {
		return -int64(greatest>>1) - 1, greatest >> 1
	}
	return 0, greatest
}
