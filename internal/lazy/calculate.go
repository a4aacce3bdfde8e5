package lazy

import (
	"math"
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
	"ndbridge/internal/schedule"
)

// calculator works out single elements from constants and mirrors, where every device
// would give the same bits.
type calculator struct {
	backend.Stepper // nil unless the device is queued
	step            backend.Step
	args            [3]dtype.Bits
	result          dtype.Bits

	mirrors [maxMirrors]mirror
	filled  int // counts the mirrors so far
	// missing has an element of each storage that the latest recall found no mirror for.
	// It is empty if mirrors would not have been enough.
	missing []element
}

// knowledge is what the host has of a value.
type knowledge uint8

const (
	known knowledge = iota
	unmirrored
	unknowable
)

func (e *Engine) recall(el element) (dtype.Bits, bool) {
	e.calculator.missing = e.calculator.missing[:0]
	bits, has := e.look(el, true)
	if has == unknowable {
		e.calculator.missing = e.calculator.missing[:0]
	}
	return bits, has == known
}

// look finds an element's value. Only a deep look goes into pending expressions. Those
// that a handle holds then become constants, so that writing them keeps a mirror.
func (e *Engine) look(el element, deep bool) (bits dtype.Bits, has knowledge) {
	c, s := &e.calculator, el.of
	switch x := s.Pending; {
	case x.IsConstant(el.dtype):
		return x.Args[0].Bits, known
	case x != nil && deep && x.Type == el.dtype && x.Layout.Size() == 1:
		if bits, has = e.calculate(x, x.Type, true); has == known && s.held {
			constant := e.newExpr(kernel.Cast, x.Type, &x.Layout)
			constant.addConstant(bits, x.Type, x.Type)
			constant.Measure()
			s.dropExpr()
			s.setExpr(constant)
		}
		return bits, has
	case x != nil || !s.private() || s.failure != nil:
		return bits, unknowable
	}
	if held := el.mirrored(); held != nil {
		copy(bits.Bytes(el.dtype), held)
		return bits, known
	}
	if deep && !slices.ContainsFunc(c.missing, func(other element) bool { return other.of == s }) {
		c.missing = append(c.missing, el)
	}
	return bits, unmirrored
}

// calculate gives the value of an expression of one element, converted to t.
func (e *Engine) calculate(x *schedule.Expr, t dtype.DType, deep bool) (bits dtype.Bits, has knowledge) {
	if !sameEverywhere(x) || !convertsAlike(x.Type, t) {
		return bits, unknowable
	}
	var args [3]dtype.Bits
	for i := range x.Operands() {
		arg, hasArg := &x.Args[i], known
		if args[i] = arg.Bits; arg.Node != nil {
			args[i], hasArg = e.look(element{storageOf(arg.Node), arg.Type, arg.Offset}, deep)
		}
		if hasArg == unknowable || !convertsAlike(arg.Type, arg.As) || !ordinary(args[i], arg.Type) {
			return bits, unknowable
		}
		has = max(has, hasArg)
	}
	if has != known {
		return bits, has
	}
	c := &e.calculator
	c.args, c.result = args, dtype.Bits{}
	c.step.Copies, c.step.Op, c.step.Count = x.Code == kernel.Cast, x.Op, 1
	c.step.Out = backend.Run{Host: unsafe.Pointer(&c.result), Type: t}
	for i := range x.Operands() {
		c.step.Args[i] = backend.Run{Host: unsafe.Pointer(&c.args[i]), Type: x.Args[i].Type, As: x.Args[i].As}
	}
	if c.Step(&c.step); !ordinary(c.result, t) {
		return bits, unknowable
	}
	return c.result, known
}

// fold makes x a constant of type t, if it is one element of known operands.
func (e *Engine) fold(x *expr, t dtype.DType) {
	if e.calculator.filled == 0 || x.Layout.Size() != 1 || x.IsConstant(t) {
		return
	}
	if bits, has := e.calculate(&x.Expr, t, false); has == known {
		x.Code, x.Type, x.Arity = kernel.Cast, t, 0
		x.addConstant(bits, t, t)
	}
}

func sameEverywhere(x *schedule.Expr) bool {
	if x.Reduction != kernel.NoReduction || x.Code != kernel.Apply {
		return x.Reduction == kernel.NoReduction && x.Code == kernel.Cast
	}
	t, row := x.Args[x.Arity-1].As, x.Op.Row()
	return t.Is(dtype.Boolean|dtype.Integer) ||
		(t == dtype.Float32 || t == dtype.Float64) && row.Cheap && row.ULP.Real == 0 && x.Op != op.Divide
}

func convertsAlike(from, to dtype.DType) bool {
	return from == to || from.Is(dtype.Boolean|dtype.Integer) && to.Is(dtype.Boolean|dtype.Integer)
}

// ordinary is false for what devices treat differently: a NaN, a subnormal number, and
// a bool that is neither 0 nor 1.
func ordinary(bits dtype.Bits, t dtype.DType) bool {
	switch t {
	case dtype.Bool:
		return bits[0] <= 1
	case dtype.Float32:
		v := math.Float32frombits(uint32(bits[0]))
		return v == 0 || max(v, -v) >= 0x1p-126
	case dtype.Float64:
		v := math.Float64frombits(bits[0])
		return v == 0 || max(v, -v) >= 0x1p-1022
	}
	return true
}
