package npy

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"ndbridge/internal/errs"
)

// Flags of a zip member.
const (
	flagEncrypted   = 1 << 0
	flagSizesFollow = 1 << 3
	flagUTF8        = 1 << 11
)

const bufferBytes = 64 << 10

// maxDeflateRatio is the most that deflate can expand: 258 bytes for two bits.
const maxDeflateRatio = 1032

// Archive reads a .npz file. Several members may be read at once.
type Archive struct {
	size    int64
	names   []string
	members map[string]*zip.File
}

// OpenArchive reads the directory of the archive in the first size bytes of r.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	directory, err := zip.NewReader(io.NewSectionReader(source{r}, 0, size), size)
	// Names are never used as paths, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damage(".npz archive", err)
	}
	directory.RegisterDecompressor(zip.Deflate, func(packed io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(packed, bufferBytes))
	})
	a := &Archive{size: size, members: map[string]*zip.File{}}
	for _, file := range directory.File {
		if strings.HasSuffix(file.Name, "/") {
			continue
		}
		name, err := arrayName(file)
		if err != nil {
			return nil, err
		}
		if a.members[name] == nil {
			a.names = append(a.names, name)
		}
		a.members[name] = file // As in NumPy, the last of a name wins.
	}
	return a, nil
}

func arrayName(file *zip.File) (string, error) {
	name := strings.TrimSuffix(file.Name, memberSuffix)
	if file.Flags&flagUTF8 == 0 {
		return charmap.CodePage437.NewDecoder().String(name)
	}
	if !utf8.ValidString(name) {
		return "", formatError("damaged .npz archive: member name %q is not UTF-8", name)
	}
	return name, nil
}

// Names lists the arrays in the archive's order, without the suffix ".npy".
func (a *Archive) Names() []string { return slices.Clone(a.names) }

// Size is the size of the archive itself.
func (a *Archive) Size() int64 { return a.size }

// Open returns the .npy file of an array, and its size. The size is one that
// the archive's bytes could hold. The checksum is verified by the read that
// reaches the last byte.
func (a *Archive) Open(name string) (member io.Reader, size int64, err error) {
	file := a.members[name]
	if file == nil {
		return nil, 0, errs.New(errs.ErrValue, "no array named %q in the .npz archive", name)
	}
	what := fmt.Sprintf(".npz member %q", name)
	if err := a.check(what, file); err != nil {
		return nil, 0, err
	}
	contents, err := file.Open()
	if errors.Is(err, io.EOF) {
		return nil, 0, formatError("damaged or truncated %s: it claims to start outside the archive", what)
	} else if err != nil {
		return nil, 0, damage(what, err)
	}
	size = int64(file.UncompressedSize64)
	return &memberReader{what: what, contents: contents, left: size}, size, nil
}

// check refuses a member before its size can lead to an allocation.
func (a *Archive) check(what string, file *zip.File) error {
	packed, ratio := file.CompressedSize64, uint64(1)
	switch {
	case file.Flags&flagEncrypted != 0:
		return formatError("%s is encrypted", what)
	case file.Method == zip.Deflate:
		ratio = maxDeflateRatio
	case file.Method != zip.Store:
		return formatError("%s uses compression method %d, not store or deflate", what, file.Method)
	}
	if packed > uint64(a.size) || file.UncompressedSize64 > packed*ratio {
		return formatError("damaged or truncated %s: it claims a size of %d bytes (%d packed), more than the archive can hold",
			what, file.UncompressedSize64, packed)
	}
	return nil
}

// memberReader verifies the checksum together with the last byte. Package zip
// waits for one more read, which a caller that knows the size never makes.
type memberReader struct {
	what     string
	contents io.Reader
	left     int64
}

func (m *memberReader) Read(p []byte) (int, error) {
	n, err := m.contents.Read(p)
	if m.left -= int64(n); m.left == 0 && err == nil {
		_, err = io.Copy(io.Discard, m.contents)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	// io.ReadFull would drop an error that came with all the bytes it wanted.
	return 0, damage(m.what, err)
}

// source marks the errors of the caller's reader, to tell them from damage.
type source struct{ io.ReaderAt }

type sourceError struct{ error }

func (s source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = sourceError{err}
	}
	return n, err
}

func damage(what string, err error) error {
	if failure, ok := errors.AsType[sourceError](err); ok {
		return failure.error
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return formatError("truncated %s", what)
	}
	if errors.Is(err, zip.ErrChecksum) {
		return formatError("damaged %s: %w (CRC-32)", what, err)
	}
	if _, ok := errors.AsType[flate.CorruptInputError](err); ok {
		return formatError("damaged %s: while decompressing: %w", what, err)
	}
	return formatError("damaged %s: %w", what, err)
}
