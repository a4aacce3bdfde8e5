package array

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

// AtOnce does small work on the cpu's plain memory for an embedder that releases by
// hand. Each method has finished when it returns true. Otherwise it has changed
// nothing, and the general function applies. One goroutine may reuse an AtOnce.
type AtOnce struct {
	// The latest result is Array or, if that is nil, an element.
	Array *Array
	Type  DType
	Bits  dtype.Bits

	device  *Device
	engine  *lazy.Engine
	result  lazy.Result
	spare   *Array // for the next result
	product productPlan
}

// NewAtOnce opens the cpu device.
func NewAtOnce() (*AtOnce, error) {
	engine, err := CPU().engine()
	return &AtOnce{device: CPU(), engine: engine}, err
}

// Takes reports whether an array may be an operand.
func (w *AtOnce) Takes(a *Array) bool { return a.device == w.device && a.view.Kind() == backend.Plain }

func (w *AtOnce) destination() *lazy.Result {
	if w.spare == nil {
		w.spare = w.device.blank()
	}
	w.result.Array = &w.spare.view
	return &w.result
}

func (w *AtOnce) deliver(rank int) bool {
	if w.Array, w.Type, w.Bits = nil, w.result.Type, w.result.Bits; rank > 0 {
		w.Array, w.spare = w.spare, nil
	}
	return true
}

func (w *AtOnce) compute(x *lazy.Expr, shape []int, now bool) bool {
	var dims layout.Dims
	dense := dims.Dense(shape, nil)
	return w.engine.ComputeAtOnce(w.destination(), x, &dense, now) && w.deliver(len(shape))
}

// Apply is the function of that name, in which a number that is not weak may stand for an array.
func (w *AtOnce) Apply(o op.Op, operands []Operand) bool {
	var c usualCall
	var room layout.Dims
	shape, ok := c.express(o, operands, w.device, &room)
	return ok && w.compute(&c.x, shape, false)
}

// ApplyInto is the function of that name.
func (w *AtOnce) ApplyInto(out *Operand, o op.Op, operands []Operand) bool {
	var c usualCall
	var room layout.Dims
	_, ok := c.express(o, operands, w.device, &room)
	return ok && out.Array.takes(&c) && w.engine.AssignAtOnce(&out.Array.view, out.Part, &c.x)
}

// Assign is [Array.Assign].
func (w *AtOnce) Assign(out, value *Operand) bool {
	x := lazy.Expr{Code: kernel.Cast}
	return out.Array != nil && out.Array.view.Writable() && value.convert(&x.Args[0], out.Type) &&
		w.engine.AssignAtOnce(&out.Array.view, out.Part, &x)
}

// Copy is [Array.Copy].
func (w *AtOnce) Copy(a *Operand) bool {
	x := lazy.Expr{Code: kernel.Cast}
	return a.Array != nil && a.convert(&x.Args[0], a.Type) && w.compute(&x, a.Part.Shape, true)
}

// MatMul is [Array.MatMul].
func (w *AtOnce) MatMul(a, b *Operand) bool {
	const most = 1 << 20 // multiplications
	p, request := &w.product, &w.product.request
	if a.Array == nil || b.Array == nil || !p.plan(a.Type, b.Type, a.Part, b.Part) ||
		float64(request.M)*float64(request.N)*float64(request.K) > most {
		return false
	}
	request.A.Strides, request.B.Strides = p.strides[:3], p.strides[3:]
	var dims layout.Dims
	dense := dims.Dense(p.shape(), nil)
	return w.engine.MultiplyAtOnce(w.destination(), &dense, &a.Array.view, &b.Array.view, request) && w.deliver(p.rank)
}
