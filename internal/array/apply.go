package array

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

// call is one elementwise operation, with its operands sorted out.
type call struct {
	op      op.Op
	arity   int
	arrays  [3]*Array // nil where the operand is a scalar
	scalars [3]scalar
	lead    *Array // the first array, which gives the device
	scope   *Scope
	shape   []int
	types   promotion

	temporaries *Scope // nil until there are any
}

func (c *call) gather(operands []any) (err error) {
	c.arity = c.op.Row().Arity
	if len(operands) != c.arity {
		return errs.New(ErrValue, "takes %d operands, not %d", c.arity, len(operands))
	}
	for i, operand := range operands {
		condition := c.op == op.Where && i == 0
		a, isArray := operand.(*Array)
		if !isArray {
			if c.scalars[i], err = scalarOf(operand); err != nil {
				return err
			}
			if !condition {
				c.types.addScalar(c.scalars[i])
			}
			continue
		}
		if c.arrays[i] = a; c.lead == nil {
			c.lead = a
		}
		if c.scope == nil {
			c.scope = a.scope.Load()
		}
		if err := c.lead.device.checkSameDevice(a); err != nil {
			return err
		}
		if c.shape, err = layout.BroadcastShapes(c.shape, a.view.Shape); err != nil {
			return err
		}
		if !condition {
			c.types.add(a.DType())
		}
	}
	if c.lead == nil {
		return errs.New(ErrDType, "at least one operand must be an array")
	}
	return nil
}

// buildExpr types the call.
func (c *call) buildExpr(x *lazy.Expr) (err error) {
	if mirrored(c.op) != c.op || c.op == op.Equal || c.op == op.NotEqual {
		if err := c.compareIntegersExactly(); err != nil {
			return err
		}
	}
	computes := c.lead.device.narrow(c.types.computes(c.op))
	if computes == dtype.None {
		return errs.New(ErrDType, "not defined for %s", c.types.common())
	}
	if c.op == op.Pow {
		if err := c.checkExponent(computes); err != nil {
			return err
		}
	}
	x.Code, x.Op = kernel.Apply, c.op
	for i := range c.arity {
		arg := &x.Args[i]
		if arg.As = computes; c.op == op.Where && i == 0 {
			arg.As = Bool
		}
		if c.arrays[i] != nil {
			arg.Array = &c.arrays[i].view
		} else if arg.Bits, err = c.scalars[i].encode(arg.As); err != nil {
			return err
		}
	}
	return nil
}

// checkExponent refuses negative powers of integers, and spots a square.
func (c *call) checkExponent(computes DType) error {
	exponents, negative := c.arrays[1], false
	switch {
	case exponents == nil && c.scalars[1].complex() == 2:
		c.op, c.arity = op.Square, 1
	case !computes.Is(dtype.Integer):
	case exponents == nil:
		negative = real(c.scalars[1].complex()) < 0
	case exponents.DType().Is(dtype.Signed) && layout.Size(c.shape) > 0:
		var s Scope
		defer s.Release()
		var err error
		if negative, err = Item[bool](s.Use(exponents).Less(0).Any()); err != nil {
			return err
		}
	}
	if negative {
		return errs.New(ErrValue, "integers to negative integer powers are not allowed")
	}
	return nil
}

// result lays the result out as the operands are, if they agree, and likewise
// chooses its kind of memory.
func (c *call) result(t DType, dims *layout.Dims) (layout.Layout, backend.Kind, error) {
	kind := c.lead.view.Kind()
	var order []int
	var model *Array
	for _, a := range c.arrays {
		if a == nil {
			continue
		}
		if a.view.Kind() != kind {
			kind = backend.Plain
		}
		if !slices.Equal(a.view.Shape, c.shape) {
			continue
		}
		if model == nil {
			model, order = a, a.view.Order()
		} else if order != nil && !slices.Equal(order, a.view.Order()) {
			order = nil
		}
	}
	if _, err := layout.Bytes(c.shape, t.Size()); err != nil {
		return layout.Layout{}, kind, err
	}
	return dims.Dense(c.shape, order), kind, nil
}

// Apply returns the pending result of an elementwise operation.
func Apply(o op.Op, operands ...any) *Array {
	if out := applyUsual(o, operands); out != nil {
		return out
	}
	return applyAny(o, operands)
}

func applyAny(o op.Op, operands []any) *Array {
	if err := FirstError(operands...); err != nil {
		return Failed(err)
	}
	c := call{op: o}
	if err := c.gather(operands); err != nil {
		return Failed(WithOpName(o.String(), err))
	}
	var x lazy.Expr
	defer c.releaseTemporaries()
	if err := c.buildExpr(&x); err != nil {
		return Failed(WithOpName(o.String(), err))
	}
	out := c.lead.device.blank()
	var dims layout.Dims
	dense, kind, err := c.result(x.Type(), &dims)
	if err == nil {
		err = out.engine().Defer(&out.view, &x, dense, kind)
	}
	return out.finish(o.String(), c.scope, err)
}

// ApplyInto is Apply with NumPy's out=.
func ApplyInto(out *Array, o op.Op, operands []any) error {
	var usual usualCall
	var room layout.Dims
	if _, _, ok := usual.expressValues(o, operands, &room); ok && out.takes(&usual) {
		return WithOpName(o.String(), out.engine().Assign(&out.view, &usual.x))
	}
	if err := out.Err(); err != nil {
		return err
	}
	if err := FirstError(operands...); err != nil {
		return err
	}
	c := call{op: o, lead: out}
	defer c.releaseTemporaries()
	return WithOpName(o.String(), c.writeTo(out, operands))
}

func (c *call) writeTo(out *Array, operands []any) error {
	if err := out.checkWritable(); err != nil {
		return err
	}
	if err := c.gather(operands); err != nil {
		return err
	}
	var x lazy.Expr
	if err := c.buildExpr(&x); err != nil {
		return err
	}
	if !dtype.SameKind(x.Type(), out.DType()) {
		return errs.New(ErrDType, "cannot cast the result from %s to %s with casting rule 'same_kind'",
			x.Type(), out.DType())
	}
	return out.engine().Assign(&out.view, &x)
}

func (c *call) releaseTemporaries() { c.temporaries.Release() }
