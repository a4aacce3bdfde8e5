package array //bridge:export

import (
	"reflect"

	"ndbridge/internal/dtype"
)

// DType is an element type. Its String method gives NumPy's name, and Size the
// bytes in one element.
type DType = dtype.DType

// The element types. Float16 is computed in float32, and has no Go type: convert
// it with [Array.AsType] to read it.
const (
	Bool       = dtype.Bool
	Int8       = dtype.Int8
	Int16      = dtype.Int16
	Int32      = dtype.Int32
	Int64      = dtype.Int64
	Uint8      = dtype.Uint8
	Uint16     = dtype.Uint16
	Uint32     = dtype.Uint32
	Uint64     = dtype.Uint64
	Float16    = dtype.Float16
	Float32    = dtype.Float32
	Float64    = dtype.Float64
	Complex64  = dtype.Complex64
	Complex128 = dtype.Complex128
)

// Element is a Go type that an array can hold. int and uint have 64 bits.
type Element interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | ~complex64 | ~complex128
}

// DTypeOf returns the dtype of a Go type.
func DTypeOf[T Element]() DType {
	t := reflect.TypeFor[T]()
	return dtype.Of(familyOf(t.Kind()), int(t.Size()))
}

func familyOf(kind reflect.Kind) dtype.Kind {
	switch {
	case kind == reflect.Bool:
		return dtype.Boolean
	case reflect.Int <= kind && kind <= reflect.Int64:
		return dtype.Signed
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return dtype.Unsigned
	case kind == reflect.Float32 || kind == reflect.Float64:
		return dtype.Float
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return dtype.Complex
	}
	return 0
}
