package lazy

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// maxRepeatedOps bounds a cheap expression that a broadcast may recompute.
const maxRepeatedOps = 4

// input is an operand, placed in the index space of the kernel being built.
type input struct {
	storage *storage
	dtype   dtype.DType
	offset  int
	strides []int
	gathers bool
}

func (in *input) equal(other *input) bool {
	return in.storage == other.storage && in.dtype == other.dtype && in.offset == other.offset &&
		slices.Equal(in.strides, other.strides)
}

// known is an array operand that the program has already loaded or computed.
type known struct {
	input
	value kernel.Value
}

type inlining struct {
	x  *expr
	by uint64
}

// builder flattens an expression into a program. Its slices are reused, so a
// build allocates nothing.
type builder struct {
	shape   []int
	program kernel.Program
	inputs  []input
	consts  []dtype.Bits
	known   []known
	inlined []inlining
	ints    []int
	key     []byte
	space   space

	// A build stops at a pending storage that must not be inlined, or when the
	// program outgrows its limits.
	needs    *storage
	overflow bool
}

// build returns a storage to evaluate before trying again, or nil.
func (b *builder) build(root *expr, to dtype.DType, reduction kernel.Reduction) *storage {
	b.shape, b.needs, b.overflow = root.layout.Shape, nil, false
	b.program = kernel.Program{Instrs: b.program.Instrs[:0], Reduction: reduction}
	b.inputs, b.consts, b.known, b.inlined, b.ints = b.inputs[:0], b.consts[:0], b.known[:0], b.inlined[:0], b.ints[:0]
	b.convert(b.compute(root, nil), to)
	if b.needs == nil && b.overflow {
		return root.halfwayDown()
	}
	return b.needs
}

func (b *builder) stopped() bool { return b.needs != nil || b.overflow }

func (b *builder) zeros(n int) []int {
	start := len(b.ints)
	b.ints = slices.Grow(b.ints, n)[:start+n]
	clear(b.ints[start:])
	return b.ints[start : start+n : start+n]
}

func (b *builder) emit(in kernel.Instr) kernel.Value {
	if b.stopped() {
		return 0
	}
	if same := slices.Index(b.program.Instrs, in); same >= 0 {
		return kernel.Value(same)
	}
	b.program.Instrs = append(b.program.Instrs, in)
	b.overflow = len(b.program.Instrs) > kernel.MaxInstrs ||
		len(b.inputs) > kernel.MaxInputs || len(b.consts) > kernel.MaxConsts
	return kernel.Value(len(b.program.Instrs) - 1)
}

func (b *builder) convert(v kernel.Value, to dtype.DType) kernel.Value {
	if b.stopped() || b.program.Instrs[v].Type == to {
		return v
	}
	return b.emit(kernel.Instr{Code: kernel.Cast, Type: to, Args: [3]kernel.Value{v}})
}

func (b *builder) read(code kernel.Code, in input, index kernel.Value) kernel.Value {
	b.inputs = append(b.inputs, in)
	return b.emit(kernel.Instr{Code: code, Type: in.dtype, Slot: uint8(len(b.inputs) - 1), Args: [3]kernel.Value{index}})
}

// compute emits x. axes says which axis of the index space each of x's is, and
// is nil if they are the same.
func (b *builder) compute(x *expr, axes []int) kernel.Value {
	switch x.code {
	case kernel.Cast:
		return b.operand(x, 0, axes)
	case kernel.Position:
		positions := b.place(&x.args[0], axes)
		positions.dtype = dtype.Int64
		return b.read(kernel.Position, positions, 0)
	case kernel.Gather:
		index := b.operand(x, 1, axes)
		source := b.place(&x.args[0], axes)
		source.gathers = true
		if source.storage.pending != nil && !b.stopped() {
			b.needs = source.storage
		}
		return b.read(kernel.Gather, source, index)
	}
	in := kernel.Instr{Code: kernel.Apply, Op: x.op}
	computes := x.args[x.arity-1].as
	widen := computes == dtype.Float16 && !x.op.Row().NativeHalf
	for i := range x.operands() {
		in.Args[i] = b.operand(x, i, axes)
		if widen {
			in.Args[i], computes = b.convert(in.Args[i], dtype.Float32), dtype.Float32
		}
	}
	in.Type = x.op.Yields(computes)
	return b.convert(b.emit(in), x.dtype)
}

func (b *builder) place(arg *operand, axes []int) input {
	strides := b.zeros(len(b.shape))
	for axis, extent := range arg.layout.Shape {
		if extent > 1 {
			to := axis
			if axes != nil {
				to = axes[axis]
			}
			strides[to] = arg.layout.Strides[axis]
		}
	}
	return input{storage: arg.storage, dtype: arg.dtype, offset: arg.layout.Offset, strides: strides}
}

func (b *builder) operand(x *expr, i int, axes []int) kernel.Value {
	arg := &x.args[i]
	if b.stopped() {
		return 0
	}
	if arg.storage == nil {
		b.consts = append(b.consts, arg.bits)
		return b.emit(kernel.Instr{Code: kernel.Const, Type: arg.as, Slot: uint8(len(b.consts) - 1)})
	}
	in := b.place(arg, axes)
	for k := range b.known {
		if b.known[k].equal(&in) {
			return b.convert(b.known[k].value, arg.as)
		}
	}
	var value kernel.Value
	if below := arg.pending(); below == nil {
		value = b.read(kernel.Load, in, 0)
	} else if axes, ok := b.inlinable(below, &in, x); ok {
		b.inlined = append(b.inlined, inlining{below, x.id})
		value = b.compute(below, axes)
	} else {
		b.needs = arg.storage
	}
	b.known = append(b.known, known{in, value})
	return b.convert(value, arg.as)
}

// inlinable decides whether to compute x in place of loading it, and finds its
// axes. The view must show all of x, perhaps transposed or broadcast.
func (b *builder) inlinable(x *expr, view *input, user *expr) (axes []int, ok bool) {
	secondUse := x.inlinedBy != 0 && x.inlinedBy != user.id && x.code != kernel.Position
	if secondUse || view.offset != 0 || view.dtype != x.dtype {
		return nil, false
	}
	axes = b.zeros(x.layout.Rank())
	unmatched := 0
	for _, stride := range view.strides {
		if stride != 0 {
			unmatched++
		}
	}
	for axis, extent := range x.layout.Shape {
		if extent == 1 {
			continue
		}
		axes[axis] = slices.Index(view.strides, x.layout.Strides[axis])
		if axes[axis] < 0 || b.shape[axes[axis]] != extent {
			return nil, false
		}
		unmatched--
	}
	repeated := false
	for axis, stride := range view.strides {
		repeated = repeated || stride == 0 && b.shape[axis] > 1
	}
	return axes, unmatched == 0 && (!repeated || x.cheap && x.ops <= maxRepeatedOps)
}

// halfwayDown returns the middle of the heaviest path of pending values. A cut
// there leaves two fused halves, where one at the top would peel single steps.
func (x *expr) halfwayDown() *storage {
	middle := x.heaviestPending()
	for end, depth := middle, 0; end != nil; end, depth = end.pending.heaviestPending(), depth+1 {
		if depth > 0 && depth%2 == 0 {
			middle = middle.pending.heaviestPending()
		}
	}
	return middle
}
