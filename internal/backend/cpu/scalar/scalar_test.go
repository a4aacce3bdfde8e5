package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// The op table's tests hold these functions to their bounds. These check what is
// exact beyond that, and the parts with many paths.

func TestPowersAndTheirLogarithmsAreExact(t *testing.T) {
	for base := 2.0; base < 100; base++ {
		for n, power := 0.0, 1.0; power < 0x1p53; n, power = n+1, power*base {
			if got := Pow(base, n); got != power {
				t.Errorf("Pow(%v, %v) = %v", base, n, got)
			}
		}
	}
	for n := -300; n <= 300; n++ {
		if got := Log10(math.Pow10(n)); got != float64(n) {
			t.Errorf("Log10(1e%d) = %v", n, got)
		}
		if got := Log2(math.Ldexp(1, n)); got != float64(n) {
			t.Errorf("Log2(2**%d) = %v", n, got)
		}
	}
}

func TestModIsMathMod(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, b := math.Float64frombits(r.Uint64()), math.Float64frombits(r.Uint64()>>r.IntN(16))
		if got, want := mod(a, b), math.Mod(a, b); got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Fatalf("mod(%v, %v) = %v, want %v", a, b, got, want)
		}
	}
}

func TestReduceAtEveryExponent(t *testing.T) {
	// Machin: π/2 = 8 atan(1/5) - 2 atan(1/239).
	quarterTurn := scaledArccotangent(8, 5)
	quarterTurn.Sub(quarterTurn, scaledArccotangent(2, 239))
	r := rand.New(rand.NewPCG(3, 4))
	for exponent := range 1024 {
		x := math.Ldexp(1+r.Float64(), exponent)
		quarters, _ := wide(0).Add(wide(0).Quo(wide(x), quarterTurn), wide(0.5)).Int(nil)
		want, _ := wide(0).Sub(wide(x), wide(0).Mul(wide(0).SetInt(quarters), quarterTurn)).Float64()
		got, gotQuarters := reduce(x)
		if math.Abs(got/want-1) > 0x1p-51 || uint(gotQuarters&3) != quarters.Bit(0)+2*quarters.Bit(1) {
			t.Errorf("reduce(%x) = %v, %d; want %v, %v", x, got, gotQuarters, want, quarters)
		}
	}
}

func wide(x float64) *big.Float { return big.NewFloat(x).SetPrec(1300) }

// scaledArccotangent is scale * atan(1/n), for n of at least 5.
func scaledArccotangent(scale, n float64) *big.Float {
	sum, power := wide(0), wide(0).Quo(wide(scale), wide(n))
	for k := 1.0; k < 600; k += 2 {
		sum.Add(sum, wide(0).Quo(power, wide(k)))
		power.Quo(power, wide(-n*n))
	}
	return sum
}
