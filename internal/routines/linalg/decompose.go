package linalg

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// The decompositions that a device's own library may have. Each returns no arrays
// and no error where the host should do the work, which also reports bad input.

// decomposition is one in progress. Its arrays hold transposes, which is column-major order.
type decomposition struct {
	input, work, failures *array.Array
	batch                 []int
	matrices              backend.Matrices
	decomposer            backend.Decomposer
}

func transposed(a *array.Array) *array.Array { return a.SwapAxes(-1, -2) }

// decompose calls steps if the device can take the matrices, or their transposes where tall asks.
func decompose(name string, a *array.Array, tall bool, steps func(*decomposition) []*array.Array) ([]*array.Array, error) {
	engine, err := engineOf(a)
	if err != nil {
		return nil, err
	}
	decomposer, has := backend.As[backend.Decomposer](engine.Backend())
	if !has || a.Rank() < 2 || a.Size() == 0 || !a.DType().Is(dtype.Inexact) || a.DType() == dtype.Float16 {
		return nil, nil
	}
	return array.Checked(array.ComposeMany(name, []*array.Array{a}, func(in []*array.Array) []*array.Array {
		d, rank := &decomposition{input: in[0], decomposer: decomposer}, a.Rank()
		if shape := a.Shape(); tall && shape[rank-2] < shape[rank-1] {
			d.input = transposed(d.input)
		}
		shape := d.input.Shape()
		d.batch = shape[:rank-2]
		d.matrices = backend.Matrices{Type: a.DType(), Batch: layout.Size(d.batch), Rows: shape[rank-2], Columns: shape[rank-1]}
		if !decomposer.Decomposes(d.matrices) {
			return nil
		}
		if finite, err := array.Item[bool](d.input.IsFinite().All()); !finite {
			return failure(err)
		}
		d.work, d.failures = transposed(d.input).Copy(), d.input.NewEmpty(dtype.Int32, d.matrices.Batch)
		results := steps(d)
		if err := array.FirstError(results...); err != nil {
			return failure(err)
		}
		if failed, err := array.Item[bool](d.failures.Any()); failed || err != nil {
			return failure(err)
		}
		return results
	}))
}

func engineOf(a *array.Array) (*lazy.Engine, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	return a.Device().Engine()
}

// failure gives no arrays for no error.
func failure(err error) []*array.Array {
	if err == nil {
		return nil
	}
	return []*array.Array{array.Failed(err)}
}

func (d *decomposition) output(t dtype.DType, shape ...int) *array.Array {
	return d.input.NewEmpty(t, slices.Concat(d.batch, shape)...)
}

// run calls the library once the outputs have memory.
func (d *decomposition) run(call func(backend.Matrices) error, outputs ...*array.Array) error {
	return inPlace(nil, append([]*array.Array{d.work, d.failures}, outputs...), func(_ backend.Backend, s backend.Scratch) error {
		d.matrices.Scratch, d.matrices.A, d.matrices.Failures = s, dense(d.work), dense(d.failures)
		return call(d.matrices)
	})
}

func dense(a *array.Array) backend.Dense { return a.Lazy().Dense() }

// LibrarySVD returns U, the singular values and Vh, or the values alone.
func LibrarySVD(a *array.Array, vectors, full bool) ([]*array.Array, error) {
	return decompose("svd", a, true, func(d *decomposition) []*array.Array {
		t, rows, columns := d.matrices.Type, d.matrices.Rows, d.matrices.Columns
		count := 0
		if vectors && full {
			count = rows
		} else if vectors {
			count = columns
		}
		u, values, vh := d.output(t, count, rows), d.output(dtype.Part(t), columns), d.output(t, min(count, columns), columns)
		err := d.run(func(m backend.Matrices) error {
			return d.decomposer.SVD(backend.SVD{Matrices: m, U: dense(u), Values: dense(values), Vh: dense(vh), Vectors: count})
		}, u, values, vh)
		switch {
		case err != nil:
			return failure(err)
		case !vectors:
			return []*array.Array{values}
		case a.Shape()[a.Rank()-1] > columns: // the factors of a transpose, transposed
			return []*array.Array{vh, values, u}
		}
		return []*array.Array{transposed(u).Copy(), values, transposed(vh).Copy()}
	})
}

// LibraryQR returns Q and R.
func LibraryQR(a *array.Array, complete bool) ([]*array.Array, error) {
	return decompose("qr", a, false, func(d *decomposition) []*array.Array {
		count := d.matrices.Rows
		if !complete {
			count = min(count, d.matrices.Columns)
		}
		q := d.output(d.matrices.Type, count, d.matrices.Rows)
		if err := d.run(func(m backend.Matrices) error {
			return d.decomposer.QR(backend.QR{Matrices: m, Q: dense(q), Vectors: count})
		}, q); err != nil {
			return failure(err)
		}
		return []*array.Array{transposed(q).Copy(), transposed(d.work).SliceAxis(a.Rank()-2, 0, count).Triu(0).Dense()}
	})
}

// LibraryEigh returns the eigenvalues, and if asked the eigenvectors.
func LibraryEigh(a *array.Array, vectors bool) ([]*array.Array, error) {
	if shape := a.Shape(); len(shape) > 1 && shape[len(shape)-1] != shape[len(shape)-2] {
		return nil, nil
	}
	return decompose("eigh", a, false, func(d *decomposition) []*array.Array {
		values := d.output(dtype.Part(d.matrices.Type), d.matrices.Rows)
		if err := d.run(func(m backend.Matrices) error {
			return d.decomposer.Eigh(backend.Eigh{Matrices: m, Values: dense(values), Vectors: vectors})
		}, values); err != nil {
			return failure(err)
		}
		if !vectors {
			return []*array.Array{values}
		}
		return []*array.Array{values, transposed(d.work).Copy()}
	})
}
