package array //bridge:export

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndbridge/internal/atomicfile"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/npy"
)

// MapMode says what a write to a mapped array does.
type MapMode uint8

// The modes, with NumPy's mmap_mode for each.
const (
	MapReadOnly    MapMode = iota // "r": it is refused
	MapReadWrite                  // "r+": it reaches the file, and all who map it
	MapCopyOnWrite                // "c": it stays in this process
)

// MapFile makes a cpu array over a .npy file, with no copy. The system reads the
// file as it is needed, so it may be larger than memory. The mapping ends when
// the array and its views have gone.
//
// Other processes can see and change the elements, so an operation on them has
// finished when its call returns. If the file is deleted or replaced, as
// [SaveFile] replaces it, the array keeps the old one. While it is truncated,
// every operation is an [ErrFormat], and an earlier slice from [View] crashes the
// program. The mapping holds one file descriptor.
func MapFile(path string, mode MapMode) (*Array, error) {
	a, err := mapFile(path, mode)
	return a, WithOpName("map "+path, err)
}

func mapFile(path string, mode MapMode) (_ *Array, err error) {
	if mode > MapCopyOnWrite {
		return nil, errs.New(ErrValue, "%d is not a mode", mode)
	}
	access := os.O_RDONLY
	if mode == MapReadWrite {
		access = os.O_RDWR
	}
	host.Yield()
	file, err := os.OpenFile(path, access|unix.O_NONBLOCK, 0) // or a pipe would wait for its other end
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	header, start, err := locateElements(file)
	if err != nil {
		return nil, err
	}

	protection, flags := unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED
	switch mode {
	case MapReadOnly:
		protection = unix.PROT_READ
	case MapCopyOnWrite:
		flags = unix.MAP_PRIVATE | unix.MAP_NORESERVE
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, start+header.DataBytes(), protection, flags)
	if err != nil {
		return nil, errs.New(ErrSharing, "cannot map the file: %w", err)
	}
	var order []int
	if header.Fortran {
		order = layout.Reversed(len(header.Shape))
	}
	m := &mapping{file, mapped}
	loan := lazy.Loan{ReadOnly: mode == MapReadOnly, Return: m.end, Backing: m}
	return borrowHost(mapped[start:], header.DType, layout.Dense(header.Shape, order), loan), nil
}

// mapping is the start of a file, in memory.
type mapping struct {
	file   *os.File
	memory []byte
}

// end has nobody to report to, and fails only for what is not mapped or open.
func (m *mapping) end() { _, _ = unix.Munmap(m.memory), m.file.Close() }

// Verify spares a fault in code that could not recover from one, such as NumPy's,
// and the zeros that the rest of the last page would give.
func (m *mapping) Verify() error {
	var status unix.Stat_t
	if err := unix.Fstat(int(m.file.Fd()), &status); err != nil {
		return errs.New(ErrFormat, "the mapped file %s is lost: %w", m.file.Name(), err)
	}
	if status.Size < int64(len(m.memory)) {
		return errs.New(ErrFormat, "the mapped file %s was truncated from %d bytes to %d: map it again",
			m.file.Name(), len(m.memory), status.Size)
	}
	return nil
}

func (m *mapping) isOf(descriptor int) bool {
	var own, other unix.Stat_t
	return unix.Fstat(int(m.file.Fd()), &own) == nil && unix.Fstat(descriptor, &other) == nil &&
		own.Dev == other.Dev && own.Ino == other.Ino
}

// locateElements reads the header of a file, and checks that the rest can be used as it is.
func locateElements(file *os.File) (header npy.Header, start int, err error) {
	info, err := file.Stat()
	if err != nil {
		return header, 0, err
	}
	if !info.Mode().IsRegular() {
		return header, 0, errs.New(ErrSharing, "only a regular file can be mapped: load it instead")
	}
	if header, err = npy.ReadHeader(file); errors.Is(err, io.EOF) {
		err = errs.New(ErrFormat, "not a .npy file: it is empty")
	}
	if err != nil {
		return header, 0, err
	}
	at, err := file.Seek(0, io.SeekCurrent)
	switch {
	case err != nil:
	case int64(header.DataBytes()) > info.Size()-at:
		err = truncated(header, int(info.Size()-at))
	case header.BigEndian:
		err = errs.New(ErrSharing, "big-endian data cannot be mapped: load it instead")
	case int(at)%dtype.Part(header.DType).Size() != 0:
		err = errs.New(ErrSharing, "the data is not aligned for %s: load it instead", header.DType)
	}
	return header, int(at), err
}

// CreateMappedFile makes a .npy file of zeros, and maps it with [MapReadWrite].
// It replaces any old file as [SaveFile] does. Most file systems find room for
// the elements only as they are written.
func CreateMappedFile(path string, t DType, shape ...int) (*Array, error) {
	if err := createSparse(path, npy.Header{DType: t, Shape: shape}); err != nil {
		return nil, WithOpName("create "+path, err)
	}
	return MapFile(path, MapReadWrite)
}

func createSparse(path string, header npy.Header) error {
	if _, _, err := (&Spec{Device: CPU(), DType: header.DType, Shape: header.Shape}).open(); err != nil {
		return err
	}
	draft, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer draft.Close()
	n, err := draft.Write(header.Encode())
	if header.DataBytes() > math.MaxInt-n {
		return unix.EFBIG
	} else if err == nil {
		err = draft.Truncate(int64(n + header.DataBytes()))
	}
	if err != nil {
		return err
	}
	return draft.Commit()
}

// Wrap makes a cpu array over a slice, with no copy, in a shape as for
// [FromSlice]. The array keeps the slice alive, and the slice stays valid after
// the array has gone.
//
// Writes through the slice and through the array see each other, because each
// operation on this memory has finished when its call returns.
func Wrap[T Element](data []T, shape ...int) *Array {
	shape, err := shapeFor(data, shape)
	if err != nil {
		return Failed(WithOpName("wrap", err))
	}
	return borrowHost(BytesOf(data), DTypeOf[T](), layout.Dense(slices.Clone(shape), nil), lazy.Loan{})
}

// borrowHost cannot fail, since the cpu device always opens and takes every dtype.
func borrowHost(elements []byte, t DType, l layout.Layout, loan lazy.Loan) *Array {
	if len(elements) > 0 {
		loan.Memory = backend.Memory{Host: unsafe.Pointer(&elements[0]), Bytes: len(elements)}
	}
	return CPU().NewArray(t, func(engine *lazy.Engine, out *lazy.Array) error {
		engine.Borrow(out, t, l, loan)
		return nil
	})
}
