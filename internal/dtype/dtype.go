// Package dtype defines the element types, their promotion, and scalars.
package dtype

import "strconv"

// DType is an element type. The zero value stands for none.
type DType uint8

// The element types. The numbers are shared with the Python package.
const (
	None DType = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	Float32
	Float64
	Complex64
	Complex128
	// Count bounds a table indexed by DType.
	Count
)

// All lists every element type.
var All = []DType{
	Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64,
	Float16, Float32, Float64, Complex64, Complex128,
}

// Kind is a set of families of element types.
type Kind uint8

// The families, in the order in which same-kind casts may go.
const (
	Boolean Kind = 1 << iota
	Unsigned
	Signed
	Float
	Complex

	Integer = Signed | Unsigned
	Inexact = Float | Complex
	Real    = Integer | Float
	Numeric = Integer | Inexact
	Any     = Boolean | Numeric
)

var traits = [256]struct {
	name string
	kind Kind
	size uint8
}{
	Bool:       {"bool", Boolean, 1},
	Int8:       {"int8", Signed, 1},
	Int16:      {"int16", Signed, 2},
	Int32:      {"int32", Signed, 4},
	Int64:      {"int64", Signed, 8},
	Uint8:      {"uint8", Unsigned, 1},
	Uint16:     {"uint16", Unsigned, 2},
	Uint32:     {"uint32", Unsigned, 4},
	Uint64:     {"uint64", Unsigned, 8},
	Float16:    {"float16", Float, 2},
	Float32:    {"float32", Float, 4},
	Float64:    {"float64", Float, 8},
	Complex64:  {"complex64", Complex, 8},
	Complex128: {"complex128", Complex, 16},
}

// String returns NumPy's name for the type.
func (t DType) String() string {
	if !t.Is(Any) {
		return "invalid"
	}
	return traits[t].name
}

// Size is the number of bytes in one element.
func (t DType) Size() int { return int(traits[t].size) }

// Kind is the type's family.
func (t DType) Kind() Kind { return traits[t].kind }

// Is reports whether the type belongs to one of the families.
func (t DType) Is(kinds Kind) bool { return traits[t].kind&kinds != 0 }

// Of returns the type of a family and a size in bytes, or None.
func Of(kind Kind, size int) DType {
	for _, t := range All {
		if t.Kind() == kind && t.Size() == size {
			return t
		}
	}
	return None
}

// Part is the type of a complex type's components, and t itself otherwise.
func Part(t DType) DType {
	if t.Is(Complex) {
		return Of(Float, t.Size()/2)
	}
	return t
}

// Code is NumPy's short name for a type, such as "f4".
func Code(t DType) string {
	letters := [...]string{Boolean: "b", Unsigned: "u", Signed: "i", Float: "f", Complex: "c"}
	return letters[t.Kind()] + strconv.Itoa(t.Size())
}

// NeedsFP64 reports whether the type takes double-precision hardware.
func NeedsFP64(t DType) bool { return t == Float64 || t == Complex128 }
