package array //bridge:export

import (
	"iter"

	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// At returns the element at an index, which has one integer for each axis. A
// negative one counts from the end. T must be the array's element type.
//
// Each call waits for the device: to read many, use [ToSlice] or [View].
func At[T Element](a *Array, index ...int) (element T, err error) {
	if err := checkElement[T](a); err != nil {
		return element, err
	}
	if len(index) != a.Rank() {
		return element, errs.New(ErrIndex, "at: the array is %d-dimensional, but %d were indexed", a.Rank(), len(index))
	}
	offset := a.view.Offset
	for axis, i := range index {
		if i, err = wrapIndex(i, axis, a.view.Shape[axis]); err != nil {
			return element, WithOpName("at", err)
		}
		offset += i * a.view.Strides[axis]
	}
	// The view stays out of a's scope, which would list it until its end.
	one := a.device.NewArray(a.DType(), func(_ *lazy.Engine, out *lazy.Array) error {
		return a.view.View(out, a.DType(), layout.Layout{Offset: offset})
	})
	defer one.Release()
	return Item[T](one)
}

// Rows ranges over the first axis, and yields each index with a view of what is
// there. The views are the caller's, as those of [Array.Index] are. For a failed
// array, or one with no axes, it yields one array that carries the error.
func (a *Array) Rows() iter.Seq2[int, *Array] {
	return func(yield func(int, *Array) bool) {
		switch err := a.Err(); {
		case err != nil:
			yield(0, Failed(err))
		case a.Rank() == 0:
			yield(0, Failf("rows", ErrShape, "the array has no dimensions"))
		default:
			for i := range a.view.Shape[0] {
				if !yield(i, a.Index(i, Ellipsis)) {
					return
				}
			}
		}
	}
}
