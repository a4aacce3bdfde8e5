package array //bridge:export

import "ndbridge/internal/op"

// AddAt adds a number, or an array that broadcasts, to the elements that
// [Array.Index] selects: once for each time that an element is selected. On cpu
// the values are added in order, and on other devices in pairs.
func (a *Array) AddAt(value any, index ...any) error { return a.ApplyAt(op.Add, value, index) }

// MultiplyAt is [Array.AddAt] for products.
func (a *Array) MultiplyAt(value any, index ...any) error {
	return a.ApplyAt(op.Multiply, value, index)
}

// MinimumAt is [Array.AddAt] that keeps the least value, or a NaN.
func (a *Array) MinimumAt(value any, index ...any) error { return a.ApplyAt(op.Minimum, value, index) }

// MaximumAt is [Array.AddAt] that keeps the greatest value, or a NaN.
func (a *Array) MaximumAt(value any, index ...any) error { return a.ApplyAt(op.Maximum, value, index) }
