package backend

import (
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// MaxStep is the most elements of a Step.
const MaxStep = 512

// Stepper is a backend in the host's memory that has finished each piece of work
// when its call returns. It runs one small operation sooner than a program.
type Stepper interface {
	Step(*Step)
}

// Step is an operation on a few elements. Out may overlap the operands in any way.
type Step struct {
	// Copies says that the result is Args[0]. Otherwise it is Op of the Args, whose
	// type Op.Runs. Either way it is then converted to Out's type.
	Copies bool
	Op     op.Op
	Count  int
	Out    Run
	Args   [3]Run
}

// Run is evenly spaced elements in the host's memory.
type Run struct {
	Host   unsafe.Pointer
	Stride int
	// Type is that of the elements, and As what an operand is converted to.
	Type, As dtype.DType
}
