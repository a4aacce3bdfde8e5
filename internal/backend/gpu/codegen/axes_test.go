package codegen

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestReciprocalDivides(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() uint64 { return random.Uint64() >> (1 + random.IntN(63)) }
	for range 20_000 {
		d := max(1, draw())
		magic, shift := reciprocal(d)
		multiple := draw() / d * d
		for _, n := range []uint64{0, d - 1, d, draw(), multiple, max(1, multiple) - 1, math.MaxInt64} {
			if high, _ := bits.Mul64(n, magic); (high+n)>>shift != n/d {
				t.Fatalf("%d / %d gave %d", n, d, (high+n)>>shift)
			}
		}
	}
}
