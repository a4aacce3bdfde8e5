package backendtest

import (
	"cmp"
	"math"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// signed widens an element of a signed type.
func signed(t dtype.DType, x dtype.Bits) int64 {
	padding := 64 - 8*t.Size()
	return int64(x[0]) << padding >> padding
}

// number widens an element of any type. Unlike Bits.Value it does not
// allocate, which matters over millions of elements.
func number(t dtype.DType, x dtype.Bits) complex128 {
	single := func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }
	switch t {
	case dtype.Float16:
		return complex(float64(dtype.HalfValue(uint16(x[0]))), 0)
	case dtype.Float32, dtype.Complex64:
		return complex(single(x[0]), single(x[0]>>32))
	case dtype.Float64, dtype.Complex128:
		return complex(math.Float64frombits(x[0]), math.Float64frombits(x[1]))
	}
	if t.Is(dtype.Signed) {
		return complex(float64(signed(t, x)), 0)
	}
	return complex(float64(x[0]), 0)
}

func isNaN(t dtype.DType, x dtype.Bits) bool {
	z := number(t, x)
	return math.IsNaN(real(z)) || math.IsNaN(imag(z))
}

func add(t dtype.DType, a, b dtype.Bits) dtype.Bits {
	if t.Is(dtype.Integer) {
		return dtype.FromUint(t, a[0]+b[0])
	}
	return dtype.FromComplex(t, number(t, a)+number(t, b))
}

func multiply(t dtype.DType, a, b dtype.Bits) dtype.Bits {
	switch {
	case t.Is(dtype.Integer):
		return dtype.FromUint(t, a[0]*b[0])
	case t.Is(dtype.Complex):
		return dtype.FromComplex(t, number(t, a)*number(t, b))
	}
	return dtype.FromComplex(t, complex(real(number(t, a))*real(number(t, b)), 0))
}

// accumulate takes one step of a Sum or a Prod.
func accumulate(how kernel.Reduction, t dtype.DType, total, x dtype.Bits) dtype.Bits {
	if how == kernel.Sum {
		return add(t, total, x)
	}
	return multiply(t, total, x)
}

// cast converts a value that is within the range of the new type.
func cast(from, to dtype.DType, x dtype.Bits) dtype.Bits {
	if to.Is(dtype.Integer) {
		return dtype.FromInt(to, int64(real(number(from, x))))
	}
	return dtype.FromComplex(to, number(from, x))
}

// compare is Sort's ascending order.
func compare(t dtype.DType, a, b dtype.Bits) int {
	switch {
	case t.Is(dtype.Signed):
		return cmp.Compare(signed(t, a), signed(t, b))
	case t.Is(dtype.Float):
		// cmp puts NaN first, so order the negated values backwards.
		return cmp.Compare(-real(number(t, b)), -real(number(t, a)))
	}
	return cmp.Compare(a[0], b[0])
}

// matcher says whether a result is the one wanted.
type matcher func(t dtype.DType, got, want dtype.Bits) bool

// identical takes any NaN for another, and otherwise wants the same bits.
func identical(t dtype.DType, got, want dtype.Bits) bool {
	return got == want || t.Is(dtype.Float) && isNaN(t, got) && isNaN(t, want)
}

// equal also takes one zero for the other, since the sign of a zero depends on
// the order of the operations.
func equal(t dtype.DType, got, want dtype.Bits) bool {
	return identical(t, got, want) || t.Is(dtype.Inexact) && number(t, got) == number(t, want)
}
