// Package pickle reads and writes the Python pickle of one array, ndbridge's or
// NumPy's. It runs nothing: it records the calls that a pickle asks for, and
// matches them against the few forms that arrays take. It knows no devices.
//
// It has its own reader because gopickle allocates whatever a length claims,
// which is fatal in Go.
package pickle

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/npy"
)

// Array is what a pickle holds.
type Array struct {
	npy.Header
	// Order lists the axes from the slowest in Data to the fastest, or is nil.
	Order      []int
	MemoryKind string
	Data       []byte
}

func damaged(format string, args ...any) error {
	return errs.New(errs.ErrFormat, "damaged pickle: "+format, args...)
}

func notAnArray(format string, args ...any) error {
	return errs.New(errs.ErrFormat, "not the pickle of one array: "+format, args...)
}

// Read reads one pickle, and not a byte more. It returns io.EOF if r is empty.
func Read(r io.Reader) (Array, error) {
	value, err := parse(r)
	if err != nil {
		return Array{}, err
	}
	c, ok := value.(*call)
	if !ok {
		return Array{}, notAnArray("it holds a tuple, a number or a string")
	}
	m := matcher{Array: Array{MemoryKind: "device"}}
	if m.match(c); m.err != nil {
		return Array{}, m.err
	}
	if size, err := layout.Bytes(m.Shape, m.DType.Size()); err != nil || size != len(m.Data) {
		return Array{}, damaged("shape %s of %s does not fit %d bytes of data", layout.Format(m.Shape), m.DType, len(m.Data))
	}
	if m.Fortran {
		m.Order = layout.Reversed(len(m.Shape))
	}
	return m.Array, nil
}

// matcher fills in an Array, and keeps the first mismatch.
type matcher struct {
	Array
	err error
}

func (m *matcher) require(ok bool, otherwise error) {
	if !ok && m.err == nil {
		m.err = otherwise
	}
}

// as takes a value of one type.
func as[T any](m *matcher, value any, what string) T {
	v, ok := value.(T)
	m.require(ok, damaged("%s is of the wrong type", what))
	return v
}

// unpack returns n values whether or not the tuple has them.
func (m *matcher) unpack(value any, n int, what string) tuple {
	items := as[tuple](m, value, what)
	m.require(len(items) == n, damaged("%s has %d items, not %d", what, len(items), n))
	return slices.Concat(items, make(tuple, n))[:n]
}

func (m *matcher) match(c *call) {
	switch strings.Replace(string(c.function), "numpy.core.", "numpy._core.", 1) {
	case "ndbridge._pickle._rebuild_v1", "ndbridge._pickle._rebuild_scalar_v1":
		args := m.unpack(c.args, 4, "the call")
		m.plainClass(args[0], "ndbridge.Array")
		m.require(c.state == nil, notAnArray("the array has a state of its own"))
		encoded := bytes.NewReader(m.bytes(args[2]))
		header, err := npy.ReadHeader(encoded)
		m.require(err == nil, damaged("its header: %v", err))
		m.require(encoded.Len() == 0, damaged("stray bytes follow its header"))
		m.Header, m.MemoryKind, m.Data = header, stringOf(args[1]), m.bytes(args[3])
	case "numpy._core.multiarray._reconstruct":
		m.plainClass(m.unpack(c.args, 3, "the call")[0], "numpy.ndarray", "numpy.memmap", "numpy.matrix")
		state := m.unpack(c.state, 5, "the array's state")
		m.dtype(state[2])
		m.Shape, m.Fortran, m.Data = m.ints(state[1]), as[int](m, state[3], "the order") != 0, m.bytes(state[4])
	case "numpy._core.numeric._frombuffer":
		args := m.unpack(c.args, min(max(len(c.args), 4), 5), "the call")
		m.dtype(args[1])
		order := stringOf(args[3])
		m.Shape, m.Fortran, m.Data = m.ints(args[2]), order == "F", m.bytes(args[0])
		if order == "K" && len(args) == 5 {
			m.transpose(m.ints(args[4]))
		} else {
			m.require(order == "C" || order == "F", damaged("the order is %.10q", order))
		}
	case "numpy._core.multiarray.scalar":
		args := m.unpack(c.args, 2, "the call")
		m.dtype(args[0])
		m.Data = m.bytes(args[1])
	default:
		m.err = notAnArray("it asks to call %.100q", c.function)
	}
}

