package array //bridge:export

import (
	"errors"
	"io"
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
// [SaveFile] replaces it, the array keeps the old one. If it is truncated, an
// operation on the lost part fails, and a slice from [View] crashes the program.
func MapFile(path string, mode MapMode) (*Array, error) {
	a, err := mapFile(path, mode)
	return a, WithOpName("map "+path, err)
}

func mapFile(path string, mode MapMode) (*Array, error) {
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
	defer file.Close()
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
	unmap := func() { _ = unix.Munmap(mapped) } // it fails only for what is not mapped
	loan := lazy.Loan{ReadOnly: mode == MapReadOnly, Return: unmap}
	return borrowHost(mapped[start:], header.DType, layout.Dense(header.Shape, order), loan), nil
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
	if err == nil {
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
