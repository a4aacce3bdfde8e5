// Package npy reads and writes NumPy's .npy and .npz formats as streams.
//
// A .npy file is a [Header] followed by the elements as raw bytes. This package
// handles the header and leaves the bytes to the caller, so that they can go
// straight to where they are wanted. A .npz file is a zip archive of .npy
// files: see [Archive] and [ArchiveWriter].
package npy

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// DType is an element type. Package bridge names its values.
type DType = dtype.DType

// ErrFormat matches every error that is due to a damaged file, or to one that
// holds something other than numbers. It is the same as bridge.ErrFormat.
var ErrFormat = errs.ErrFormat

// Header describes the data that follows it. Its methods expect a valid DType
// and a shape that NumPy allows, such as ReadHeader returns.
type Header struct {
	DType DType
	Shape []int
	// Fortran says that the first axis varies fastest, not the last.
	Fortran   bool
	BigEndian bool
}

const (
	magic = "\x93NUMPY"
	// preambleBytes covers the magic, the version and format 1.0's length.
	preambleBytes = len(magic) + 2 + 2
	alignment     = 64
	// growthDigits is the room that NumPy leaves for the slowest extent, so that
	// a file can be appended to in place.
	growthDigits = 21
)

// Encode returns the header exactly as numpy.save writes it. Like NumPy, it
// says C order for a shape whose two orders are the same.
func (h Header) Encode() []byte {
	fortran := h.Fortran && !layout.Dense(h.Shape, nil).FContiguous()
	out := make([]byte, 0, 2*alignment)
	out = append(out, magic+"\x01\x00\x00\x00{'descr': '"...)
	out = appendDescr(out, h.DType, h.BigEndian)
	slowest := 0
	if fortran {
		out, slowest = append(out, "', 'fortran_order': True, 'shape': ("...), len(h.Shape)-1
	} else {
		out = append(out, "', 'fortran_order': False, 'shape': ("...)
	}
	spare := 0
	for axis, extent := range h.Shape {
		if axis > 0 {
			out = append(out, ", "...)
		}
		start := len(out)
		out = strconv.AppendInt(out, int64(extent), 10)
		if axis == slowest {
			spare = growthDigits - (len(out) - start)
		}
	}
	if len(h.Shape) == 1 {
		out = append(out, ',')
	}
	out = append(out, "), }"...)
	for range spare + alignment - (len(out)+spare+1)%alignment {
		out = append(out, ' ')
	}
	out = append(out, '\n')
	binary.LittleEndian.PutUint16(out[preambleBytes-2:], uint16(len(out)-preambleBytes))
	return out
}

// DataBytes is the size of the data. In a header that was read it is only a
// claim: compare it with what the source holds before allocating that much.
func (h Header) DataBytes() int { return layout.Size(h.Shape) * h.DType.Size() }

// ToNative makes the elements in data little-endian, in place. data may be any
// run of whole elements, so a large array can be converted piece by piece.
func (h Header) ToNative(data []byte) {
	if !h.BigEndian {
		return
	}
	order := binary.LittleEndian
	switch dtype.Part(h.DType).Size() {
	case 2:
		for ; len(data) >= 2; data = data[2:] {
			order.PutUint16(data, bits.ReverseBytes16(order.Uint16(data)))
		}
	case 4:
		for ; len(data) >= 4; data = data[4:] {
			order.PutUint32(data, bits.ReverseBytes32(order.Uint32(data)))
		}
	case 8:
		for ; len(data) >= 8; data = data[8:] {
			order.PutUint64(data, bits.ReverseBytes64(order.Uint64(data)))
		}
	}
}

func formatError(format string, args ...any) error { return errs.New(ErrFormat, format, args...) }