// plainClass refuses a subclass, whose meaning would be lost.
func (m *matcher) plainClass(class any, plain ...global) {
	name := as[global](m, class, "the class")
	m.require(slices.Contains(plain, name), notAnArray("its class is %.100q: pickle a plain array", name))
}

func (m *matcher) transpose(axes []int) {
	stored := m.Shape
	valid := slices.Equal(slices.Sorted(slices.Values(axes)), layout.Axes(len(stored)))
	if m.require(valid, damaged("the order of the axes is no permutation")); valid {
		m.Shape, m.Order = make([]int, len(axes)), make([]int, len(axes))
		for i, axis := range axes {
			m.Shape[i], m.Order[axis] = stored[axis], i
		}
	}
}

func (m *matcher) ints(value any) (ints []int) {
	for _, item := range as[tuple](m, value, "the shape") {
		ints = append(ints, as[int](m, item, "an extent"))
	}
	return ints
}

func (m *matcher) dtype(value any) {
	c, ok := value.(*call)
	if !ok || c.function != "numpy.dtype" || len(c.args) == 0 {
		m.require(false, damaged("it has no dtype"))
		return
	}
	code := stringOf(c.args[0])
	known := slices.IndexFunc(dtype.All, func(t dtype.DType) bool { return dtype.Code(t) == code })
	m.require(known >= 0, notAnArray("an array cannot hold the dtype %.40q", code))
	m.DType, m.BigEndian = dtype.All[max(known, 0)], stringOf(m.unpack(c.state, 8, "the dtype's state")[1]) == ">"
}

// bytes takes bytes as any protocol spells them: below 3, as text to encode.
func (m *matcher) bytes(value any) []byte {
	c, ok := value.(*call)
	switch {
	case !ok:
		return as[blob](m, value, "the data")
	case c.function == "__builtin__.bytes" && len(c.args) == 0, c.function == "builtins.bytes" && len(c.args) == 0:
		return nil
	}
	args := m.unpack(c.args, 2, "the call for the data")
	m.require(c.function == "_codecs.encode" && stringOf(args[1]) == "latin1", notAnArray("it asks to call %.100q", c.function))
	var latin1 []byte
	var union rune
	for _, r := range string(as[text](m, args[0], "the data")) {
		latin1, union = append(latin1, byte(r)), union|r
	}
	m.require(union <= 0xff, damaged("the data is not Latin-1"))
	return latin1
}

// stringOf returns the start of a name, which Python 2 wrote as bytes, or "".
func stringOf(value any) string {
	const longestName = 200
	name, _ := value.(blob)
	if t, ok := value.(text); ok {
		name = blob(t)
	}
	return string(name[:min(len(name), longestName)])
}

// Format returns what goes before and after the elements in an array's pickle.
type Format func(h npy.Header, memoryKind string) (before, after []byte)

// begin starts a call under protocol 5.
func begin(module, function string) []byte {
	return fmt.Appendf(nil, "\x80\x05c%s\n%s\n(", module, function)
}

// announce starts a bytearray, which Python can use without a copy.
func announce(out []byte, length int) []byte {
	return binary.LittleEndian.AppendUint64(append(out, 0x96), uint64(length))
}

// Native is the format that loads as an ndbridge.Array.
func Native(h npy.Header, memoryKind string) (before, after []byte) {
	header := h.Encode()
	before = fmt.Appendf(begin("ndbridge._pickle", "_rebuild_v1"), "cndbridge\nArray\nV%s\nB", memoryKind)
	before = append(binary.LittleEndian.AppendUint32(before, uint32(len(header))), header...)
	return announce(before, h.DataBytes()), []byte("tR.")
}

// NumPy is the format that loads as a numpy.ndarray, by the call that NumPy 2 writes.
func NumPy(h npy.Header, _ string) (before, after []byte) {
	after = fmt.Appendf(nil, "cnumpy\ndtype\n(V%s\n\x89\x88tR(K\x03V<\nNNNI-1\nI-1\nK\x00tb(", dtype.Code(h.DType))
	for _, extent := range h.Shape {
		after = fmt.Appendf(after, "I%d\n", extent)
	}
	order := 'C'
	if h.Fortran {
		order = 'F'
	}
	return announce(begin("numpy._core.numeric", "_frombuffer"), h.DataBytes()), fmt.Appendf(after, "tV%c\ntR.", order)
}
