package npy

import (
	"archive/zip"
	"io"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"ndbridge/internal/errs"
)

const (
	memberSuffix = ".npy"
	maxNameBytes = math.MaxUint16 - len(memberSuffix)
)

// ArchiveWriter writes a .npz file in one pass, without seeking. Members and
// the archive may exceed 4 GiB.
type ArchiveWriter struct {
	zip    *zip.Writer
	method uint16
	taken  map[string]bool
}

// NewArchiveWriter starts an archive like that of numpy.savez, or with compress
// like that of numpy.savez_compressed.
func NewArchiveWriter(w io.Writer, compress bool) *ArchiveWriter {
	archive := &ArchiveWriter{zip: zip.NewWriter(w), method: zip.Store, taken: map[string]bool{}}
	if compress {
		archive.method = zip.Deflate
	}
	return archive
}

// Create adds the array called name, which is text and never a path. Write its
// header and data to the result before the next Create or Close.
func (w *ArchiveWriter) Create(name string) (io.Writer, error) {
	switch {
	case len(name) > maxNameBytes:
		return nil, errs.New(errs.ErrValue, "array name of %d bytes exceeds the limit of %d", len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		// Python cuts a member's name short at a NUL.
		return nil, errs.New(errs.ErrValue, "array name %q must be UTF-8 text without NUL", name)
	case w.taken[name]:
		return nil, errs.New(errs.ErrValue, "array name %q is used twice", name)
	}
	w.taken[name] = true
	return w.zip.CreateHeader(&zip.FileHeader{
		Name:   name + memberSuffix,
		Method: w.method,
		// With a fixed date, equal arrays make equal files.
		Modified: time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC),
	})
}

// Close finishes the archive. It does not close the underlying writer.
func (w *ArchiveWriter) Close() error { return w.zip.Close() }
