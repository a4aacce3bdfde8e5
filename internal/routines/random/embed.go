package random

import "ndbridge/internal/array"

// UpTo draws uint64 numbers evenly from [0, last], where last is a uint64 or an
// array of them. Python makes integers of any type and bounds from these.
func UpTo(g *Generator, last any, shape []int) *array.Array {
	return g.draw("integers", shape, []any{last}, func(d *draw) *array.Array { return d.upTo(last) })
}
