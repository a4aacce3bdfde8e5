package layout

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ndbridge/internal/errs"
	"ndbridge/internal/seeded"
)

// positions is the brute force: where each element lies, in C order.
func positions(l Layout) []int {
	all := []int{l.Offset}
	for axis, extent := range l.Shape {
		var next []int
		for _, start := range all {
			for i := range extent {
				next = append(next, start+i*l.Strides[axis])
			}
		}
		all = next
	}
	return all
}

func consecutive(positions []int) bool {
	for i, position := range positions {
		if position != positions[0]+i {
			return false
		}
	}
	return true
}

var shapes = rapid.SliceOfN(rapid.SampledFrom([]int{2, 3, 1, 4, 6, 2, 1, 3, 0}), 0, 4)

// layouts are what transposing, slicing and broadcasting make of dense arrays.
var layouts = rapid.Custom(func(t *rapid.T) Layout {
	shape := shapes.Draw(t, "shape")
	l := Dense(shape, rapid.Permutation(Axes(len(shape))).Draw(t, "order"))
	for axis, extent := range shape {
		switch rapid.IntRange(0, 7).Draw(t, "change") {
		case 5:
			l = l.Slice(axis, extent-1, extent, -1)
		case 6:
			l = l.Slice(axis, 1, extent/2, 2)
		case 7:
			l.Strides[axis] = 0
		}
	}
	return l
})

// forLayouts checks a property of many layouts, since each is cheap.
func forLayouts(t *testing.T, property func(*rapid.T, Layout)) {
	t.Helper()
	seeded.Check(t, func(t *rapid.T) {
		for range 20 {
			property(t, layouts.Draw(t, "layout"))
		}
	})
}

func wantError(t *testing.T, err, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q that says %q", err, kind, cause)
	}
}

func TestBytes(t *testing.T) {
	for want, shape := range map[int][]int{4: nil, 24: {2, 3}, 0: {1 << 60, 0}, math.MaxInt64 - 3: {1<<61 - 1}} {
		if got, err := Bytes(shape, 4); got != want || err != nil {
			t.Errorf("shape %v: got %d, %v, want %d", shape, got, err, want)
		}
	}
	for cause, shape := range map[string][]int{
		"(2, -1) has a negative":              {2, -1},
		"limit of 64":                         make([]int, 65),
		"(2305843009213693952,) is too big":   {1 << 61},
		"(4294967296, 4294967296) is too big": {1 << 32, 1 << 32},
		"limit of 2**63 - 1":                  {0, 1 << 32, 1 << 32},
	} {
		_, err := Bytes(shape, 4)
		wantError(t, err, errs.ErrShape, cause)
	}
}

func TestContiguity(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		all := positions(l)
		if l.Size() != len(all) || l.CContiguous() != consecutive(all) {
			t.Fatalf("Size is %d and CContiguous %v, over %v", l.Size(), l.CContiguous(), all)
		}
		if l.FContiguous() != consecutive(positions(l.Permute(Reversed(l.Rank())))) {
			t.Fatalf("FContiguous is %v", l.FContiguous())
		}
		sorted := slices.Sorted(slices.Values(all))
		if want := len(all) == 0 || consecutive(sorted) && sorted[0] == l.Offset; l.Contiguous() != want {
			t.Fatalf("Contiguous is %v, over %v", l.Contiguous(), all)
		}
		if len(all) > 0 && l.Repeats() != (len(slices.Compact(sorted)) < len(all)) {
			t.Fatalf("Repeats is %v, over %v", l.Repeats(), all)
		}
	})
}

func TestOrderWalksMemoryForwards(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		order := l.Order()
		if order != nil && !slices.Equal(slices.Sorted(slices.Values(order)), Axes(l.Rank())) {
			t.Fatalf("%v is not a permutation", order)
		}
		if !consecutive(positions(Dense(l.Shape, order).Permute(order))) {
			t.Fatalf("Dense does not follow %v", order)
		}
		walk := l.Permute(order)
		for axis, stride := range walk.Strides {
			if stride == 0 {
				walk = walk.Slice(axis, 0, min(1, walk.Shape[axis]), 1)
			} else if stride < 0 {
				walk = walk.Slice(axis, walk.Shape[axis]-1, walk.Shape[axis], -1)
			}
		}
		if !slices.IsSorted(positions(walk)) {
			t.Fatalf("order %v visits %v", order, positions(walk))
		}
	})
}

func TestSpan(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		wantLow, wantHigh := l.Offset, l.Offset
		if all := positions(l); len(all) > 0 {
			wantLow, wantHigh = slices.Min(all), slices.Max(all)+1
		}
		if low, high := l.Span(); low != wantLow || high != wantHigh {
			t.Fatalf("got [%d, %d), want [%d, %d)", low, high, wantLow, wantHigh)
		}
	})
}

func TestSame(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		if l.Size() == 0 || l.Rank() == 0 {
			return
		}
		other := Layout{l.Shape, slices.Clone(l.Strides), l.Offset + rapid.IntRange(0, 1).Draw(t, "shift")}
		other.Strides[rapid.IntRange(0, l.Rank()-1).Draw(t, "axis")] += rapid.IntRange(0, 1).Draw(t, "stretch")
		if l.Same(other) != slices.Equal(positions(l), positions(other)) {
			t.Fatalf("Same(%+v) is %v", other, l.Same(other))
		}
	})
}
