package layout

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ndbridge/internal/errs"
)

func TestAxes(t *testing.T) {
	if got, err := DistinctAxes([]int{-1, 1, -3}, 3); err != nil || !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, axis := range []int{-4, 3} {
		_, err := DistinctAxes([]int{axis}, 3)
		wantError(t, err, errs.ErrAxis, "out of bounds for array of dimension 3")
	}
	_, err := DistinctAxes([]int{2, -1}, 3)
	wantError(t, err, errs.ErrValue, "axis 2 is repeated")
}

func TestSlice(t *testing.T) {
	got := positions(Dense([]int{2, 5}, nil).Slice(1, 4, 3, -2))
	if !slices.Equal(got, []int{4, 2, 0, 9, 7, 5}) {
		t.Errorf("got %v", got)
	}
}

// drawReshaping draws a shape of the given size.
func drawReshaping(t *rapid.T, size int) []int {
	if size == 0 {
		return append(shapes.Draw(t, "empty shape"), 0)
	}
	var shape []int
	for range rapid.IntRange(0, 4).Draw(t, "cuts") {
		if extent := rapid.IntRange(1, 6).Draw(t, "extent"); size%extent == 0 {
			shape, size = append(shape, extent), size/extent
		}
	}
	return rapid.Permutation(append(shape, size)).Draw(t, "new shape")
}

func TestReshapeIsAViewWheneverOneExists(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		want, shape := positions(l), drawReshaping(t, l.Size())
		// If any strides will do, they are those between the first elements.
		guess := Dense(shape, nil)
		guess.Offset = l.Offset
		for axis, step := range guess.Strides {
			if step < len(want) {
				guess.Strides[axis] = want[step] - want[0]
			}
		}
		got, ok := l.Reshape(shape)
		if ok != slices.Equal(positions(guess), want) {
			t.Fatalf("Reshape reports %v, but the only candidate is %+v", ok, guess)
		}
		if ok && (!slices.Equal(got.Shape, shape) || !slices.Equal(positions(got), want)) {
			t.Fatalf("got %+v", got)
		}
	})
}

// fromEnd returns an extent as broadcasting sees it.
func fromEnd(shape []int, i int) int {
	if i >= len(shape) {
		return 1
	}
	return shape[len(shape)-1-i]
}

func TestBroadcastShapes(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		a, b := l.Shape, shapes.Draw(t, "other")
		before := slices.Concat(a, b)
		want, fits := make([]int, max(len(a), len(b))), true
		for i := range want {
			x, y := fromEnd(a, i), fromEnd(b, i)
			if x == 1 {
				x = y
			}
			want[len(want)-1-i], fits = x, fits && (x == y || y == 1)
		}
		got, err := BroadcastShapes(a, b)
		if fits && (err != nil || !slices.Equal(got, want)) || !fits && !errors.Is(err, errs.ErrShape) {
			t.Fatalf("got %v, %v", got, err)
		}
		if !slices.Equal(before, slices.Concat(a, b)) {
			t.Fatal("an argument was changed")
		}
	})
}

func TestBroadcast(t *testing.T) {
	forLayouts(t, func(t *rapid.T, l Layout) {
		shape := shapes.Draw(t, "target")
		common, err := BroadcastShapes(l.Shape, shape)
		if err != nil || !slices.Equal(common, shape) {
			if _, err := l.Broadcast(shape); !errors.Is(err, errs.ErrShape) {
				t.Fatalf("got %v, want ErrShape", err)
			}
		}
		if err != nil {
			return
		}
		got, err := l.Broadcast(common)
		if err != nil || !slices.Equal(got.Shape, common) {
			t.Fatalf("got %+v, %v", got, err)
		}
		for flat, position := range positions(got) {
			want := l.Offset
			for i, rest := 0, flat; i < l.Rank(); i, rest = i+1, rest/fromEnd(common, i) {
				want += rest % fromEnd(common, i) % fromEnd(l.Shape, i) * fromEnd(l.Strides, i)
			}
			if position != want {
				t.Fatalf("element %d of %+v is at %d, want %d", flat, got, position, want)
			}
		}
	})
}

func TestInferShape(t *testing.T) {
	for size, want := range map[int][]int{24: {2, 4, 3}, 0: {2, 0, 3}} {
		if got, err := InferShape([]int{2, -1, 3}, size, 8); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v, want %v", got, err, want)
		}
	}
	for cause, shape := range map[string][]int{
		"more than one unknown": {-1, -1},
		"negative":              {-2, -3},
		"too big":               {1 << 32, 1 << 32, -1},
		"into shape (5,)":       {5},
		"into shape (4, -1)":    {4, -1},
		"into shape (0, -1)":    {0, -1},
	} {
		_, err := InferShape(shape, 6, 8)
		wantError(t, err, errs.ErrShape, cause)
	}
	_, err := InferShape([]int{0, -1}, 0, 8)
	wantError(t, err, errs.ErrShape, "cannot reshape")
}
