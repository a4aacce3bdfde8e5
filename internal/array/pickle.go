package array //bridge:export

import (
	"io"

	"ndbridge/internal/errs"
	"ndbridge/internal/pickle"
	"ndbridge/npy"
)

// LoadPickle reads the Python pickle of one array, ndbridge's or NumPy's, onto a
// device, or onto the default device if d is nil. It takes every protocol, and
// NumPy's scalars. It runs no code: any other pickle is an [ErrFormat].
//
// As [Load] does, it reads no further than the pickle's end, and returns
// [io.EOF] if r is at its end. It holds the data in host memory meanwhile.
func LoadPickle(r io.Reader, d *Device) (*Array, error) {
	if r == nil {
		return nil, errs.New(ErrValue, "load pickle: the reader is nil")
	}
	p, err := pickle.Read(r)
	if err == io.EOF { //nolint:errorlint // only the bare value means a clean end
		return nil, err
	}
	if err != nil {
		return nil, WithOpName("load pickle", err)
	}
	spec := Spec{Device: d, DType: p.DType, Shape: p.Shape, Order: p.Order}
	for spec.Memory.String() != p.MemoryKind {
		if spec.Memory++; spec.Memory > HostMemory {
			return nil, errs.New(ErrFormat, "load pickle: damaged pickle: %.40q is not a memory kind", p.MemoryKind)
		}
	}
	p.ToNative(p.Data)
	normalizeBools(p.DType, p.Data)
	a := spec.FromBytes(p.Data)
	if err := a.Err(); err != nil {
		return nil, WithOpName("load pickle", err)
	}
	return a, nil
}

// SavePickle writes a pickle that Python loads as an ndbridge.Array.
func SavePickle(w io.Writer, a *Array) error { return savePickle(w, a, pickle.Native) }

// SaveNumPyPickle writes a pickle that Python loads as a numpy.ndarray, with
// NumPy 2 and no need of ndbridge.
func SaveNumPyPickle(w io.Writer, a *Array) error { return savePickle(w, a, pickle.NumPy) }

func savePickle(w io.Writer, a *Array, format pickle.Format) error {
	if err := a.Err(); err != nil {
		return err
	}
	if w == nil {
		return errs.New(ErrValue, "save pickle: the writer is nil")
	}
	var after []byte
	err := a.writeAfter(w, func(h npy.Header) (before []byte) {
		before, after = format(h, a.MemoryKind().String())
		return before
	})
	if err == nil {
		_, err = w.Write(after)
	}
	return WithOpName("save pickle", err)
}
