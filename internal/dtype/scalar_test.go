package dtype

import (
	"math"
	"testing"
)

func TestScalars(t *testing.T) {
	// NumPy takes a Python int to float32 through float64, so it rounds this one
	// to a tie and then down.
	const pastTie = 1<<60 + 1<<36 + 1
	for _, c := range []struct {
		t     DType
		bits  Bits
		value any
	}{
		{Bool, FromInt(Bool, -2), true},
		{Bool, FromUint(Bool, 0), false},
		{Bool, FromComplex(Bool, 1i), true},
		{Bool, FromComplex(Bool, complex(math.NaN(), 0)), true},
		{Int8, FromInt(Int8, 200), int64(-56)},
		{Int64, FromInt(Int64, math.MinInt64), int64(math.MinInt64)},
		{Uint16, FromInt(Uint16, -1), uint64(65535)},
		{Uint64, FromUint(Uint64, math.MaxUint64), uint64(math.MaxUint64)},
		{Float16, FromInt(Float16, 2049), 2048.0},
		{Float32, FromComplex(Float32, 0.1+5i), float64(float32(0.1))},
		{Float32, FromInt(Float32, -pastTie), -0x1p60},
		{Float32, FromUint(Float32, pastTie), 0x1p60},
		{Float64, FromUint(Float64, math.MaxUint64), 0x1p64},
		{Complex64, FromComplex(Complex64, 1.5-2i), 1.5 - 2i},
		{Complex64, FromInt(Complex64, pastTie), 0x1p60 + 0i},
		{Complex128, FromComplex(Complex128, 0.1-0.2i), 0.1 - 0.2i},
	} {
		if got := c.bits.Value(c.t); got != c.value {
			t.Errorf("%v: got %v (%T), want %v (%T)", c.t, got, got, c.value, c.value)
		}
		var unpadded Bits
		if copy(unpadded.Bytes(c.t), c.bits.Bytes(c.t)); unpadded != c.bits {
			t.Errorf("%v %v is not padded with zeros: %x", c.t, c.value, c.bits)
		}
	}
}

func TestRange(t *testing.T) {
	for _, c := range []struct {
		t        DType
		least    int64
		greatest uint64
	}{{Int8, -128, 127}, {Uint16, 0, 65535}, {Int64, math.MinInt64, math.MaxInt64}, {Uint64, 0, math.MaxUint64}} {
		if least, greatest := Range(c.t); least != c.least || greatest != c.greatest {
			t.Errorf("%v ranges from %d to %d", c.t, least, greatest)
		}
	}
}
