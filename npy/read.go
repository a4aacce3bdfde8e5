package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"

	"ndbridge/internal/layout"
)

const maxHeaderBytes = 64 << 10

// ReadHeader reads a header of format 1.0, 2.0 or 3.0, and not a byte more, so
// that r is left at the data. It returns io.EOF if r is empty, as it is after
// the last of several arrays. Errors of r's own are returned as they are.
//
// A header may take 64 KiB and have 64 dimensions. Nothing is ever unpickled.
func ReadHeader(r io.Reader) (Header, error) {
	text, err := readText(r)
	if err != nil {
		return Header{}, err
	}
	respelled, err := respell(text)
	if err != nil {
		return Header{}, err
	}
	reader, err := npyio.NewReader(bytes.NewReader(respelled))
	if err != nil {
		return Header{}, formatError("malformed .npy header: %w", err)
	}
	decoded := reader.Header.Descr
	h := Header{Shape: decoded.Shape, Fortran: decoded.Fortran}
	if h.DType, h.BigEndian, err = parseDescr(strings.Trim(decoded.Type, "'")); err != nil {
		return Header{}, err
	}
	if _, err := layout.Bytes(h.Shape, h.DType.Size()); err != nil {
		return Header{}, formatError("invalid .npy header: %s", err.Error())
	}
	return h, nil
}

// readText reads the header, and returns its Python literal.
func readText(r io.Reader) ([]byte, error) {
	var preamble [preambleBytes + 2]byte
	version, length := preamble[len(magic):], preamble[len(magic)+2:]
	n, err := io.ReadFull(r, preamble[:preambleBytes])
	if start := preamble[:min(n, len(magic))]; string(start) != magic[:len(start)] {
		return nil, formatError("not a .npy file: it starts with %q, not the magic string %q", start, magic)
	}
	if n == 0 && errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	if err != nil {
		return nil, truncation(err)
	}
	if version[0] < 1 || version[0] > 3 || version[1] != 0 {
		return nil, formatError("unknown .npy format version %d.%d", version[0], version[1])
	}
	if version[0] > 1 {
		if _, err := io.ReadFull(r, length[2:]); err != nil {
			return nil, truncation(err)
		}
	}
	size := binary.LittleEndian.Uint32(length)
	if size > maxHeaderBytes {
		return nil, formatError(".npy header length of %d bytes exceeds the limit of 64 KiB", size)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, truncation(err)
	}
	return text, nil
}

func truncation(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return formatError("truncated .npy header")
	}
	return err
}
