package array

import (
	"math"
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

// Operand is the elements of an array that Part names, or else a number.
type Operand struct {
	Array *Array
	Part  *layout.Layout
	Type  DType
	Bits  dtype.Bits
	// Weak says that an Int64 or Float64 number takes its width from the arrays.
	Weak bool
}

// from reports whether it knows the kind of value.
func (o *Operand) from(value any) bool {
	switch v := value.(type) {
	case *Array:
		return o.SetArray(v)
	case float64:
		*o = Operand{Type: Float64, Bits: dtype.Bits{math.Float64bits(v)}, Weak: true}
	case int:
		*o = Operand{Type: Int64, Bits: dtype.Bits{uint64(v)}, Weak: true}
	case int64:
		*o = Operand{Type: Int64, Bits: dtype.Bits{uint64(v)}, Weak: true}
	default:
		return false
	}
	return true
}

// SetArray makes the operand all of an array, and reports whether that has no error.
func (o *Operand) SetArray(a *Array) bool {
	if !a.usable() {
		return false
	}
	o.Array, o.Part, o.Type, o.Weak = a, &a.view.Layout, a.view.Type, false
	return true
}

// convert makes the operand an argument of type t, if that needs no check.
func (o *Operand) convert(arg *lazy.Arg, t DType) bool {
	switch arg.As = t; {
	case o.Array != nil:
		arg.Array, arg.Part = &o.Array.view, o.Part
	case t == Bool:
		return false
	case o.Type == t:
		arg.Bits = o.Bits
	case o.Weak && o.Type == Float64:
		arg.Bits = dtype.FromComplex(t, complex(math.Float64frombits(o.Bits[0]), 0))
		return t.Is(dtype.Inexact)
	case o.Weak:
		whole := int64(o.Bits[0])
		if arg.Bits = dtype.FromInt(t, whole); t.Is(dtype.Integer) {
			least, greatest := dtype.Range(t)
			return whole >= least && (whole <= 0 || uint64(whole) <= greatest)
		}
	case t.Is(dtype.Inexact) && o.Type.Kind() <= t.Kind():
		arg.Bits = dtype.FromComplex(t, typed(o.Type, o.Bits).complex())
	default:
		return false
	}
	return true
}

func (o *Operand) isTwo() bool {
	return o.Weak && (o.Type == Int64 && o.Bits[0] == 2 || o.Type == Float64 && o.Bits[0] == math.Float64bits(2))
}

// usualCall is an elementwise operation whose arrays have one device and kind of
// memory, whose result is row-major, and which needs no special rule.
type usualCall struct {
	x    lazy.Expr
	lead *Array // the first array, or nil
}

// express fills in the call, and returns its shape, which may lie in room.
func (c *usualCall) express(o op.Op, operands []Operand, d *Device, room *layout.Dims) (shape []int, ok bool) {
	if len(operands) != o.Row().Arity {
		return nil, false
	}
	shape, ok = c.broadcast(operands, d, room)
	return shape, ok && c.convert(o, operands, d)
}

func (c *usualCall) convert(o op.Op, operands []Operand, d *Device) bool {
	values := operands
	if o == op.Where {
		if values = operands[1:]; !operands[0].convert(&c.x.Args[0], Bool) {
			return false
		}
	}
	t := computedType(o, values, d)
	if o == op.Pow && operands[1].isTwo() {
		o, operands, values = op.Square, operands[:1], values[:1]
	} else if o == op.Pow && (!t.Is(dtype.Inexact) || operands[1].Array == nil && !operands[1].Weak) {
		return false
	}
	for i := range values {
		if t == dtype.None || !values[i].convert(&c.x.Args[len(operands)-len(values)+i], t) {
			return false
		}
	}
	c.x.Code, c.x.Op = kernel.Apply, o
	return true
}

// computedType is None for integers of two types, which compare by rules of their own.
func computedType(o op.Op, values []Operand, d *Device) DType {
	first, last := &values[0], &values[len(values)-1]
	if t := first.Type; t == last.Type && !first.Weak && o.Computes(t) == t && d.narrow(t) == t {
		return t
	}
	var types promotion
	for i := range values {
		if values[i].Weak {
			types.weak = max(types.weak, values[i].Type.Kind())
		} else {
			types.add(values[i].Type)
		}
	}
	if types.strong == dtype.None ||
		first.Type != last.Type && !first.Weak && !last.Weak && first.Type.Is(dtype.Integer) && last.Type.Is(dtype.Integer) {
		return dtype.None
	}
	return d.narrow(types.computes(o))
}

func (c *usualCall) broadcast(operands []Operand, d *Device, room *layout.Dims) (whole []int, ok bool) {
	for i := range operands {
		a := operands[i].Array
		if a == nil {
			continue
		}
		shape := operands[i].Part.Shape
		switch {
		case a.device != d:
			return nil, false
		case c.lead == nil:
			c.lead, whole = a, shape
		case a.view.Kind() != c.lead.view.Kind():
			return nil, false
		case !slices.Equal(shape, whole):
			if whole = room.Broadcast(whole, shape); whole == nil {
				return nil, false
			}
		}
	}
	if len(whole) < 2 {
		return whole, len(whole) == 0 || whole[0] <= maxUsualElements
	}
	// One operand of the whole shape that is in row-major order decides for it.
	rowMajor := true
	for i := range operands {
		if o := &operands[i]; o.Array != nil && slices.Equal(o.Part.Shape, whole) {
			if rowMajor = o.Part.Descends(); rowMajor {
				break
			}
		}
	}
	_, err := layout.Bytes(whole, Complex128.Size())
	return whole, rowMajor && err == nil
}

// maxUsualElements can be counted in bytes, whatever their type.
const maxUsualElements = math.MaxInt / 16

// usable reports whether Err is nil.
func (a *Array) usable() bool {
	return a != nil && a.device != nil && a.err == nil && !a.view.Released()
}

// expressValues is express for the operands of [Apply]. It also finds their scope.
func (c *usualCall) expressValues(o op.Op, values []any, room *layout.Dims) (shape []int, scope *Scope, ok bool) {
	var operands [3]Operand
	var d *Device
	for i, value := range values {
		if i == len(operands) || !operands[i].from(value) {
			return nil, nil, false
		}
		if a := operands[i].Array; a != nil {
			if d = a.device; scope == nil {
				scope = a.scope.Load()
			}
		}
	}
	if d != nil {
		shape, ok = c.express(o, operands[:len(values)], d, room)
	}
	return shape, scope, ok
}

// takes reports whether the call's result may be written to the array as it is.
func (a *Array) takes(c *usualCall) bool {
	return a.usable() && a.view.Writable() && (c.lead == nil || c.lead.device == a.device) && c.x.Type() == a.view.Type
}

// applyUsual is Apply, or returns nil.
func applyUsual(o op.Op, operands []any) *Array {
	var c usualCall
	var room, dims layout.Dims
	shape, scope, ok := c.expressValues(o, operands, &room)
	if !ok {
		return nil
	}
	out := c.lead.device.blank()
	err := out.engine().Defer(&out.view, &c.x, dims.Dense(shape, nil), c.lead.view.Kind())
	return out.finish(o.String(), scope, err)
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
