// Package loops holds the cpu device's inner loops in plain Go.
package loops

//go:generate go run ndbridge/cmd/genloops

import (
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// Loop computes n > 0 elements of out from as many of its operands, all
// contiguous and aligned to their type. Unused operands are nil. out may be the
// very same memory as an operand of the same element size.
type Loop func(n int, out, a, b, c unsafe.Pointer)

// Apply returns the loop of an operation, or nil unless it Runs on type t.
func Apply(o op.Op, t dtype.DType) Loop { return operations[o][t] }

// Cast returns the loop that converts as NumPy's astype does. From bool to bool
// it turns every byte but 0 into 1; all other loops expect bools to be 0 or 1.
func Cast(from, to dtype.DType) Loop { return casts[from][to] }
