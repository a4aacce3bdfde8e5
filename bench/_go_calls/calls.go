// Command calls holds the functions that bench/go_calls.py times.
package main

// extern double first_for_ctypes(double *x, long n);
import "C"

import (
	"unsafe"

	"ndbridge/bridge"
)

// First does next to nothing, so that the time is the call's.
func First(x []float64) float64 { return x[0] }

// Peek does the same for memory that may be read-only.
func Peek(x bridge.ReadOnly[float64]) float64 { return x[0] }

// Add takes no array.
func Add(a, b int) int { return a + b }

// Counter has a field and a method.
type Counter struct{ Count int }

// NewCounter makes an object.
func NewCounter(count int) *Counter { return &Counter{count} }

// Plus is Add as a method.
func (c *Counter) Plus(n int) int { return c.Count + n }

// Rank does as little for an array on any device.
func Rank(x *bridge.Array) int { return x.Rank() }

// Double runs one kernel on the array's device.
func Double(x *bridge.Array) *bridge.Array { return x.Multiply(2) }

//export first_for_ctypes
func first_for_ctypes(x *C.double, n C.long) C.double {
	return C.double(First(unsafe.Slice((*float64)(x), n)))
}

// AddressForCtypes locates First's hand-written glue.
func AddressForCtypes() uint64 { return uint64(uintptr(C.first_for_ctypes)) }
