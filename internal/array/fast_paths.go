package array

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

// A loop of small operations spends most of its time sorting out their arguments.
// The functions here take the commonest in one pass. They decline anything else,
// errors included, and leave it to the general code.

// alike is a call whose arrays have one device, type and kind of memory, and one
// shape or none, and lie in row-major order.
type alike struct {
	widest *Array
	scope  *Scope
}

// express fills in x, if the operation computes in the arrays' own type.
func (c *alike) express(x *lazy.Expr, o op.Op, operands []any) bool {
	if len(operands) != o.Row().Arity || o == op.Pow || o == op.Where {
		return false
	}
	for i, operand := range operands {
		a, isArray := operand.(*Array)
		if !isArray {
			continue
		}
		if !a.usable() || len(a.view.Shape) > 1 && a.view.Order() != nil || !c.add(a) {
			return false
		}
		x.Args[i].Array = &a.view
	}
	if c.widest == nil {
		return false
	}
	t := c.widest.view.Type
	for i, operand := range operands {
		arg := &x.Args[i]
		if arg.As = t; arg.Array == nil && !encodeUnpromoted(&arg.Bits, operand, t) {
			return false
		}
	}
	x.Code, x.Op = kernel.Apply, o
	return o.Computes(t) == t
}

func (c *alike) add(a *Array) bool {
	if c.scope == nil {
		c.scope = a.scope.Load()
	}
	other := c.widest
	if other == nil || len(other.view.Shape) == 0 {
		c.widest = a
	} else if len(a.view.Shape) > 0 && !slices.Equal(a.view.Shape, other.view.Shape) {
		return false
	}
	return other == nil || a.device == other.device && a.view.Type == other.view.Type && a.view.Kind() == other.view.Kind()
}

// encodeUnpromoted encodes a number that leaves the type of an operation as t.
func encodeUnpromoted(bits *dtype.Bits, number any, t DType) bool {
	var whole int64
	switch v := number.(type) {
	case float64:
		if !t.Is(dtype.Inexact) {
			return false
		}
		*bits = dtype.FromComplex(t, complex(v, 0))
		return true
	case int:
		whole = int64(v)
	case int64:
		whole = v
	default:
		return false
	}
	if t.Is(dtype.Integer) {
		if least, greatest := dtype.Range(t); whole < least || whole > 0 && uint64(whole) > greatest {
			return false
		}
	}
	*bits = dtype.FromInt(t, whole)
	return t != Bool
}

// usable reports whether Err is nil.
func (a *Array) usable() bool {
	return a != nil && a.device != nil && a.err == nil && !a.view.Released()
}

// applyAlike is Apply, or returns nil.
func applyAlike(o op.Op, operands []any) *Array {
	var c alike
	var x lazy.Expr
	if !c.express(&x, o, operands) {
		return nil
	}
	var dims layout.Dims
	model, out := &c.widest.view, &Array{device: c.widest.device}
	err := out.engine().Defer(&out.view, &x, dims.Dense(model.Shape, nil), model.Kind())
	return out.finish(o.String(), c.scope, err)
}

// selectPlainly resolves an index of valid integers and slices alone.
func (a *Array) selectPlainly(index []any, dims *layout.Dims) (part layout.Layout, ok bool) {
	if !a.usable() || len(index) > len(a.view.Shape) || len(a.view.Shape) > len(dims)/2 {
		return part, false
	}
	shape, strides, offset, rank := dims[:len(dims)/2], dims[len(dims)/2:], a.view.Offset, 0
	for axis, extent := range a.view.Shape {
		stride := a.view.Strides[axis]
		if axis < len(index) {
			var i int
			switch v := index[axis].(type) {
			case int:
				i = v
			case int64:
				i = int(v)
			case Slice:
				start, count, step, err := v.resolve(extent)
				if err != nil {
					return part, false
				}
				shape[rank], strides[rank], offset = count, stride, offset+min(count, 1)*start*stride
				if count > 1 {
					strides[rank] *= step
				}
				rank++
				continue
			default:
				return part, false
			}
			if i < 0 {
				i += extent
			}
			if uint(i) >= uint(extent) {
				return part, false
			}
			offset += i * stride
			continue
		}
		shape[rank], strides[rank] = extent, stride
		rank++
	}
	return layout.Layout{Shape: shape[:rank], Strides: strides[:rank], Offset: offset}, true
}
