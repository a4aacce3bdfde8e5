package array //bridge:export

import (
	"bytes"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// normalizeBools makes every bool 0 or 1, as Go requires. Arrays, like NumPy's, take
// any other byte as true.
func normalizeBools(t DType, elements []byte) {
	// Counting is vectorized, and nearly always finds nothing to do.
	if t == Bool && bytes.Count(elements, []byte{0})+bytes.Count(elements, []byte{1}) < len(elements) {
		for i, b := range elements {
			elements[i] = min(b, 1)
		}
	}
}

func checkElement[T Element](a *Array) error {
	if err := a.Err(); err != nil {
		return err
	}
	if want := DTypeOf[T](); a.DType() != want {
		return errs.New(ErrDType, "the array holds %s, not %s: convert it with AsType", a.DType(), want)
	}
	return nil
}

// FromSlice copies row-major data to the default device. With no shape the
// array has one axis. One extent may be -1, for whatever fits.
func FromSlice[T Element](data []T, shape ...int) *Array { return FromSliceOn(nil, data, shape...) }

// FromSliceOn is [FromSlice] for a given device.
func FromSliceOn[T Element](d *Device, data []T, shape ...int) *Array {
	shape, err := shapeFor(data, shape)
	if err != nil {
		return Failed(WithOpName("from slice", err))
	}
	a := Spec{Device: d, DType: DTypeOf[T](), Shape: shape}.FromBytes(BytesOf(data))
	return a.OrFail(WithOpName("from slice", a.Err()))
}

func shapeFor[T Element](data []T, shape []int) ([]int, error) {
	if shape == nil {
		shape = []int{len(data)}
	}
	return layout.InferShape(shape, len(data), DTypeOf[T]().Size())
}

// ToSlice copies the elements to a new slice, in row-major order. T must be the
// array's element type.
func ToSlice[T Element](a *Array) ([]T, error) {
	if err := checkElement[T](a); err != nil {
		return nil, err
	}
	if err := CheckHostRoom(a.bytes()); err != nil {
		return nil, err
	}
	data := make([]T, a.Size())
	if err := a.ReadInto(BytesOf(data)); err != nil {
		return nil, err
	}
	normalizeBools(a.DType(), BytesOf(data))
	return data, nil
}

// Item returns the element of an array that has exactly one. T must be the
// array's element type.
func Item[T Element](a *Array) (T, error) {
	var item [1]T
	err := checkElement[T](a)
	if err == nil && a.Size() != 1 {
		err = errs.New(ErrShape, "the array has %d elements, not one", a.Size())
	}
	if err == nil {
		err = a.ReadInto(BytesOf(item[:]))
		normalizeBools(a.DType(), BytesOf(item[:]))
	}
	return item[0], err
}
