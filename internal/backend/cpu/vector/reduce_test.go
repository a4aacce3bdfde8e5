package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func normals[T float](n int) []T {
	random := rand.New(rand.NewPCG(3, 4))
	x := make([]T, n)
	for i := range x {
		x[i] = T(random.NormFloat64())
	}
	return x
}

func TestSumsMatchTheirTwin(t *testing.T) {
	sumMatchesTwin(t, SumFloat32)
	sumMatchesTwin(t, SumFloat64)
}

func sumMatchesTwin[T float](t *testing.T, ours func([]T) T) {
	x := normals[T](5000)
	for n := 0; n <= len(x); n += 1 + n/100 {
		if got, want := ours(x[:n]), sum(x[:n], sumVectors); got != want {
			t.Fatalf("%d of %T: got %v, want %v", n, got, got, want)
		}
	}
}

// Equal terms are the hard case, as their rounding errors do not cancel: a
// running sum of a million is wrong in the third digit.
func TestSumIsPairwise(t *testing.T) {
	const term = float32(0.1)
	for _, n := range []int{100, 1000, 2048, 5000, 1_000_003} {
		got, want := SumFloat32(slices.Repeat([]float32{term}, n)), float64(n)*float64(term)
		if math.Abs(float64(got)-want) > 0x1p-22*want {
			t.Errorf("%d terms: got %v, want %v", n, got, want)
		}
	}
}

func TestExtremes(t *testing.T) {
	findsExtremes(t, MinFloat32, MaxFloat32)
	findsExtremes(t, MinFloat64, MaxFloat64)
}

func findsExtremes[T float](t *testing.T, least, greatest func([]T) T) {
	negativeZero := T(math.Copysign(0, -1))
	for _, n := range []int{1, 3, 8, 13, 64, 157} {
		for _, background := range [][]T{normals[T](n), make([]T, n), slices.Repeat([]T{negativeZero}, n)} {
			for _, odd := range []T{9, -9, 0, negativeZero, T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1))} {
				for i := range n {
					x := slices.Clone(background)
					x[i] = odd
					if !identical(least(x), slices.Min(x)) || !identical(greatest(x), slices.Max(x)) {
						t.Fatalf("got %v and %v of %v", least(x), greatest(x), x)
					}
				}
			}
		}
	}
}
