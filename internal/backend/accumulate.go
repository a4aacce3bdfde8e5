package backend

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// Accumulate is a Scatter that combines each value with the element that it names,
// in the order of the values. It skips a position outside Out, and Ctrl-C does not stop it.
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

// ScatterAdd adds each of Count values to the element of Out's memory that its int64
// position names. It skips a position outside the Length elements of Out. The order
// is free, but the result is the same from run to run. Ctrl-C may stop it only before
// any change.
type ScatterAdd struct {
	Scratch
	Type              dtype.DType
	Out               Dense
	Positions, Values Dense
	Length, Count     int
	Broadcast         bool
}

// ScatterAdder adds some values by position faster than a sort does.
type ScatterAdder interface {
	// ScatterAdd may decline, and has then changed nothing. It may wait for the device.
	ScatterAdd(ScatterAdd) (done bool, err error)
}

// Run declines without a ScatterAdder.
func (r ScatterAdd) Run(b Backend) (done bool, err error) {
	if adder, has := As[ScatterAdder](b); has {
		return adder.ScatterAdd(r)
	}
	return false, nil
}
