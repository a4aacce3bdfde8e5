// Package kernel defines flat, device-neutral programs. A program computes one
// value at each point of an index space, and stores or reduces it. It holds
// structure alone: scalars, extents, strides and offsets come with each launch.
package kernel

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// The limits of one program, which every backend accepts.
const (
	MaxInstrs  = 250
	MaxInputs  = 16
	MaxConsts  = 32
	MaxReduces = 4
	// MaxRow bounds the length of a row program's rows.
	MaxRow = 8192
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
	// Store writes Args[0] to operand Slot, and yields nothing. Its program has no
	// reduction of either kind.
	Store
	// Reduce combines Args[0] over the launch's reduced axes by a Reduction that
	// Joins, and writes each total to operand Slot, which repeats along those axes.
	//
	// If no such total is used, the program has a Reduction that Joins too, and all
	// are of one real type. Otherwise it is a row program: the launch reduces one
	// axis, of 2 to MaxRow elements, and all its totals are float32 or float64.
	Reduce
)

// Instr is one step of a program. Unused fields are zero.
type Instr struct {
	Code      Code
	Type      dtype.DType // of its result
	Op        op.Op
	Slot      uint8 // each slot belongs to one instruction
	Args      [3]Value
	Reduction Reduction
}

// Operands lists the Args that are in use.
func (in *Instr) Operands() []Value {
	switch in.Code {
	case Apply:
		return in.Args[:in.Op.Row().Arity]
	case Load, Position, Const:
		return nil
	}
	return in.Args[:1]
}

// Writes reports whether the instruction's operand is an output.
func (c Code) Writes() bool { return c == Store || c == Reduce }

// Reduction combines many values into one.
type Reduction uint8

// The reductions.
//
// Sum and Prod take int64, uint64, float32, float64 and the complex types. A
// sum is as accurate as a pairwise one, and the same from run to run. A
// product of floats is finite wherever the running product is, taken in C order
// over the reduced axes: so it stays zero once that has underflowed.
//
// Mean takes float32 and float64, and divides their Sum by their count.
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
	Mean
)

// Ordered reports whether the result depends on the order of the reduced axes.
func (r Reduction) Ordered() bool { return r == Prod || r == ArgMin || r == ArgMax }

// Joins reports whether the reduction can share a kernel with others.
func (r Reduction) Joins() bool { return r == Sum || r == Mean || r == Min || r == Max }

// Op is the operation that combines two values.
func (r Reduction) Op() op.Op {
	return [...]op.Op{
		Sum: op.Add, Mean: op.Add, Prod: op.Multiply,
		Min: op.Minimum, ArgMin: op.Minimum, Max: op.Maximum, ArgMax: op.Maximum,
	}[r]
}

// Program is a list of instructions, of which one gives the result.
type Program struct {
	Instrs    []Instr
	Reduction Reduction
	// Trailing counts the instructions after the result's, which serve other outputs.
	Trailing uint8
}

// Clone returns a copy that shares nothing.
func (p *Program) Clone() *Program { return &Program{slices.Clone(p.Instrs), p.Reduction, p.Trailing} }

// Result names the value that is stored in the launch's Out, or reduced into it.
func (p *Program) Result() Value { return Value(len(p.Instrs)-1) - Value(p.Trailing) }

// ByRows reports whether it is a row program.
func (p *Program) ByRows() bool {
	isTotal := func(v Value) bool { return p.Instrs[v].Code == Reduce }
	return isTotal(p.Result()) ||
		slices.ContainsFunc(p.Instrs, func(in Instr) bool { return slices.ContainsFunc(in.Operands(), isTotal) })
}

// PerRow marks the values that are made of totals and constants alone.
func (p *Program) PerRow() []bool {
	marks := make([]bool, len(p.Instrs))
	for i, in := range p.Instrs {
		marks[i] = in.Code == Const || in.Code == Reduce ||
			(in.Code == Cast || in.Code == Apply) && !slices.ContainsFunc(in.Operands(), func(v Value) bool { return !marks[v] })
	}
	return marks
}

// ValueType is the type of the result.
func (p *Program) ValueType() dtype.DType { return p.Instrs[p.Result()].Type }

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
	key = append(key, byte(p.Reduction), p.Trailing)
	for _, in := range p.Instrs {
		key = append(key, byte(in.Code), byte(in.Type), byte(in.Op)|byte(in.Reduction), in.Slot,
			byte(in.Args[0]), byte(in.Args[1]), byte(in.Args[2]))
	}
	return key
}
