package lazy

import (
	"slices"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
	"ndbridge/internal/schedule"
)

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

// Expr is one elementwise step over handles, with the Code of a schedule.Expr.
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

// storageOf returns the storage that a node is part of, or nil for none.
func storageOf(n *schedule.Node) *storage {
	if n == nil {
		return nil
	}
	return n.Owner.(*storage)
}

// describe copies an expression, so that it no longer depends on its handles.
func (e *Engine) describe(x *schedule.Expr, given *Expr, result layout.Layout) error {
	e.exprs++
	x.ID, x.Code, x.Op, x.Type, x.Layout = e.exprs, given.Code, given.Op, given.Type(), result
	if p := given.Positions; given.Code == kernel.Position {
		x.Arity, x.Args[0].View = 1, schedule.View{Type: dtype.Int64, Offset: p.Offset, Strides: p.Strides}
	}
	for i := range given.Args {
		arg := &given.Args[i]
		if arg.As == dtype.None {
			break
		}
		x.Arity = uint8(i + 1)
		x.Args[i] = schedule.Operand{Bits: arg.Bits, As: arg.As}
		if arg.Array == nil {
			continue
		}
		if err := arg.Array.check(); err != nil {
			return err
		}
		l, err := arg.Array.Broadcast(result.Shape)
		if err != nil {
			return err
		}
		x.Args[i].View = arg.Array.storage.view(arg.Array.Type, l)
	}
	return nil
}

func readsShared(x *schedule.Expr) bool {
	for i := range x.Operands() {
		if s := storageOf(x.Args[i].Node); s != nil && s.shared() {
			return true
		}
	}
	return false
}

// Defer makes an array of x with a dense layout, and leaves it pending where
// that is safe and within the budget.
func (e *Engine) Defer(out *Array, x *Expr, dense layout.Layout, kind backend.Kind) error {
	return e.derive(out, x, dense, kind, fusionOff.Load())
}

// Compute is like Defer, but starts the work now.
func (e *Engine) Compute(out *Array, x *Expr, dense layout.Layout, kind backend.Kind) error {
	return e.derive(out, x, dense, kind, true)
}

func (e *Engine) derive(out *Array, given *Expr, dense layout.Layout, kind backend.Kind, now bool) error {
	t := given.Type()
	s := e.newStorage(dense.Size()*t.Size(), kind)
	if err := e.info.CheckSize(s.Bytes); err != nil {
		return err
	}
	err := e.do(func() error {
		x := new(schedule.Expr)
		if err := e.describe(x, given, dense); err != nil || s.Bytes == 0 {
			return err
		}
		for first := x.Measure(); first != nil; first = x.Measure() {
			if err := e.store(storageOf(first)); err != nil {
				return err
			}
		}
		if now || readsShared(x) || overBudget(x.LargestInput, s.Bytes) {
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
	s := e.newStorage(spread.Size()*t.Size(), backend.Plain)
	if err := e.info.CheckSize(s.Bytes); err != nil {
		return err
	}
	spread.Shape = shape
	err := e.do(func() error {
		var root schedule.Expr
		if err := e.describe(&root, x, spread); err != nil {
			return err
		}
		return e.run(&root, target{storage: s, layout: spread, dtype: root.Type, fresh: true, reduction: how})
	})
	return s.becomes(out, t, layout.Dense(result, nil), err)
}

// Assign writes x, converted and broadcast, into the elements of dst.
func (e *Engine) Assign(dst *Array, x *Expr) error {
	return e.do(func() error {
		if err := dst.check(); err != nil {
			return err
		}
		var root schedule.Expr
		if err := e.describe(&root, x, dst.Layout); err != nil || dst.Size() == 0 || isCopyOf(&root, dst) {
			return err
		}
		if err := e.barrier(dst.storage); err != nil {
			return err
		}
		return e.run(&root, target{storage: dst.storage, layout: dst.Layout, dtype: dst.Type})
	})
}

// isCopyOf spots the second half of Python's a[i] += b, which assigns a[i] to itself.
func isCopyOf(x *schedule.Expr, a *Array) bool {
	from := &x.Args[0]
	return x.Code == kernel.Cast && from.Node == &a.storage.Node && from.Type == a.Type && from.As == a.Type &&
		a.Same(layout.Layout{Shape: a.Shape, Strides: from.Strides, Offset: from.Offset})
}
