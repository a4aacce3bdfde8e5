package array //bridge:export

import (
	"errors"
	"io"
	"math"

	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/npy"
)

const (
	streamChunkBytes = 4 << 20
	// A header's size is trusted once the size over this has arrived.
	readAheadDivisor = 16
	unknownSize      = math.MaxInt64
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
		a, err = readData(r, header, unknownSize, d)
	}
	return a, WithOpName("load", err)
}

// readArray is Load for a source that must hold an array, in at most size bytes.
func readArray(r io.Reader, size int64, d *Device) (*Array, error) {
	header, err := npy.ReadHeader(r)
	if errors.Is(err, io.EOF) {
		err = errs.New(ErrFormat, "not a .npy file: it is empty")
	}
	if err != nil {
		return nil, err
	}
	return readData(r, header, size, d)
}

func readData(r io.Reader, header npy.Header, size int64, d *Device) (*Array, error) {
	total := header.DataBytes()
	if int64(total) > size {
		return nil, truncated(header)
	}
	spec := Spec{Device: d, DType: header.DType, Shape: header.Shape}
	if header.Fortran {
		spec.Order = layout.Reversed(len(header.Shape))
	}
	if _, _, err := spec.open(); err != nil {
		return nil, err
	}
	if err := spec.Device.info.CheckSize(total); err != nil {
		return nil, err
	}

	var early [][]byte
	for at := 0; at == 0 || at < total/readAheadDivisor; at += streamChunkBytes {
		chunk := make([]byte, min(streamChunkBytes, total-at))
		if err := readElements(r, header, chunk); err != nil {
			return nil, err
		}
		early = append(early, chunk)
	}

	var temporaries Scope
	defer temporaries.Release()
	a := temporaries.Own(spec.Empty())
	inFileOrder, at := a.inOrder(spec.Order), 0
	for _, chunk := range early {
		if err := inFileOrder.Upload(at, chunk); err != nil {
			return nil, err
		}
		at += len(chunk)
	}
	for buffer := early[0]; at < total; at += len(buffer) {
		buffer = buffer[:min(len(buffer), total-at)]
		if err := readElements(r, header, buffer); err != nil {
			return nil, err
		}
		if err := inFileOrder.Upload(at, buffer); err != nil {
			return nil, err
		}
	}
	return temporaries.Keep(a), nil
}

// readElements fills chunk with elements as they must be in memory.
func readElements(r io.Reader, header npy.Header, chunk []byte) error {
	_, err := io.ReadFull(r, chunk)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return truncated(header)
	}
	header.ToNative(chunk)
	normalizeBools(header.DType, chunk)
	return err
}

func truncated(header npy.Header) error {
	return errs.New(ErrFormat, "truncated .npy data: shape %s of %s needs %d bytes",
		layout.Format(header.Shape), header.DType, header.DataBytes())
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

func (a *Array) writeTo(w io.Writer) error { return a.writeAfter(w, npy.Header.Encode) }

// writeAfter writes the elements in .npy order, after what describes them.
func (a *Array) writeAfter(w io.Writer, describe func(npy.Header) []byte) error {
	var temporaries Scope
	defer temporaries.Release()
	header := npy.Header{DType: a.DType(), Shape: a.view.Shape, Fortran: a.view.FContiguous()}
	inFileOrder := temporaries.Use(a)
	if header.Fortran {
		inFileOrder = inFileOrder.Transpose()
	}
	inFileOrder = inFileOrder.Dense()
	if err := inFileOrder.Err(); err != nil {
		return err
	}
	if _, err := w.Write(describe(header)); err != nil {
		return err
	}
	total := a.bytes()
	buffer := make([]byte, min(streamChunkBytes, total))
	for at := 0; at < total; at += len(buffer) {
		buffer = buffer[:min(len(buffer), total-at)]
		if err := inFileOrder.Download(at, buffer); err != nil {
			return err
		}
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}
