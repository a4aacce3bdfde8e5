package layout

import (
	"testing"

	"pgregory.net/rapid"

	"ndbridge/internal/seeded"
)

func markBytes(marks map[int]bool, l Layout, size, shift int) {
	if l.Rank() == 0 {
		for i := range size {
			marks[shift+l.Offset*size+i] = true
		}
		return
	}
	for i := range l.Shape[0] {
		markBytes(marks, Layout{l.Shape[1:], l.Strides[1:], l.Offset + i*l.Strides[0]}, size, shift)
	}
}

func TestDisjointLayoutsShareNoByte(t *testing.T) {
	if !Disjoint(Layout{[]int{3}, []int{4}, 0}, 8, Layout{[]int{3}, []int{4}, 1}, 8, 0) {
		t.Error("two columns should be disjoint")
	}
	layouts := rapid.Custom(func(t *rapid.T) Layout {
		rank := rapid.IntRange(0, 2).Draw(t, "rank")
		return Layout{
			rapid.SliceOfN(rapid.IntRange(1, 4), rank, rank).Draw(t, "shape"),
			rapid.SliceOfN(rapid.IntRange(-6, 6), rank, rank).Draw(t, "strides"), rapid.IntRange(0, 9).Draw(t, "offset"),
		}
	})
	sizes := rapid.SampledFrom([]int{1, 2, 8})
	seeded.Check(t, func(t *rapid.T) {
		for range 50 {
			a, b, aSize, bSize := layouts.Draw(t, "a"), layouts.Draw(t, "b"), sizes.Draw(t, "a size"), sizes.Draw(t, "b size")
			shift, inA, inB := rapid.IntRange(-9, 9).Draw(t, "shift"), map[int]bool{}, map[int]bool{}
			markBytes(inA, a, aSize, 0)
			markBytes(inB, b, bSize, shift)
			for at := range inA {
				if inB[at] && Disjoint(a, aSize, b, bSize, shift) {
					t.Fatalf("both have byte %d", at)
				}
			}
		}
	})
}
