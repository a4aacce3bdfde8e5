package main

import (
	"bytes"
	"errors"
	"io"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/npy"
)

func init() { register(arrayFunctions) }

// arrayFunctions make, describe, copy and move arrays.
var arrayFunctions = map[string]any{
	"empty":      empty,
	"from_bytes": fromBytes,
	"arange":     (*array.Device).Arange,
	"eye":        (*array.Device).Eye,
	"linspace":   (*array.Device).EvenlySpaced,

	"strides":      (*array.Array).Strides,
	"order":        orderOf,
	"memory_order": memoryOrder,
	"stride_order": layout.StrideOrder,
	"is_broadcast": func(a *array.Array) bool { return a.Lazy().Repeats() },
	"memory_kind":  func(a *array.Array) int { return int(a.MemoryKind()) },
	"set_writable": (*array.Array).SetWritable,
	"flags": func(a *array.Array) (c, f, writable, owner bool) {
		view := a.Lazy()
		return a.IsContiguous(), view.FContiguous(), a.Writable(), !view.IsView()
	},
	"is_shared":    func(a *array.Array) bool { return a.Lazy().Shared() },
	"same_storage": func(a, b *array.Array) bool { return a.Lazy().SameStorage(b.Lazy()) },

	"view":   func(a *array.Array) *array.Array { return a.Index(array.Ellipsis) },
	"astype": (*array.Array).AsType,
	"copy": func(a *array.Array, order string) *array.Array {
		return a.CopyAs(array.Spec{Device: a.Device(), DType: a.DType(), Order: orderOf(a, order), Memory: a.MemoryKind()})
	},
	"copy_as": func(a *array.Array, d *array.Device, t array.DType, order string, memory array.MemoryKind) *array.Array {
		return a.CopyAs(array.Spec{Device: d, DType: t, Order: orderOf(a, order), Memory: memory})
	},
	"assign": (*array.Array).Assign,

	// These take the bytes with the axes in the given order, or else C order.
	"upload": func(a *array.Array, order []int, at int, src readable) error {
		return inOrder(a, order, func(a *array.Array) error { return a.Upload(at, src) })
	},
	"download": func(a *array.Array, order []int, at int, dst writable) error {
		return inOrder(a, order, func(a *array.Array) error { return a.Download(at, dst) })
	},
	"read": func(a *array.Array, order []int, dst writable) error {
		return inOrder(a, order, func(a *array.Array) error { return a.ReadInto(dst) })
	},
	"item": item,

	"encode_header": func(a *array.Array) (header []byte, order []int) {
		order = orderOf(a, "A")
		fortran := a.Rank() > 1 && order[0] != 0
		return npy.Header{DType: a.DType(), Shape: a.Shape(), Fortran: fortran}.Encode(), order
	},
	"decode_header": decodeHeader,
}

func empty(d *array.Device, t array.DType, shape, order []int, memory array.MemoryKind) *array.Array {
	return unnamed(array.Spec{Device: d, DType: t, Shape: shape, Order: order, Memory: memory}.Empty())
}

// unnamed takes the name off the error of a first step, which many of Python's functions share.
func unnamed(a *array.Array) *array.Array { return a.OrFail(array.Cause(a.Err())) }

// orderOf lists a copy's axes from slowest to fastest under one of NumPy's orders.
func orderOf(a *array.Array, order string) []int {
	l := a.Lazy().Layout
	if order == "F" || order == "A" && l.FContiguous() && !l.CContiguous() {
		return layout.Reversed(l.Rank())
	}
	if order == "K" && !l.CContiguous() {
		return l.CopyOrder()
	}
	return layout.Axes(l.Rank())
}

// memoryOrder is orderOf for reading the array as it lies.
func memoryOrder(a *array.Array, order string) []int {
	if order != "K" {
		return orderOf(a, order)
	}
	if axes := a.Lazy().Order(); axes != nil {
		return axes
	}
	return layout.Axes(a.Rank())
}

// fromBytes is "empty" and "upload" in one crossing, which counts for small arrays.
func fromBytes(d *array.Device, t array.DType, shape, order []int, memory array.MemoryKind, src readable) *array.Array {
	return unnamed(array.Spec{Device: d, DType: t, Shape: shape, Order: order, Memory: memory}.FromBytes(src))
}

func inOrder(a *array.Array, order []int, use func(*array.Array) error) error {
	if len(order) > 1 {
		a = a.Transpose(order...)
		defer a.Release()
	}
	return use(a)
}

// item returns the one element's value; a uint64 beyond int64 comes out wrapped.
func item(a *array.Array) (any, error) {
	var bits dtype.Bits
	err := a.ReadInto(bits.Bytes(a.DType()))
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
