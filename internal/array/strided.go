package array

import (
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Strided returns a read-only view with strides in bytes, or with none, a dense one.
// It must lie between the first and last of a's own elements.
func (a *Array) Strided(shape, byteStrides []int) *Array {
	return a.viewBy("as_strided", func(own layout.Layout) (layout.Layout, error) {
		size := a.DType().Size()
		if _, err := layout.Bytes(shape, size); err != nil {
			return own, err
		}
		if len(byteStrides) != 0 && len(byteStrides) != len(shape) {
			return own, errs.New(ErrShape, "%d strides for %d axes", len(byteStrides), len(shape))
		}
		l, fits := layout.Dense(shape, nil), true
		low, high := own.Span()
		for axis, stride := range byteStrides {
			if stride%size != 0 {
				return own, errs.New(ErrValue, "a stride of %d bytes splits an element of %d", stride, size)
			}
			if steps := shape[axis] - 1; steps > 0 && l.Size() > 0 {
				l.Strides[axis] = stride / size
				fits = fits && -(high-low)/steps <= stride/size && stride/size <= (high-low)/steps // so Span cannot overflow
			}
		}
		l.Offset = own.Offset
		if first, end := l.Span(); !fits || first < low || end > high {
			return own, errs.New(ErrValue, "the view reaches beyond the array's elements")
		}
		return l, nil
	}).readOnly()
}
