package main

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/pyext/wire"
)

// errorKinds names the sentinels for _runtime/errors.py, which maps them to exceptions.
var errorKinds = []struct {
	sentinel error
	name     string
}{
	{errs.ErrPanic, "panic"},
	{errs.ErrForked, "forked"},
	{errs.ErrOutOfMemory, "memory"},
	{errs.ErrFormat, "value"},
	{errs.ErrShape, "value"},
	{errs.ErrValue, "value"},
	{errs.ErrSingular, "singular"},
	{errs.ErrReadOnly, "value"},
	{errs.ErrDevice, "value"},
	{errs.ErrUnsupported, "unsupported"},
	{errs.ErrAxis, "axis"},
	{errs.ErrIndex, "index"},
	{errs.ErrDType, "type"},
	{errs.ErrOverflow, "overflow"},
	{errs.ErrSharing, "sharing"},
	{errs.ErrBuild, "build"},
}

func appendError(stream []int64, err error) []int64 {
	if errors.Is(err, errs.ErrInterrupted) {
		return append(stream, wire.Interrupted)
	}
	kind := "runtime"
	for _, known := range errorKinds {
		if errors.Is(err, known.sentinel) {
			kind = known.name
			break
		}
	}
	return appendBytes(appendBytes(append(stream, wire.Error), wire.Text, kind), wire.Text, err.Error())
}

func appendBytes[T string | []byte](stream []int64, tag int64, data T) []int64 {
	stream = append(stream, tag, int64(len(data)))
	start := len(stream)
	stream = append(stream, make([]int64, (len(data)+7)/8)...)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(stream[start:]))), len(data)), data)
	return stream
}

func appendInts(stream []int64, ints ...int) []int64 {
	for _, n := range ints {
		stream = append(stream, int64(n))
	}
	return stream
}

func wordOf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func appendElement(stream []int64, t dtype.DType, bits dtype.Bits) []int64 {
	return append(stream, wire.Element, int64(t), int64(bits[0]), int64(bits[1]))
}

func appendArray(stream []int64, a *array.Array) []int64 {
	return appendHeldArray(stream, handles.add(a), a)
}

func appendHeldArray(stream []int64, handle int, a *array.Array) []int64 {
	view := a.Lazy()
	stream = append(stream, wire.Array, int64(handle), int64(tokenOf(a.Device().Identity())),
		int64(view.Type), int64(len(view.Shape)))
	return appendInts(stream, view.Shape...)
}

// appendValue encodes a result, and hands its arrays over to Python. A function
// that returns several arrays has checked them already.
func appendValue(stream []int64, value any) ([]int64, error) {
	switch v := value.(type) {
	case nil:
		return append(stream, wire.None), nil
	case *array.Array:
		if err := v.Err(); err != nil {
			return nil, err
		}
		return appendArray(stream, v), nil
	case loan:
		if v == nil {
			return appendValue(stream, nil)
		}
		return appendInts(stream, wire.Loan, handles.add(v)), nil
	case bool:
		return appendInts(stream, wire.Bool, wordOf(v)), nil
	case int:
		return appendInts(stream, wire.Int, v), nil
	case float64:
		return append(stream, wire.Float, int64(math.Float64bits(v))), nil
	case complex128:
		return append(stream, wire.Complex, int64(math.Float64bits(real(v))), int64(math.Float64bits(imag(v)))), nil
	case dtype.DType:
		return appendInts(stream, wire.DType, int(v)), nil
	case string:
		return appendBytes(stream, wire.Text, v), nil
	case []byte:
		return appendBytes(stream, wire.Bytes, v), nil
	}
	items := reflect.ValueOf(value)
	if items.Kind() != reflect.Slice {
		return nil, fmt.Errorf("cannot pass a %T to Python", value)
	}
	stream = appendInts(stream, wire.Tuple, items.Len())
	var err error
	for i := 0; i < items.Len() && err == nil; i++ {
		stream, err = appendValue(stream, items.Index(i).Interface())
	}
	return stream, err
}
