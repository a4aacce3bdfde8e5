package backend

import (
	"math/bits"
	"slices"

	"ndbridge/internal/dtype"
)

// StencilOp says how a Stencil combines its taps.
type StencilOp uint8

// The ways to combine. Sums run in the order of the taps, and round each step.
// Under the last three, a NaN among the taps gives NaN.
const (
	// StencilSum adds each tap times its weight.
	StencilSum StencilOp = iota
	// StencilEvenSum and StencilOddSum take the taps after the first in pairs. They add
	// or subtract the two, and multiply that by the weight of the pair's first.
	StencilEvenSum
	StencilOddSum
	// StencilMin and StencilMax add the weights, if there are any, to the taps.
	StencilMin
	StencilMax
	// StencilRank takes the tap that a sort would put at Rank.
	StencilRank
)

// Stencil makes each element of Out from some taps: the elements of In that lie at
// Offsets from its own place there. The caller has padded In, so that all exist.
type Stencil struct {
	Scratch
	Op      StencilOp
	Type    dtype.DType // float32 or float64; or, but for a sum, an integer
	Out, In Dense
	// Shape is that of Out, and Strides give its elements' places in In. The last is 1.
	Shape, Strides []int
	Offsets        []int
	Weights        []float64 // which become Type as Truncated has it
	Rank           int
	// Step is a hint: the distance between neighbours on the taps' innermost axis.
	Step int
}

// Stenciler filters by neighbourhoods.
type Stenciler interface{ Stencil(Stencil) error }

// Run needs a Stenciler.
func (r Stencil) Run(b Backend) error { return require(b, Stenciler.Stencil, r) }

// Truncated converts a number as a cast does. An integer type drops the fraction, and wraps.
func Truncated(t dtype.DType, x float64) dtype.Bits {
	if t.Is(dtype.Inexact) {
		return dtype.FromComplex(t, complex(x, 0))
	}
	whole := uint64(int64(x))
	if x >= 1<<63 && x < 1<<64 {
		whole = uint64(x)
	}
	return dtype.Bits{whole & (^uint64(0) >> (64 - 8*t.Size()))}
}

// SelectionNetwork lists pairs of places to put in order, after which the place rank
// holds what a sort of n values would put there. It is Batcher's merge exchange, less
// the comparisons on which that place does not depend.
func SelectionNetwork(n, rank int) [][2]int {
	var sorting, kept [][2]int
	top := 1 << bits.Len(uint(n-1)) / 2
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range n - d {
				if i&p == r {
					sorting = append(sorting, [2]int{i, i + d})
				}
			}
		}
	}
	needed := make([]bool, n)
	needed[rank] = true
	for _, pair := range slices.Backward(sorting) {
		if needed[pair[0]] || needed[pair[1]] {
			needed[pair[0]], needed[pair[1]] = true, true
			kept = append(kept, pair)
		}
	}
	slices.Reverse(kept)
	return kept
}
