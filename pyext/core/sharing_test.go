package main

import (
	"errors"
	"math"
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

func TestSpanOf(t *testing.T) {
	shape := []int{2, 3}
	for name, c := range map[string]struct {
		byteStrides, strides []int
		offset, span         int
	}{
		"dense":    {nil, []int{3, 1}, 0, 24},
		"columns":  {[]int{4, 8}, []int{1, 2}, 0, 24},
		"gaps":     {[]int{40, 8}, []int{10, 2}, 0, 60},
		"reversed": {[]int{-12, 4}, []int{-3, 1}, 3, 24},
		"repeated": {[]int{0, -4}, []int{0, -1}, 2, 12},
	} {
		l, span, err := spanOf(dtype.Float32, shape, c.byteStrides)
		if err != nil || span != c.span || !l.Same(layout.Layout{Shape: shape, Strides: c.strides, Offset: c.offset}) {
			t.Errorf("%s: got %+v over %d bytes, and %v", name, l, span, err)
		}
	}
	for _, stride := range []int{6, 1 << 60, math.MinInt} {
		if _, _, err := spanOf(dtype.Float32, shape, []int{12, stride}); !errors.Is(err, errs.ErrSharing) {
			t.Errorf("a stride of %d bytes gave %v", stride, err)
		}
	}
}
