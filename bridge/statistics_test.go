package bridge_test

import (
	"fmt"
	"math"
	"testing"

	"ndbridge/bridge"
	internal "ndbridge/internal/array"
)

// prints checks a result by its text, in which NaN equals NaN.
func prints(t *testing.T, a *bridge.Array, text string) {
	t.Helper()
	if got := fmt.Sprint(elements[float32](t, a.AsType(bridge.Float32))); got != text {
		t.Errorf("got %s, want %s", got, text)
	}
}

func withGaps(s *bridge.Scope, d *bridge.Device) *bridge.Array {
	nan := float32(math.NaN())
	return s.Own(bridge.FromSliceOn(d, []float32{4, nan, 2, nan, nan, nan, 1, 7, 4}, 3, 3))
}

func TestReductionsThatSkipNaN(t *testing.T) {
	x := withGaps(scoped(t), cpu)
	prints(t, x.NaNSum(1), "[6 0 12]")
	prints(t, x.NaNProd(1), "[8 1 28]")
	prints(t, x.NaNCumSum(1), "[4 4 6 0 0 0 1 8 12]")
	prints(t, x.NaNCumProd(1), "[4 4 8 1 1 1 1 7 28]")
	prints(t, x.NaNMin(1), "[2 NaN 1]")
	prints(t, x.NaNMax(), "[7]")
	prints(t, x.NaNArgMin(0), "[2 2 0]")
	prints(t, x.NaNArgMax(), "[7]")
	prints(t, x.NaNMean(1), "[3 NaN 4]")
	prints(t, x.NaNPopVar(1), "[1 NaN 6]")
	prints(t, (*bridge.Array)(internal.NaNDeviation((*internal.Array)(x), 2, -1)).IsNaN(), "[1 1 0]")
	prints(t, x.Index(2).NaNSampleStd(), "[3]")
	prints(t, x.Index(2).NaNSampleVar(), "[9]")
	prints(t, x.Index(0).NaNPopStd(), "[1]")
	wantError(t, x.NaNArgMax(1).Err(), bridge.ErrValue, "nanargmax: All-NaN")
}

func TestMedian(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		x := withGaps(scoped(t), d)
		prints(t, x.Median(1), "[NaN NaN 4]")
		prints(t, x.NaNMedian(1), "[3 NaN 4]")
	})
	whole := scoped(t).Own(cpu.Arange(0, 24, 1, bridge.Int8)).Reshape(2, 3, 4)
	want(t, whole.Median(0, 2), []float64{7.5, 11.5, 15.5}, 3)
	prints(t, whole.Index(bridge.Span(0, 0)).Median(), "[NaN]")
}

func TestPad(t *testing.T) {
	s := scoped(t)
	x := s.Own(bridge.FromSlice([]int{1, 2, 3}))
	for mode, padded := range map[bridge.PadMode][]int{
		bridge.PadEdge:      {1, 1, 1, 1, 1, 1, 2, 3, 3},
		bridge.PadReflect:   {2, 1, 2, 3, 2, 1, 2, 3, 2},
		bridge.PadSymmetric: {2, 3, 3, 2, 1, 1, 2, 3, 3},
		bridge.PadWrap:      {2, 3, 1, 2, 3, 1, 2, 3, 1},
	} {
		want(t, x.Pad(mode, bridge.Padding{Before: 5, After: 1}), padded)
	}
	one := bridge.Padding{After: 1}
	want(t, x.Reshape(1, 3).PadWith(9, one), []int{1, 2, 3, 9, 9, 9, 9, 9}, 2, 4)
	wantError(t, x.PadWith(0, one, one).Err(), bridge.ErrShape, "2 paddings for 1")
	wantError(t, x.PadWith(0, bridge.Padding{Before: -1}).Err(), bridge.ErrValue, "negative")
	wantError(t, x.Index(bridge.Span(0, 0)).Pad(bridge.PadWrap, one).Err(), bridge.ErrValue, "empty axis")
}

func TestNorms(t *testing.T) {
	x := scoped(t).Own(bridge.FromSlice([]int{3, -4, 0, 12}, 2, 2))
	want(t, bridge.VectorNorm(x, 2), []float64{13})
	want(t, bridge.VectorNorm(x, 0, 1), []float64{2, 1})
	want(t, bridge.VectorNorm(x, math.Inf(-1), 0), []float64{0, 4})
	want(t, bridge.MatrixNorm(x, 1), []float64{16})
	want(t, bridge.MatrixNorm(x, math.Inf(-1)), []float64{7})
	wantError(t, bridge.MatrixNorm(x, 3).Err(), bridge.ErrValue, "matrix_norm: the order")
}

func TestClipPromotesAllThreeTogether(t *testing.T) {
	s := scoped(t)
	flags, limits := s.Own(bridge.FromSlice([]bool{true, false})), s.Own(bridge.FromSlice([]uint8{2, 9}))
	want(t, flags.Clip(3, limits), []uint8{2, 3})
}

func ExampleArray_Median() {
	x := bridge.FromSlice([]float32{9, 1, 2, 4, 3, 100}, 2, 3)
	fmt.Println(bridge.ToSlice[float32](x.Median(1)))
	// Output: [2 4] <nil>
}

func ExampleArray_NaNMean() {
	x := bridge.FromSlice([]float64{1, math.NaN(), 3})
	fmt.Println(bridge.Item[float64](x.NaNMean()))
	// Output: 2 <nil>
}

func ExampleArray_Pad() {
	x := bridge.FromSlice([]int{1, 2, 3})
	fmt.Println(bridge.ToSlice[int](x.Pad(bridge.PadReflect, bridge.Padding{Before: 2, After: 1})))
	fmt.Println(bridge.ToSlice[int](x.PadWith(0, bridge.Padding{After: 2})))
	// Output:
	// [3 2 1 2 3 2] <nil>
	// [1 2 3 0 0] <nil>
}

func ExampleArray_BincountWeighted() {
	bins, weights := bridge.FromSlice([]int{2, 0, 2}), bridge.FromSlice([]float64{0.5, 3, 1})
	fmt.Println(bridge.ToSlice[float64](bins.BincountWeighted(weights, 4)))
	// Output: [3 0 1.5 0] <nil>
}

func ExampleVectorNorm() {
	x := bridge.FromSlice([]float32{3, 4, 5, 12}, 2, 2)
	fmt.Println(bridge.ToSlice[float32](bridge.VectorNorm(x, 2, 1)))
	// Output: [5 13] <nil>
}

func ExampleEinsum() {
	m, v := bridge.FromSlice([]int{1, 2, 3, 4}, 2, 2), bridge.FromSlice([]int{1, 10})
	fmt.Println(bridge.Item[int](bridge.Einsum("ii", m)))
	fmt.Println(bridge.Item[int](bridge.Einsum("i,ij,j", v, m, v)))
	// Output:
	// 5 <nil>
	// 451 <nil>
}

func ExampleEinsumWithPath() {
	m, v := bridge.FromSlice([]int{1, 2, 3, 4}, 2, 2), bridge.FromSlice([]int{1, 10})
	path := [][]int{{1, 2}, {0, 1}} // m(mv), not (mm)v
	fmt.Println(bridge.ToSlice[int](bridge.EinsumWithPath("ij,jk,k->i", path, m, m, v)))
	// Output: [107 235] <nil>
}
