package bridge

import (
	"unsafe"

	"ndbridge/internal/array"
)

// twin converts between a type of this package and the internal one that it was
// generated from, or slices, maps and iterators of those. Their layouts are equal.
func twin[To, From any](value From) To { return *(*To)(unsafe.Pointer(&value)) }

// operand converts what a parameter of type any may hold.
func operand(value any) any {
	switch v := value.(type) {
	case *Array:
		return (*array.Array)(v)
	case Slice:
		return array.Slice(v)
	case Marker:
		return array.Marker(v)
	}
	return value
}

func operands(values []any) []any {
	converted := make([]any, len(values))
	for i, value := range values {
		converted[i] = operand(value)
	}
	return converted
}
