package backend

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// Accumulate is a Scatter that combines each value with the element that it names,
// in the order of the values. Ctrl-C does not stop it.
type Accumulate struct {
	Op                op.Op // Add, Multiply, Minimum or Maximum
	Type              dtype.DType
	Out               Memory
	Positions, Values Dense
	Count             int
	Broadcast         bool
}

// Accumulator combines values by position faster than a sort does.
type Accumulator interface {
	// Accumulates reports whether Accumulate takes an operation and a type.
	Accumulates(o op.Op, t dtype.DType) bool
	Accumulate(Accumulate) error
}

// Run needs an Accumulator.
func (r Accumulate) Run(b Backend) error { return require(b, Accumulator.Accumulate, r) }
