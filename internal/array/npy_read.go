package array

import (
	"errors"
	"io"
	"math"

	"golang.org/x/sys/unix"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/npy"
)

const (
	// UnknownSize is the size of a source that must be read to be measured.
	UnknownSize = math.MaxInt64

	streamChunkBytes = 4 << 20
	// A size that is only claimed is trusted once the size over this has arrived.
	readAheadDivisor = 16
)

// ReadNPY is [Load] for a source that must hold an array, and has so many bytes.
func ReadNPY(r io.Reader, size int64, d *Device) (*Array, error) {
	return readNPY(r, size, size != UnknownSize, d)
}

// ReadMember reads an array of an archive, and verifies its checksum.
func ReadMember(archive *npy.Archive, name string, d *Device) (*Array, error) {
	member, size, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	a, err := readNPY(member, size, size <= archive.Size(), d)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.Discard, member); err != nil { // The checksum comes after any stray bytes.
		a.Release()
		return nil, err
	}
	return a, nil
}

func readNPY(r io.Reader, size int64, trusted bool, d *Device) (*Array, error) {
	rest := &io.LimitedReader{R: r, N: size}
	header, err := npy.ReadHeader(rest)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errs.New(ErrFormat, "not a .npy file: it is empty")
	case err != nil:
		return nil, err
	case size != UnknownSize && int64(header.DataBytes()) > rest.N:
		return nil, truncated(header, int(rest.N))
	}
	return (&elementReader{r: r, header: header}).readArray(trusted, d)
}

func truncated(header npy.Header, present int) error {
	return errs.New(ErrFormat, "truncated .npy data: shape %s of %s takes %d bytes, but there are %d",
		layout.Format(header.Shape), header.DType, header.DataBytes(), present)
}

// elementReader reads what follows a header, a chunk at a time.
type elementReader struct {
	r      io.Reader
	header npy.Header
	at     int
	// ahead came before the array was allocated. It lies outside the Go heap, so
	// that each chunk goes back to the system as the array fills.
	ahead [][]byte
}

func (e *elementReader) nextSize() int { return min(streamChunkBytes, e.header.DataBytes()-e.at) }

// fill reads the next chunk, with the elements as they must be in memory.
func (e *elementReader) fill(chunk []byte) error {
	n, err := io.ReadFull(e.r, chunk)
	if e.at += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return truncated(e.header, e.at)
	}
	e.header.ToNative(chunk)
	normalizeBools(e.header.DType, chunk)
	return err
}

func (e *elementReader) readAhead(device *Device) error {
	total := e.header.DataBytes()
	for total > streamChunkBytes && e.at <= total/readAheadDivisor {
		chunk, err := unix.Mmap(-1, 0, e.nextSize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return errs.New(ErrOutOfMemory, "cannot hold the start of the data: %w", err)
		}
		e.ahead = append(e.ahead, chunk)
		if err = e.fill(chunk); err == nil {
			err = device.info.CheckSize(total)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *elementReader) dropAhead(count int) {
	for _, chunk := range e.ahead[:count] {
		_ = unix.Munmap(chunk)
	}
	e.ahead = e.ahead[count:]
}

func (e *elementReader) readArray(trusted bool, d *Device) (*Array, error) {
	spec := Spec{Device: d, DType: e.header.DType, Shape: e.header.Shape}
	if e.header.Fortran {
		spec.Order = layout.Reversed(len(spec.Shape))
	}
	defer func() { e.dropAhead(len(e.ahead)) }()
	_, _, err := spec.open()
	if err == nil && !trusted {
		err = e.readAhead(spec.Device)
	}
	if err != nil {
		return nil, err
	}
	var temporaries Scope
	defer temporaries.Release()
	a := temporaries.Own(spec.Empty())
	if err := e.readInto(a.inOrder(spec.Order)); err != nil {
		return nil, err
	}
	return temporaries.Keep(a), nil
}

func (e *elementReader) readInto(a *Array) error {
	err, total := a.Err(), e.header.DataBytes()
	for at := 0; err == nil && len(e.ahead) > 0; at += streamChunkBytes {
		err = a.Upload(at, e.ahead[0])
		e.dropAhead(1)
	}
	switch {
	case err != nil:
		return err
	case total == 0:
		return a.Upload(0, nil)
	case !a.device.info.Queued:
		return a.withHostBytes(func(memory []byte) error {
			for err == nil && e.at < total {
				countTransfer(backend.Uploads, backend.BytesUploaded, e.at, e.nextSize())
				err = e.fill(memory[e.at:][:e.nextSize()])
			}
			return err
		})
	}
	for buffer := make([]byte, e.nextSize()); err == nil && e.at < total; {
		at, chunk := e.at, buffer[:e.nextSize()]
		if err = e.fill(chunk); err == nil {
			err = a.Upload(at, chunk)
		}
	}
	return err
}
