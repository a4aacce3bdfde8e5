package bridge

import (
	"gonum.org/v1/gonum/mat"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// FromMatrix copies any gonum matrix to a Float64 array on a device, or on the
// default device if d is nil.
func FromMatrix(m mat.Matrix, d *Device) *Array {
	if isNil(m) {
		return (*Array)(array.Failf("from matrix", ErrValue, "the matrix is nil"))
	}
	rows, columns := m.Dims()
	a := d.Empty(Float64, rows, columns)
	err := a.Err()
	if err == nil && a.Size() > 0 {
		err = uploadMatrix((*array.Array)(a), m)
	}
	if err != nil {
		a.Release()
		return (*Array)(array.Failed(array.WithOpName("from matrix", err)))
	}
	return a
}

func uploadMatrix(a *array.Array, m mat.Matrix) error {
	rows, columns := m.Dims()
	if dense, ok := m.(mat.RawMatrixer); ok && dense.RawMatrix().Stride == columns {
		return a.Upload(0, array.BytesOf(dense.RawMatrix().Data[:a.Size()]))
	}
	// A band or a diagonal may be far larger when dense than Go could allocate.
	chunk, at := make([]float64, 0, min(a.Size(), 1<<19)), 0
	for i := range rows {
		for j := range columns {
			if len(chunk) == cap(chunk) {
				if err := a.Upload(at, array.BytesOf(chunk)); err != nil {
					return err
				}
				chunk, at = chunk[:0], at+len(array.BytesOf(chunk))
			}
			chunk = append(chunk, m.At(i, j))
		}
	}
	return a.Upload(at, array.BytesOf(chunk))
}

// ToDense copies an array of two axes to a gonum matrix, converting any real
// type to float64. gonum has no matrix with a zero extent, so that is an error.
//
// To share memory instead, pass the slice from [View] to [mat.NewDense].
func ToDense(a *Array) (*mat.Dense, error) {
	switch err := a.Err(); {
	case err != nil:
		return nil, err
	case a.DType().Is(dtype.Complex):
		return nil, errs.New(ErrDType, "to dense: a mat.Dense cannot hold %s", a.DType())
	case a.Rank() != 2 || a.Size() == 0:
		return nil, errs.New(ErrShape, "to dense: %s is not a matrix with elements", a)
	}
	wide := a
	if a.DType() != Float64 {
		// On the cpu, since the array's device may lack float64.
		wide = a.CopyAs(Spec{Device: CPU(), DType: Float64})
		defer wide.Release()
	}
	data, err := ToSlice[float64](wide)
	if err != nil {
		return nil, array.WithOpName("to dense", err)
	}
	return mat.NewDense(a.Shape()[0], a.Shape()[1], data), nil
}
