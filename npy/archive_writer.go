package npy

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"ndbridge/internal/errs"
)

const (
	memberSuffix = ".npy"
	maxNameBytes = math.MaxUint16 - len(memberSuffix)
)

// ArchiveWriter writes a .npz file. Members and the archive may exceed 4 GiB.
type ArchiveWriter struct {
	zip      *zip.Writer
	seeker   io.WriteSeeker
	deflater *flate.Writer
	member   *zip.FileHeader
	taken    map[string]bool
}

// NewArchiveWriter starts an archive like that of numpy.savez, or with compress
// like that of numpy.savez_compressed. It writes in one pass, without seeking.
func NewArchiveWriter(w io.Writer, compress bool) *ArchiveWriter {
	archive := &ArchiveWriter{taken: map[string]bool{}}
	if compress {
		archive.deflater, _ = flate.NewWriter(nil, flate.DefaultCompression)
		w = bufio.NewWriterSize(w, bufferBytes) // which package zip then uses as its own
	}
	archive.zip = zip.NewWriter(w)
	return archive
}

// NewSeekingArchiveWriter is [NewArchiveWriter], but goes back to put each
// member's size before its data, as NumPy does. Readers that ignore the
// archive's directory need that.
func NewSeekingArchiveWriter(w io.WriteSeeker, compress bool) *ArchiveWriter {
	archive := NewArchiveWriter(w, compress)
	archive.seeker = w
	return archive
}

// CheckName refuses an array's name that an archive would not give back as it is.
func CheckName(name string) error {
	switch {
	case len(name) > maxNameBytes:
		return errs.New(errs.ErrValue, "array name of %d bytes exceeds the limit of %d", len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		// Python cuts a member's name short at a NUL.
		return errs.New(errs.ErrValue, "array name %q must be UTF-8 text without NUL", name)
	}
	return nil
}

// Create adds the array called name, which is text and never a path. Write its
// header and data to the result before the next Create or Close.
func (w *ArchiveWriter) Create(name string) (io.Writer, error) {
	err := CheckName(name)
	if err == nil && w.taken[name] {
		err = errs.New(errs.ErrValue, "array name %q is used twice", name)
	}
	if err == nil {
		err = w.finishMember()
	}
	if err != nil {
		return nil, err
	}
	const zip64Version, unix, startOf1980 = 45, 3 << 8, 1<<5 | 1 // With a fixed date, equal arrays make equal files.
	h := &zip.FileHeader{
		Name: name + memberSuffix, Flags: flagUTF8, ModifiedDate: startOf1980, //nolint:staticcheck // CreateRaw ignores Modified
		CreatorVersion: unix | zip64Version, ReaderVersion: zip64Version, ExternalAttrs: 0o644 << 16,
	}
	if w.deflater != nil {
		h.Method = zip.Deflate
	}
	if w.seeker == nil {
		h.Flags |= flagSizesFollow
	} else {
		h.Extra = zip64Sizes(h)
	}
	raw, err := w.zip.CreateRaw(h)
	if err != nil {
		return nil, err
	}
	w.taken[name], w.member, h.Extra = true, h, nil // Package zip makes the directory's own.
	var packer io.Writer = writerFunc(func(p []byte) (int, error) {
		h.CompressedSize64 += uint64(len(p))
		return raw.Write(p)
	})
	if w.deflater != nil {
		w.deflater.Reset(packer)
		packer = w.deflater
	}
	return writerFunc(func(p []byte) (int, error) {
		if w.member != h {
			return 0, errs.New(errs.ErrValue, "array %q is written after the next Create or Close", name)
		}
		h.CRC32 = crc32.Update(h.CRC32, crc32.IEEETable, p)
		h.UncompressedSize64 += uint64(len(p))
		return packer.Write(p)
	}), nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func zip64Sizes(h *zip.FileHeader) []byte {
	field, _ := binary.Append([]byte{1, 0, 16, 0}, binary.LittleEndian, []uint64{h.UncompressedSize64, h.CompressedSize64})
	return field
}

//nolint:staticcheck // of a raw member, package zip writes the 32-bit sizes
func (w *ArchiveWriter) finishMember() (err error) {
	h := w.member
	if w.member = nil; h == nil {
		return nil
	}
	if w.deflater != nil {
		err = w.deflater.Close()
	}
	h.CompressedSize, h.UncompressedSize = uint32(h.CompressedSize64), uint32(h.UncompressedSize64)
	if max(h.CompressedSize64, h.UncompressedSize64) >= math.MaxUint32 {
		h.CompressedSize, h.UncompressedSize = math.MaxUint32, math.MaxUint32
	}
	if err != nil || w.seeker == nil {
		return err
	}

	// This is the member's header from its checksum on.
	extra := zip64Sizes(h)
	lengths := uint32(len(h.Name) | len(extra)<<16)
	tail, _ := binary.Append(nil, binary.LittleEndian, []uint32{h.CRC32, h.CompressedSize, h.UncompressedSize, lengths})
	tail = append(append(tail, h.Name...), extra...)
	if err = w.zip.Flush(); err == nil {
		_, err = w.seeker.Seek(-int64(len(tail))-int64(h.CompressedSize64), io.SeekCurrent)
	}
	if err == nil {
		_, err = w.seeker.Write(tail)
	}
	if err == nil {
		_, err = w.seeker.Seek(int64(h.CompressedSize64), io.SeekCurrent)
	}
	return err
}

// Close finishes the archive. It does not close the underlying writer.
func (w *ArchiveWriter) Close() error {
	if err := w.finishMember(); err != nil {
		return err
	}
	return w.zip.Close()
}
