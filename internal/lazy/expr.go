package lazy

import (
	"slices"
	"sync/atomic"

	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// maxOps bounds one pending expression. Past it, operands are evaluated.
const maxOps = 48

var fusionOff atomic.Bool

// SetFusion turns fusion on or off. Without it, every operation runs at once.
func SetFusion(on bool) { fusionOff.Store(!on) }

// Arg is one operand of an Expr: an array that broadcasts to its shape, or else
// a constant.
type Arg struct {
	Array *Array
	Bits  dtype.Bits
	As    dtype.DType // the constant's type, or what the array is converted to
}

// Expr is one elementwise step. By its Code, it is:
//
//   - kernel.Apply: Op of the Args;
//   - kernel.Cast: Args[0] itself, converted to its As;
//   - kernel.Position: the int64 positions in Positions;
//   - kernel.Gather: the elements that lie Args[1] past those of Args[0].
type Expr struct {
	Code      kernel.Code
	Op        op.Op
	Args      [3]Arg
	Positions *layout.Layout
}

// Identity is the expression for an array's own values, converted to t.
func Identity(a *Array, t dtype.DType) Expr {
	return Expr{Code: kernel.Cast, Args: [3]Arg{{Array: a, As: t}}}
}

// Type is the type of the result.
func (x *Expr) Type() dtype.DType {
	switch x.Code {
	case kernel.Apply:
		return x.Op.Yields(x.Args[x.Op.Row().Arity-1].As)
	case kernel.Position:
		return dtype.Int64
	}
	return x.Args[0].As
}

// operand is an Arg that no longer depends on its handle.
type operand struct {
	storage   *storage // nil for a constant, and for positions
	layout    layout.Layout
	bits      dtype.Bits
	dtype, as dtype.DType

	// A pending storage's operands are linked into their storages' readers.
	reader         *storage
	previous, next *operand
}

func (o *operand) pending() *expr {
	if o.storage == nil {
		return nil
	}
	return o.storage.pending
}

type expr struct {
	id     uint64
	code   kernel.Code
	op     op.Op
	dtype  dtype.DType
	arity  uint8
	cheap  bool          // it and all that is pending beneath it
	layout layout.Layout // of its result; the operands' have its shape
	args   [3]operand

	// ops is an upper bound: a value that is used twice beneath it counts twice.
	ops int
	// largestInput is the bytes of the largest storage that it keeps alive.
	largestInput int
	// inlinedBy is the id of the expression through which a kernel has already
	// computed this one.
	inlinedBy uint64
}

func (x *expr) operands() []operand { return x.args[:x.arity] }

func (e *Engine) describe(x *expr, given *Expr, result layout.Layout) error {
	e.exprs++
	x.id, x.code, x.op, x.dtype, x.layout = e.exprs, given.Code, given.Op, given.Type(), result
	if given.Code == kernel.Position {
		x.arity, x.args[0] = 1, operand{layout: *given.Positions}
	}
	for i := range given.Args {
		arg := &given.Args[i]
		if arg.As == dtype.None {
			break
		}
		x.arity = uint8(i + 1)
		x.args[i] = operand{bits: arg.Bits, dtype: arg.As, as: arg.As}
		if arg.Array == nil {
			continue
		}
		if err := arg.Array.check(); err != nil {
			return err
		}
		broadcast, err := arg.Array.Broadcast(result.Shape)
		if err != nil {
			return err
		}
		x.args[i].storage, x.args[i].dtype, x.args[i].layout = arg.Array.storage, arg.Array.Type, broadcast
	}
	return nil
}

func (x *expr) weigh() {
	x.ops, x.largestInput = 1, 0
	x.cheap = x.code != kernel.Gather && (x.code != kernel.Apply || x.op.Row().Cheap)
	for i := range x.operands() {
		if below := x.args[i].pending(); below != nil {
			x.ops += below.ops
			x.largestInput = max(x.largestInput, below.largestInput)
			x.cheap = x.cheap && below.cheap
		} else if s := x.args[i].storage; s != nil {
			x.largestInput = max(x.largestInput, s.bytes)
		}
	}
}

// heaviestPending returns the pending operand with the most operations, or nil.
func (x *expr) heaviestPending() (heaviest *storage) {
	for i := range x.operands() {
		if below := x.args[i].pending(); below != nil && (heaviest == nil || below.ops > heaviest.pending.ops) {
			heaviest = x.args[i].storage
		}
	}
	return heaviest
}

func (x *expr) readsShared() bool {
	for i := range x.operands() {
		if s := x.args[i].storage; s != nil && s.shared() {
			return true
		}
	}
	return false
}

// Defer makes an array of x with a dense layout, and leaves it pending where
// that is safe and within the budget.
func (e *Engine) Defer(out *Array, x *Expr, dense layout.Layout, kind device.Kind) error {
	return e.derive(out, x, dense, kind, fusionOff.Load())
}

// Compute is like Defer, but starts the work now.
func (e *Engine) Compute(out *Array, x *Expr, dense layout.Layout, kind device.Kind) error {
	return e.derive(out, x, dense, kind, true)
}

func (e *Engine) derive(out *Array, given *Expr, dense layout.Layout, kind device.Kind, now bool) error {
	t := given.Type()
	s := e.newStorage(dense.Size()*t.Size(), kind)
	if err := e.info.CheckSize(s.bytes); err != nil {
		return err
	}
	err := e.do(func() error {
		x := new(expr)
		if err := e.describe(x, given, dense); err != nil || s.bytes == 0 {
			return err
		}
		for x.weigh(); x.ops > maxOps; x.weigh() {
			if err := e.store(x.heaviestPending()); err != nil {
				return err
			}
		}
		if now || x.readsShared() || overBudget(x.largestInput, s.bytes) {
			return e.run(x, target{storage: s, layout: dense, dtype: t, fresh: true})
		}
		if s.setExpr(x); e.budget.due() {
			return e.sweep()
		}
		return nil
	})
	return s.becomes(out, t, dense, err)
}

// becomes hands a new storage to its first array, or frees it after an error.
func (s *storage) becomes(out *Array, t dtype.DType, dense layout.Layout, err error) error {
	if err != nil {
		s.dropHandle()
		return err
	}
	out.Type, out.Layout, out.storage = t, dense, s
	return nil
}

// Reduce starts reducing x, of a shape that is not empty, over some axes. The
// result is C-ordered, with any shape that has one element for each kept index.
func (e *Engine) Reduce(out *Array, x *Expr, shape []int, how Reduction, result []int) error {
	t := x.Type()
	if how.Kind == kernel.ArgMin || how.Kind == kernel.ArgMax {
		t = dtype.Int64
	}
	kept := slices.Clone(shape)
	for _, axis := range how.Axes {
		kept[axis] = 1
	}
	spread := layout.Dense(kept, nil)
	s := e.newStorage(spread.Size()*t.Size(), device.Plain)
	if err := e.info.CheckSize(s.bytes); err != nil {
		return err
	}
	spread.Shape = shape
	err := e.do(func() error {
		var root expr
		if err := e.describe(&root, x, spread); err != nil {
			return err
		}
		return e.run(&root, target{storage: s, layout: spread, dtype: root.dtype, fresh: true, reduction: how})
	})
	return s.becomes(out, t, layout.Dense(result, nil), err)
}

// Assign writes x, converted and broadcast, into the elements of dst.
func (e *Engine) Assign(dst *Array, x *Expr) error {
	return e.do(func() error {
		if err := dst.check(); err != nil {
			return err
		}
		var root expr
		if err := e.describe(&root, x, dst.Layout); err != nil || dst.Size() == 0 || root.is(dst) {
			return err
		}
		if err := e.barrier(dst.storage); err != nil {
			return err
		}
		return e.run(&root, target{storage: dst.storage, layout: dst.Layout, dtype: dst.Type})
	})
}

// is spots the second half of Python's a[i] += b, which assigns a[i] to itself.
func (x *expr) is(a *Array) bool {
	from := &x.args[0]
	return x.code == kernel.Cast && from.storage == a.storage && from.dtype == a.Type && from.as == a.Type &&
		from.layout.Same(a.Layout)
}
