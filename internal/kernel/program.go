// Package kernel defines flat, device-neutral programs. A program computes one
// value at each point of an index space, and stores or reduces it. It holds
// structure alone: scalars, extents, strides and offsets come with each launch.
package kernel

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// The limits of one program, which every backend accepts.
const (
	MaxInstrs = 250
	MaxInputs = 16
	MaxConsts = 32
)

// Value names the result of an earlier instruction by its position.
type Value uint8

// Code says what an instruction does.
type Code uint8

// The instructions. A bool value is always 0 or 1, and reading one from memory
// takes any other byte as 1.
const (
	// Load reads input Slot at the position that its offset and strides give.
	Load Code = iota
	// Position yields that position itself, as int64. The input has no memory.
	Position
	// Gather reads input Slot at that position plus the int64 Args[0], which
	// the caller has kept in bounds.
	Gather
	// Const yields constant Slot.
	Const
	// Cast converts Args[0], of another type, as NumPy's astype does.
	Cast
	// Apply computes Op of Args, whose type Op.Runs.
	Apply
)

// Instr is one step of a program. Unused fields are zero.
type Instr struct {
	Code Code
	Type dtype.DType // of its result
	Op   op.Op
	Slot uint8 // each slot belongs to one instruction
	Args [3]Value
}

// Reduction combines many values into one.
type Reduction uint8

// The reductions.
//
// Sum and Prod take int64, uint64, float32, float64 and the complex types. A
// sum is as accurate as a pairwise one, and the same from run to run. A
// product of floats is finite wherever the running product is, taken in C order
// over the reduced axes: so it stays zero once that has underflowed.
//
// The others take bool, the integers, float32 and float64. A NaN wins. ArgMin
// and ArgMax yield the int64 position of the first winner, counted in C order
// over the reduced axes.
const (
	NoReduction Reduction = iota
	Sum
	Prod
	Min
	Max
	ArgMin
	ArgMax
)

// Ordered reports whether the result depends on the order of the reduced axes.
func (r Reduction) Ordered() bool { return r == Prod || r == ArgMin || r == ArgMax }

// Program is a list of instructions, of which the last gives the result.
type Program struct {
	Instrs    []Instr
	Reduction Reduction
}

// ValueType is the type of the last instruction.
func (p *Program) ValueType() dtype.DType { return p.Instrs[len(p.Instrs)-1].Type }

// OutputType is the type of the elements that the program stores.
func (p *Program) OutputType() dtype.DType {
	if p.Reduction == ArgMin || p.Reduction == ArgMax {
		return dtype.Int64
	}
	return p.ValueType()
}

// OperandType is the type that an Apply computes in, or that a Cast reads.
func (p *Program) OperandType(in Instr) dtype.DType {
	if in.Code == Apply {
		return p.Instrs[in.Args[in.Op.Row().Arity-1]].Type
	}
	return p.Instrs[in.Args[0]].Type
}

// AppendKey appends bytes that are equal for equal programs alone.
func (p *Program) AppendKey(key []byte) []byte {
	key = append(key, byte(p.Reduction))
	for _, in := range p.Instrs {
		key = append(key, byte(in.Code), byte(in.Type), byte(in.Op), in.Slot,
			byte(in.Args[0]), byte(in.Args[1]), byte(in.Args[2]))
	}
	return key
}
