// Package statistics holds histograms, quantiles, covariances, interpolation and
// the correlation of signals.
package statistics //bridge:export

import (
	"cmp"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Histogram counts, as int64, the elements in each bin between ascending edges. A
// bin includes its lower edge, and the last its upper edge too. NaN is in none.
func Histogram(a, edges *array.Array) *array.Array {
	return HistogramND([]*array.Array{a}, []*array.Array{edges})
}

// HistogramND is [Histogram] of points. It takes for each dimension their
// coordinates, all of one shape, and the edges.
func HistogramND(coordinates, edges []*array.Array) *array.Array {
	return histogram(coordinates, edges)
}

// WeightedHistogram is [HistogramND] that adds each point's weight, and not one. It
// does so in int64, or in the device's widest float or complex type.
func WeightedHistogram(coordinates, edges []*array.Array, weights *array.Array) *array.Array {
	return histogram(coordinates, edges, weights)
}

func histogram(coordinates, edges []*array.Array, weights ...*array.Array) *array.Array {
	rank := len(coordinates)
	if rank == 0 || len(edges) != rank {
		return array.Failf("histogram", errs.ErrShape, "%d vectors of edges for %d dimensions", len(edges), rank)
	}
	return array.Compose("histogram", slices.Concat(edges, coordinates, weights), func(in []*array.Array) *array.Array {
		for _, x := range in[rank:] {
			if !slices.Equal(x.Shape(), in[rank].Shape()) {
				return array.Invalid(errs.ErrShape, "coordinates and weights have shapes %s and %s, not one",
					layout.Format(in[rank].Shape()), layout.Format(x.Shape()))
			}
		}
		var cell, inside *array.Array
		shape := make([]int, rank)
		for d := range rank {
			along, err := newAxis(in[rank+d], in[d])
			if err != nil {
				return array.Failed(err)
			} else if len(in) == 2 && !along.even {
				return along.countBySort()
			}
			shape[d] = along.bins
			bin, within := along.binOf()
			if d > 0 {
				bin, within = cell.Multiply(shape[d]).Add(bin), inside.LogicalAnd(within)
			}
			cell, inside = bin, within
		}
		bytes, err := layout.Bytes(shape, array.Int64.Size())
		if err != nil {
			return array.Failed(err)
		}
		var added *array.Array
		if weights != nil {
			added = widest(in[2*rank])
		}
		cells := bytes / array.Int64.Size()
		return array.Where(inside, cell.Clip(0, cells-1), -1).Tally(cells, added).Reshape(shape...)
	})
}

// axis is the coordinates and the edges of one dimension, in one type.
type axis struct {
	x, edges *array.Array
	bins     int
	even     bool // so that estimate is within a quarter of a bin at every edge
}

func newAxis(x, edges *array.Array) (axis, error) {
	t, bins := array.CommonType(x, edges), edges.Size()-1
	switch {
	case t.Is(dtype.Complex):
		return axis{}, errs.New(errs.ErrDType, "not defined for %s, which has no order", t)
	case edges.Rank() != 1 || bins < 1:
		return axis{}, errs.New(errs.ErrShape, "the edges must be a vector of two or more")
	case t.Is(dtype.Float):
		t = dtype.Promote(t, array.Float32)
	}
	a := axis{x: x.As(t), edges: edges.As(t), bins: bins}
	ascending, err := array.Item[bool](edges.SliceAxis(0, 0, bins).LessEqual(edges.SliceAxis(0, 1, bins)).All())
	if err != nil || !ascending {
		return a, cmp.Or(err, errs.New(errs.ErrValue, "the edges must increase monotonically"))
	}
	if t.Is(dtype.Float) && bins < mostEvenBins {
		a.even, err = array.Item[bool](a.estimate(a.edges).Subtract(edges.Iota(bins + 1).As(t)).Abs().Less(0.25).All())
	}
	return a, err
}

// estimate never falls as x rises. So if it is near at every edge, it rounds to one of x's two.
func (a axis) estimate(x *array.Array) *array.Array {
	first := a.edges.Index(0)
	return x.Subtract(first).Multiply(array.Divide(a.bins, a.edges.Index(-1).Subtract(first)))
}

// binOf returns each element's bin, which means nothing unless it is inside the edges.
func (a axis) binOf() (bin, inside *array.Array) {
	inside = a.x.GreaterEqual(a.edges.Index(0)).LogicalAnd(a.x.LessEqual(a.edges.Index(-1)))
	if !a.even {
		return a.edges.SliceAxis(0, 1, a.bins-1).SearchSorted(a.x, array.Right), inside
	}
	nearest := a.estimate(a.x).Add(0.5).As(array.Int32).As(array.Int64)
	return nearest.Subtract(a.x.Less(a.edges.Lookup(nearest))).Minimum(a.bins - 1), inside
}

// countBySort finds the edges among the elements, which is faster than the reverse.
func (a axis) countBySort() *array.Array {
	sorted := a.x.Ravel().Sort(0, array.Ascending)
	lower, last := a.edges.SliceAxis(0, 0, a.bins), a.edges.SliceAxis(0, a.bins, 1)
	return array.Concat(0, sorted.SearchSorted(lower, array.Left), sorted.SearchSorted(last, array.Right)).Diff(0)
}

// Below this, float32 tells a bin's number from the quarters beside it.
const mostEvenBins = 1 << 21

// widest converts to the type in which the device best adds numbers of a's kind.
func widest(a *array.Array) *array.Array {
	switch {
	case !a.DType().Is(dtype.Inexact):
		return a.As(array.Int64)
	case a.Device().FP64():
		return a.As(dtype.Promote(a.DType(), array.Float64))
	}
	return a.As(dtype.Promote(a.DType(), array.Float32))
}

// Digitize returns the number of the bin that holds each element, where bin i lies
// between edges i-1 and i. The edges ascend or descend. Of its two edges, a bin
// includes the lesser if closed is Left, and otherwise the greater.
func Digitize(a, edges *array.Array, closed array.Side) *array.Array {
	return array.Compose("digitize", []*array.Array{a, edges}, func(in []*array.Array) *array.Array {
		x, edges, n := in[0], in[1], in[1].Size()
		if edges.Rank() != 1 || n < 2 {
			return edges.SearchSorted(x, !closed)
		}
		earlier, later := edges.SliceAxis(0, 0, n-1), edges.SliceAxis(0, 1, n-1)
		falls, err := array.Item[bool](earlier.Greater(later).Any())
		if err != nil || !falls {
			return edges.SearchSorted(x, !closed).OrFail(err)
		}
		if rises, err := array.Item[bool](earlier.Less(later).Any()); err != nil || rises {
			return array.Failed(cmp.Or(err, errs.New(errs.ErrValue, "the edges must be monotonically increasing or decreasing")))
		}
		return array.Subtract(n, edges.Flip(0).SearchSorted(x, !closed))
	})
}
