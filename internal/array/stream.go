package array //bridge:export

import (
	"io"

	"ndbridge/internal/errs"
	"ndbridge/npy"
)

// Load reads one array in NumPy's .npy format onto a device, or onto the default
// device if d is nil. It keeps Fortran order, and takes either byte order.
//
// It reads no further than the array's end, so it can be called again for the
// next, and returns [io.EOF] if r is at its end. Memory is taken only as data
// arrives: a forged header costs nothing.
func Load(r io.Reader, d *Device) (*Array, error) {
	if r == nil {
		return nil, errs.New(ErrValue, "load: the reader is nil")
	}
	header, err := npy.ReadHeader(r)
	if err == io.EOF { //nolint:errorlint // only the bare value means a clean end
		return nil, err
	}
	var a *Array
	if err == nil {
		a, err = (&elementReader{r: r, header: header}).readArray(false, d)
	}
	return a, WithOpName("load", err)
}

// Save writes the array in NumPy's .npy format, byte for byte as numpy.save
// would. It downloads a few megabytes at a time.
func Save(w io.Writer, a *Array) error {
	if err := a.Err(); err != nil {
		return err
	}
	if w == nil {
		return errs.New(ErrValue, "save: the writer is nil")
	}
	return WithOpName("save", a.writeTo(w))
}
