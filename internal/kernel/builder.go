package kernel

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// Builder lowers operations to a program. It adds the conversions that they
// need, and computes a common subexpression once. Its slices are reused, so
// building allocates nothing.
type Builder struct {
	Program
	Consts []dtype.Bits // by slot
	inputs int
}

// Reset starts a new program.
func (b *Builder) Reset(reduction Reduction) {
	b.Instrs, b.Reduction, b.Trailing, b.Consts, b.inputs = b.Instrs[:0], reduction, 0, b.Consts[:0], 0
}

// Mark is how far a program has got.
type Mark struct{ instrs, consts, inputs int }

// Mark returns the point that Rewind goes back to.
func (b *Builder) Mark() Mark { return Mark{len(b.Instrs), len(b.Consts), b.inputs} }

// Rewind drops what was added after a mark.
func (b *Builder) Rewind(m Mark) {
	b.Instrs, b.Consts, b.inputs = b.Instrs[:m.instrs], b.Consts[:m.consts], m.inputs
}

// Overflowed reports whether the program has outgrown the limits. From then on,
// the builder's results mean nothing.
func (b *Builder) Overflowed() bool {
	return len(b.Instrs) > MaxInstrs || b.inputs > MaxInputs || len(b.Consts) > MaxConsts
}

func (b *Builder) add(in Instr) Value {
	if len(b.Instrs) <= MaxInstrs {
		b.Instrs = append(b.Instrs, in)
	}
	return Value(len(b.Instrs) - 1)
}

func (b *Builder) addOnce(in Instr) Value {
	if same := slices.Index(b.Instrs, in); same >= 0 {
		return Value(same)
	}
	return b.add(in)
}

// Input gives the next input slot to a Load, a Position, or a Gather at index.
func (b *Builder) Input(code Code, t dtype.DType, index Value) Value {
	b.inputs++
	return b.add(Instr{Code: code, Type: t, Slot: uint8(b.inputs - 1), Args: [3]Value{index}})
}

// Output gives the next input slot to a Store of v, or to a Reduce.
func (b *Builder) Output(how Reduction, v Value) Value {
	code := Reduce
	if how == NoReduction {
		code = Store
	}
	b.inputs++
	return b.add(Instr{Code: code, Type: b.Instrs[v].Type, Slot: uint8(b.inputs - 1), Args: [3]Value{v}, Reduction: how})
}

// Const gives the next constant slot to a value.
func (b *Builder) Const(bits dtype.Bits, t dtype.DType) Value {
	b.Consts = append(b.Consts, bits)
	return b.add(Instr{Code: Const, Type: t, Slot: uint8(len(b.Consts) - 1)})
}

// Convert casts a value, unless it has the type already.
func (b *Builder) Convert(v Value, to dtype.DType) Value {
	if b.Instrs[v].Type == to {
		return v
	}
	return b.addOnce(Instr{Code: Cast, Type: to, Args: [3]Value{v}})
}

// Apply computes an operation in the type of its last operand. Most operations
// on float16 run in float32, and round their result.
func (b *Builder) Apply(o op.Op, args [3]Value) Value {
	row := o.Row()
	given := b.Instrs[args[row.Arity-1]].Type
	computes := given
	if given == dtype.Float16 && !row.NativeHalf {
		computes = dtype.Float32
		for i := range row.Arity {
			args[i] = b.Convert(args[i], computes)
		}
	}
	return b.Convert(b.addOnce(Instr{Code: Apply, Type: o.Yields(computes), Op: o, Args: args}), o.Yields(given))
}
