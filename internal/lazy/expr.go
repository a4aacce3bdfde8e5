package lazy

import (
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
	// Part, if not nil, stands for the array's layout, which spares making a view.
	Part *layout.Layout
	Bits dtype.Bits
	As   dtype.DType // the constant's type, or what the array is converted to
}

func (arg *Arg) layout() *layout.Layout {
	if arg.Part != nil {
		return arg.Part
	}
	return &arg.Array.Layout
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

// newExpr starts an expression with no operands. Put it back on the free list,
// unless a storage takes it.
func (e *Engine) newExpr(code kernel.Code, t dtype.DType, result *layout.Layout) *expr {
	x, rank := e.freeExprs.get(), result.Rank()
	e.exprs++
	x.ID, x.Code, x.Type, x.Arity, x.InlinedBy, x.Reduction = e.exprs, code, t, 0, 0, kernel.NoReduction
	if need := (2 + len(x.Args)) * rank; need > len(x.dims) {
		x.dims = make([]int, need)
	}
	x.Layout.Shape, x.Layout.Offset = x.dims[:rank:rank], result.Offset
	copy(x.dims, result.Shape)
	x.Layout.Strides, _ = x.broadcast(1, result)
	return x
}

// broadcast puts a layout's strides, for the expression's shape, in a part of dims.
func (x *expr) broadcast(part int, l *layout.Layout) (strides []int, ok bool) {
	shape := x.Layout.Shape
	strides = x.dims[part*len(shape):][:len(shape)]
	return strides, l.BroadcastStrides(strides, shape)
}

// addView adds an operand that reads a node, or positions if that is nil.
func (x *expr) addView(n *schedule.Node, t dtype.DType, l *layout.Layout, as dtype.DType) (ok bool) {
	arg := &x.Args[x.Arity]
	arg.Node, arg.Type, arg.Offset, arg.As = n, t, l.Offset, as
	arg.Strides, ok = x.broadcast(2+int(x.Arity), l)
	x.Arity++
	return ok
}

func (x *expr) addConstant(bits dtype.Bits, t, as dtype.DType) {
	x.Args[x.Arity] = schedule.Operand{View: schedule.View{Type: t}, Bits: bits, As: as}
	x.Arity++
}

// describe copies an expression, so that it no longer depends on its handles.
func (e *Engine) describe(given *Expr, result *layout.Layout) (*expr, error) {
	x := e.newExpr(given.Code, given.Type(), result)
	if x.Op = given.Op; given.Code == kernel.Position {
		x.addView(nil, dtype.Int64, given.Positions, dtype.Int64)
	}
	for i := range given.Args {
		arg := &given.Args[i]
		if arg.As == dtype.None {
			break
		}
		if arg.Array == nil {
			x.addConstant(arg.Bits, arg.As, arg.As)
			continue
		}
		if err := arg.Array.check(); err != nil {
			return nil, err
		}
		s, t := arg.Array.storage, arg.Array.Type
		if !x.addView(&s.Node, t, arg.layout(), arg.As) {
			_, err := arg.layout().Broadcast(result.Shape)
			return nil, err
		}
		if gathered := given.Code == kernel.Gather && i == 0; !gathered && s.Pending.IsConstant(t) {
			x.Arity--
			x.addConstant(s.Pending.Args[0].Bits, t, arg.As)
		}
	}
	return x, nil
}

func (x *expr) readsShared() bool {
	for i := range x.Operands() {
		if s := storageOf(x.Args[i].Node); s != nil && s.exposed() {
			return true
		}
	}
	return false
}

// Defer makes an array of x with a dense layout, and leaves it pending where
// that is safe, and cheaper than computing it.
func (e *Engine) Defer(out *Array, x *Expr, dense layout.Layout, kind backend.Kind) error {
	return e.derive(out, x, &dense, kind, fusionOff.Load())
}

// Compute is like Defer, but starts the work now.
func (e *Engine) Compute(out *Array, x *Expr, dense layout.Layout, kind backend.Kind) error {
	return e.derive(out, x, &dense, kind, true)
}

func (e *Engine) derive(out *Array, given *Expr, dense *layout.Layout, kind backend.Kind, now bool) error {
	t := given.Type()
	return e.create(out, t, dense, kind, func(s *storage) error {
		if t.Is(dtype.Integer) {
			s.facts = factsOf(given, t)
		}
		var steps bool
		if steps, s.inLoop = given.prefersStep(dense.Size()); (now || steps) && e.planStep(given, t, dense) {
			err := s.allocate()
			if err == nil {
				e.runStep(s.memory.Host, 0)
			}
			return err
		}
		x, err := e.describe(given, dense)
		if err != nil {
			return err
		}
		e.fold(x, t)
		return e.define(s, x, now)
	})
}

// create makes an array over a new storage, to which fill gives its contents.
func (e *Engine) create(out *Array, t dtype.DType, dense *layout.Layout, kind backend.Kind, fill func(*storage) error) error {
	bytes := dense.Size() * t.Size()
	if bytes > e.info.MaxAlloc {
		return e.info.CheckSize(bytes)
	}
	var s *storage
	err := e.do(func() error {
		if s == nil {
			s = e.newStorage(bytes, kind)
		}
		return fill(s)
	})
	if err != nil {
		if s != nil {
			s.dropHandle()
		}
		return err
	}
	out.bind(t, dense, s, kind)
	return nil
}

// define gives a new storage the value of x, now or once it is needed.
func (e *Engine) define(s *storage, x *expr, now bool) error {
	if s.Bytes == 0 {
		return nil
	}
	for !now {
		first := x.Measure()
		if first == nil {
			break
		}
		if err := e.store(storageOf(first)); err != nil {
			return err
		}
	}
	if now || x.readsShared() {
		defer e.freeExprs.put(x)
		return e.run(&x.Expr, &target{storage: s, layout: x.Layout, dtype: x.Type})
	}
	s.setExpr(x)
	return nil
}
