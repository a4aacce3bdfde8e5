package statistics //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// Interp evaluates at x the line through some points, whose xs ascend. Beyond them it
// gives left or right: a number, or nil for the nearest point's y. The result is of
// the device's widest float.
func Interp(x, xs, ys *array.Array, left, right any) *array.Array {
	return array.Compose("interp", []*array.Array{x, xs, ys}, func(in []*array.Array) *array.Array {
		n := xs.Size()
		if array.CommonType(in...).Is(dtype.Complex) {
			return array.Invalid(errs.ErrDType, "not defined for complex numbers")
		} else if xs.Rank() != 1 || ys.Rank() != 1 || ys.Size() != n || n == 0 {
			return array.Invalid(errs.ErrShape, "the points must be two vectors of one length, and not empty")
		}
		x, xs, ys := widest(in[0].Inexact()), widest(in[1].Inexact()), widest(in[2].Inexact())
		y := ys.Index(0)
		if left == nil {
			left = y
		}
		if right == nil {
			right = ys.Index(-1)
		}
		if n > 1 {
			y = array.Where(x.IsNaN(), math.NaN(), between(x, xs, ys))
		}
		return array.Where(x.Less(xs.Index(0)), left, array.Where(x.Greater(xs.Index(-1)), right, y))
	})
}

func between(x, xs, ys *array.Array) *array.Array {
	slopes := ys.Diff(0).Divide(xs.Diff(0))
	before := xs.SliceAxis(0, 1, xs.Size()-1).SearchSorted(x, array.Right)
	x0, y0, slope := xs.Lookup(before), ys.Lookup(before), slopes.Lookup(before)
	y := slope.Multiply(x.Subtract(x0)).Add(y0)
	if finite, err := array.Item[bool](slopes.IsFinite().All().LogicalAnd(xs.IsFinite().All())); err != nil || finite {
		return y.OrFail(err)
	}
	// An infinity gives NaN from one end, and may not from the other.
	after := before.Add(1)
	y1 := ys.Lookup(after)
	y = array.Where(y.IsNaN(), slope.Multiply(x.Subtract(xs.Lookup(after))).Add(y1), y)
	return array.Where(x.Equal(x0).LogicalOr(y.IsNaN().LogicalAnd(y0.Equal(y1))), y0, y)
}

// Overlap says at which shifts of two signals there is a result.
type Overlap uint8

// The overlaps, which NumPy calls modes.
const (
	OverlapFull  Overlap = iota // wherever they meet
	OverlapSame                 // at as many shifts as the longer has elements
	OverlapValid                // where the shorter lies wholly within the longer
)

// Convolve returns the convolution of two vectors, by direct sums.
func Convolve(a, b *array.Array, overlap Overlap) *array.Array {
	return ofSignals("convolve", a, b, overlap, func(a, b *array.Array) *array.Array {
		if b.Size() > a.Size() {
			a, b = b, a
		}
		return slide(a, b.Flip(0), overlap)
	})
}

// Correlate returns the sums of a[i+k] times the conjugate of b[i], for each shift k.
func Correlate(a, b *array.Array, overlap Overlap) *array.Array {
	return ofSignals("correlate", a, b, overlap, func(a, b *array.Array) *array.Array {
		if b.Size() > a.Size() {
			return slide(conjugate(b), a, overlap).Flip(0).Dense()
		}
		return slide(a, conjugate(b), overlap)
	})
}

func ofSignals(name string, a, b *array.Array, overlap Overlap, combine func(a, b *array.Array) *array.Array) *array.Array {
	return array.Compose(name, []*array.Array{a, b}, func(in []*array.Array) *array.Array {
		if a.Rank() != 1 || b.Rank() != 1 || a.Size() == 0 || b.Size() == 0 {
			return array.Invalid(errs.ErrShape, "takes two vectors that are not empty")
		} else if overlap > OverlapValid {
			return array.Invalid(errs.ErrValue, "there is no overlap %d", overlap)
		}
		t := array.CommonType(in...)
		working := t
		if t == array.Float16 {
			working = array.Float32
		}
		return combine(in[0].As(working), in[1].As(working)).As(t)
	})
}

const (
	// Up to this many weights, a sum of shifted slices is one elementwise kernel.
	fewWeights = 7
	// The band of slideByProduct has this many columns, and so stays under 64 MiB.
	bandColumns, mostBandWeights = 32, 1 << 16
)

// slideByProduct multiplies overlapping blocks of a signal by a band matrix of the weights.
func slideByProduct(signal, weights *array.Array) *array.Array {
	const more = bandColumns - 1
	band := weights.PadWith(0, array.Padding{Before: more, After: more}).Windows(bandColumns, 0).Flip(1).Dense()
	blocks := signal.PadWith(0, array.Padding{After: more}).Windows(weights.Size()+more, 0).Index(array.All().By(bandColumns))
	return blocks.MatMul(band).Ravel().SliceAxis(0, 0, signal.Size()-weights.Size()+1).Copy()
}

// slide sums the products of some weights with each window of a signal that is no shorter.
func slide(signal, weights *array.Array, overlap Overlap) *array.Array {
	m, n := weights.Size(), signal.Size()
	padding := [...]array.Padding{{Before: m - 1, After: m - 1}, {Before: m / 2, After: (m - 1) / 2}, {}}[overlap]
	if overlap != OverlapValid {
		signal = signal.PadWith(false, padding)
		// The padding is no part of the signal, and must not meet an infinity.
		if finite, err := array.Item[bool](weights.IsFinite().All()); err != nil || !finite {
			at := signal.Iota(signal.Size()).Subtract(padding.Before)
			own := at.GreaterEqual(0).LogicalAnd(at.Less(n)).Copy().Windows(m, 0)
			return array.Where(own, signal.Windows(m, 0).Multiply(weights), 0).Sum(1).OrFail(err)
		}
	}
	if m > fewWeights {
		if m <= mostBandWeights && signal.Size()-m >= bandColumns && signal.DType().Is(dtype.Inexact) {
			// The band's zeros must not meet an infinity either.
			if finite, err := array.Item[bool](signal.IsFinite().All()); err != nil || finite {
				return slideByProduct(signal, weights).OrFail(err)
			}
		}
		return signal.Windows(m, 0).Multiply(weights.Dense()).Sum(1)
	}
	count := signal.Size() - m + 1
	sum := signal.SliceAxis(0, 0, count).Multiply(weights.Index(0))
	for i := 1; i < m; i++ {
		sum = sum.Add(signal.SliceAxis(0, i, count).Multiply(weights.Index(i)))
	}
	return sum
}
