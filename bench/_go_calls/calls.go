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

// Gelu is a chain that reads its array five times.
func Gelu(x *bridge.Array) *bridge.Array {
	inner := x.Add(x.Multiply(0.044715).Multiply(x).Multiply(x))
	return x.Multiply(0.5).Multiply(inner.Multiply(0.7978846).Tanh().Add(1))
}

// ShiftedGelu reads its array once.
func ShiftedGelu(x *bridge.Array) *bridge.Array { return Gelu(x.Multiply(2).Subtract(1)) }

// Bell reads two arrays.
func Bell(a, b *bridge.Array) *bridge.Array {
	return a.Multiply(a).Add(b.Multiply(b)).Negative().Divide(2).Exp().Add(1)
}

// Scoped calls one of those chains, and releases its temporaries.
func Scoped(chain string, a, b *bridge.Array) *bridge.Array {
	var s bridge.Scope
	defer s.Release()
	switch a = s.Use(a); chain {
	case "Gelu":
		return s.Keep(Gelu(a))
	case "ShiftedGelu":
		return s.Keep(ShiftedGelu(a))
	}
	return s.Keep(Bell(a, s.Use(b)))
}

//export first_for_ctypes
func first_for_ctypes(x *C.double, n C.long) C.double {
	return C.double(First(unsafe.Slice((*float64)(x), n)))
}

// AddressForCtypes locates First's hand-written glue.
func AddressForCtypes() uint64 { return uint64(uintptr(C.first_for_ctypes)) }
