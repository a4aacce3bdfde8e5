package backend

import (
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// The most elements of a Step, and the most axes of one that has a Shape.
const (
	MaxStep     = 512
	MaxStepRank = 4
)

// Stepper is a backend in the host's memory that has finished each piece of work
// when its call returns. It runs one small operation sooner than a program.
type Stepper interface {
	Step(*Step)
}

// Taker is a Stepper that also selects at most MaxStep of a vector's elements. A
// negative index counts from the extent. Take reports whether all are in range.
type Taker interface {
	Take(out unsafe.Pointer, source, indices Run, extent, count int) bool
}

// Step is an operation on a few elements. Out may overlap the operands in any way.
type Step struct {
	// Copies says that the result is Args[0]. Otherwise it is Op of the Args, whose
	// type Op.Runs. Either way it is then converted to Out's type.
	Copies bool
	Op     op.Op
	Count  int
	// Shape is that of the Count elements. Only a Run that has Strides needs it.
	Shape []int
	Out   Run
	Args  [3]Run
}

// Run is elements in the host's memory, evenly spaced unless it has Strides.
type Run struct {
	Host    unsafe.Pointer
	Stride  int
	Strides []int
	// Type is that of the elements, and As what an operand is converted to.
	Type, As dtype.DType
}
