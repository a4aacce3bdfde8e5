package dtype

import (
	"math"
	"testing"
)

// halfByDefinition is IEEE 754's formula. It gives infinity's bits the value
// 65536, which is what rounding treats them as.
func halfByDefinition(bits uint16) float64 {
	exponent, fraction := int(bits>>10), float64(bits&1023)
	if exponent == 0 {
		return math.Ldexp(fraction, -24)
	}
	return math.Ldexp(1024+fraction, exponent-25)
}

func TestEveryFiniteHalf(t *testing.T) {
	for bits := range uint16(halfInfinity) {
		low, high := halfByDefinition(bits), halfByDefinition(bits+1)
		tie := (low + high) / 2
		for sign, factor := range map[uint16]float64{0: 1, halfSign: -1} {
			if got := float64(HalfValue(sign | bits)); math.Float64bits(got) != math.Float64bits(factor*low) {
				t.Fatalf("HalfValue(%#x) = %v, want %v", sign|bits, got, factor*low)
			}
			// Rounding through float32 would take the tie's neighbours for the tie.
			for x, want := range map[float64]uint16{
				low: bits, math.Nextafter(tie, low): bits, tie: bits + bits&1, math.Nextafter(tie, high): bits + 1,
			} {
				if got := HalfBits(factor * x); got != sign|want {
					t.Fatalf("HalfBits(%v) = %#x, want %#x", factor*x, got, sign|want)
				}
			}
		}
	}
}

func TestHalvesThatAreNotFinite(t *testing.T) {
	for x, want := range map[float64]uint16{
		math.Inf(1): 0x7c00, -math.MaxFloat64: 0xfc00, math.NaN(): 0x7e00, -math.SmallestNonzeroFloat64: 0x8000,
	} {
		if got := HalfBits(x); got != want {
			t.Errorf("HalfBits(%v) = %#x, want %#x", x, got, want)
		}
	}
	if !math.IsInf(float64(HalfValue(0x7c00)), 1) || !math.IsInf(float64(HalfValue(0xfc00)), -1) {
		t.Error("an infinity was lost")
	}
	for bits := uint16(halfInfinity + 1); bits < halfSign; bits++ {
		if !math.IsNaN(float64(HalfValue(bits))) || !math.IsNaN(float64(HalfValue(halfSign|bits))) {
			t.Fatalf("HalfValue(%#x) is not NaN", bits)
		}
	}
}
