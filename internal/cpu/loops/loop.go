// Package loops holds the cpu device's inner loops in plain Go.
package loops

import "unsafe"

// Loop computes n > 0 elements of out from as many of its operands, all
// contiguous and aligned to their type. Unused operands are nil. out may be the
// very same memory as an operand of the same element size.
type Loop func(n int, out, a, b, c unsafe.Pointer)
