package main

import (
	"bytes"
	"errors"
	"io"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/npy"
)

func init() { offer(arrayFunctions) }

// arrayFunctions make, describe, copy and move arrays.
var arrayFunctions = map[string]any{
	"empty":      empty,
	"from_bytes": fromBytes,
	"arange":     (*bridge.Device).Arange,
	"eye":        (*bridge.Device).Eye,
	"linspace":   (*bridge.Device).Linspace,

	"strides":      (*bridge.Array).Strides,
	"order":        orderOf,
	"memory_kind":  func(a *bridge.Array) int { return int(a.MemoryKind()) },
	"set_writable": (*bridge.Array).SetWritable,
	"flags": func(a *bridge.Array) (c, f, writable, owner bool) {
		view := private.Unwrap(a)
		return a.IsContiguous(), view.FContiguous(), a.Writable(), !view.IsView()
	},
	"is_shared":    func(a *bridge.Array) bool { return private.Unwrap(a).Shared() },
	"same_storage": func(a, b *bridge.Array) bool { return private.Unwrap(a).SameStorage(private.Unwrap(b)) },

	"view":   func(a *bridge.Array) *bridge.Array { return a.Index(bridge.Ellipsis) },
	"astype": (*bridge.Array).AsType,
	"copy": func(a *bridge.Array, order string) *bridge.Array {
		return a.CopyAs(bridge.Spec{Device: a.Device(), DType: a.DType(), Order: orderOf(a, order), Memory: a.MemoryKind()})
	},
	"copy_as": func(a *bridge.Array, d *bridge.Device, t bridge.DType, order string, memory bridge.MemoryKind) *bridge.Array {
		return a.CopyAs(bridge.Spec{Device: d, DType: t, Order: orderOf(a, order), Memory: memory})
	},
	"assign": (*bridge.Array).Assign,

	// These take the bytes with the axes in the given order, or else C order.
	"upload": func(a *bridge.Array, order []int, at int, src readable) error {
		return inOrder(a, order, func(a *bridge.Array) error { return private.Upload(a, at, src) })
	},
	"download": func(a *bridge.Array, order []int, at int, dst writable) error {
		return inOrder(a, order, func(a *bridge.Array) error { return private.Download(a, at, dst) })
	},
	"read": func(a *bridge.Array, order []int, dst writable) error {
		return inOrder(a, order, func(a *bridge.Array) error { return private.Read(a, dst) })
	},
	"item": item,

	"encode_header": func(a *bridge.Array) (header []byte, order []int) {
		order = orderOf(a, "A")
		fortran := a.Rank() > 1 && order[0] != 0
		return npy.Header{DType: a.DType(), Shape: a.Shape(), Fortran: fortran}.Encode(), order
	},
	"decode_header": decodeHeader,
}

// empty is the first step of many of Python's functions, so its error names none.
func empty(d *bridge.Device, t bridge.DType, shape, order []int, memory bridge.MemoryKind) *bridge.Array {
	a := bridge.Spec{Device: d, DType: t, Shape: shape, Order: order, Memory: memory}.Empty()
	if err := a.Err(); err != nil {
		return private.Fail(errors.Unwrap(err))
	}
	return a
}

// orderOf lists the axes from slowest to fastest under one of NumPy's orders.
func orderOf(a *bridge.Array, order string) []int {
	l := private.Unwrap(a).Layout
	if order == "F" || order == "A" && l.FContiguous() && !l.CContiguous() {
		return layout.Reversed(l.Rank())
	}
	if axes := l.Order(); order == "K" && axes != nil {
		return axes
	}
	return layout.Axes(l.Rank())
}

// fromBytes is "empty" and "upload" in one crossing, which counts for small arrays.
func fromBytes(d *bridge.Device, t bridge.DType, shape, order []int, memory bridge.MemoryKind, src readable) (*bridge.Array, error) {
	a := empty(d, t, shape, order, memory)
	err := a.Err()
	if err == nil {
		err = inOrder(a, order, func(a *bridge.Array) error { return private.Upload(a, 0, src) })
	}
	if err != nil {
		a.Release()
		return nil, err
	}
	return a, nil
}

func inOrder(a *bridge.Array, order []int, use func(*bridge.Array) error) error {
	if len(order) > 1 {
		a = a.Transpose(order...)
		defer a.Release()
	}
	return use(a)
}

// item returns the one element's value; a uint64 beyond int64 comes out wrapped.
func item(a *bridge.Array) (any, error) {
	var bits dtype.Bits
	err := private.Read(a, bits.Bytes(a.DType()))
	switch v := bits.Value(a.DType()).(type) {
	case int64:
		return int(v), err
	case uint64:
		return int(v), err
	default:
		return v, err
	}
}

func decodeHeader(encoded readable) ([]any, error) {
	r := bytes.NewReader(encoded)
	h, err := npy.ReadHeader(r)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errs.New(errs.ErrFormat, "the .npy header is empty")
	case err != nil:
		return nil, err
	case r.Len() > 0:
		return nil, errs.New(errs.ErrFormat, "the .npy header is followed by %d stray bytes", r.Len())
	}
	return []any{h.DType, h.Shape, h.Fortran, h.BigEndian, h.DataBytes()}, nil
}
