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
// hand. Each method has done its part when it returns true. Otherwise it has changed
// nothing, and the general function applies. One goroutine may reuse an AtOnce.
type AtOnce struct {
	// The latest result is Array or, if that is nil, an element.
	Array *Array
	Type  DType
	Bits  dtype.Bits
	// Donor, if not nil, is an array that is due to be recycled. A result may be that
	// very array, which saves freeing one and allocating another.
	Donor *Array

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

// LeftPending reports whether the latest result was only recorded, which ends every Window.
func (w *AtOnce) LeftPending() bool { return w.result.Pending }

func (w *AtOnce) destination() *lazy.Result {
	if w.spare == nil {
		w.spare = w.device.blank()
	}
	if w.result.Array, w.result.Donor, w.result.Pending = &w.spare.view, nil, false; w.Donor.usable() && w.Takes(w.Donor) && !w.Donor.viewed.Load() {
		w.result.Donor = &w.Donor.view
	}
	return &w.result
}

func (w *AtOnce) deliver(rank int) bool {
	switch w.Array, w.Type, w.Bits = nil, w.result.Type, w.result.Bits; {
	case rank == 0:
	case w.result.Array == w.result.Donor:
		w.Array = w.Donor
	default:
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

// Take is [Array.Index] of a vector by a vector of integers.
func (w *AtOnce) Take(a, indices *Operand) bool {
	if a.Array == nil || indices.Array == nil || len(a.Part.Shape) != 1 || len(indices.Part.Shape) != 1 || !indices.Type.Is(dtype.Integer) {
		return false
	}
	source, by := lazy.Arg{Array: &a.Array.view, Part: a.Part}, lazy.Arg{Array: &indices.Array.view, Part: indices.Part}
	return w.engine.TakeAtOnce(w.destination(), &source, &by) && w.deliver(1)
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
