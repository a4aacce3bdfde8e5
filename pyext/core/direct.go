package main

// The functions that loops call, through the slots of the shim's type. They read
// their arguments with no reflection, and take and give 0-d cpu arrays by value.

import (
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
	"ndbridge/pyext/wire"
)

// element is a 0-d cpu array that the shim carries by value.
type element struct {
	dtype dtype.DType
	bits  dtype.Bits
}

// store makes the array that the element stands for.
func (e element) store() *array.Array {
	return array.CPU().NewArray(e.dtype, func(engine *lazy.Engine, out *lazy.Array) error {
		return engine.Produce(out, e.dtype, layout.Layout{}, nil, func(_ backend.Backend, _ backend.Scratch, m backend.Memory) error {
			copy(m.HostBytes(), e.bits.Bytes(e.dtype))
			return nil
		})
	})
}

// isPlainCPU reports whether an array is where, and as, a stored element is.
func isPlainCPU(a *array.Array) bool {
	return a.Device() == array.CPU() && a.MemoryKind() == array.DeviceMemory
}

// takeElement releases a result and returns its value, if storing that would give
// just the same array.
func takeElement(a *array.Array) (bits dtype.Bits, taken bool) {
	if a.Rank() != 0 || a.Err() != nil || !isPlainCPU(a) {
		return bits, false
	}
	view := a.Lazy()
	if view.IsView() || !view.Writable() || !view.Alone() {
		return bits, false
	}
	first := view.Window(false)
	if first == nil {
		return bits, false
	}
	copy(bits.Bytes(view.Type), unsafe.Slice((*byte)(first), view.Type.Size()))
	a.Recycle()
	return bits, true
}

func appendWindow(reply []int64, a *array.Array, writing bool) []int64 {
	if a.Err() != nil || !isPlainCPU(a) {
		return append(reply, 0)
	}
	view := a.Lazy()
	reply = append(reply, int64(uintptr(view.Window(writing))))
	for _, stride := range view.Strides {
		reply = append(reply, int64(stride*view.Type.Size()))
	}
	return reply
}

// rest appends the values that are left.
func (r *reader) rest(values []any) []any {
	for len(r.words) > 0 {
		values = append(values, r.value())
	}
	return values
}

// stored returns a value, with an element as an array. It may let other threads
// run, which can drop the base of a view, so it follows the reading of all values.
func (r *reader) stored(value any) any {
	if e, isElement := value.(element); isElement {
		return r.temporary(e.store())
	}
	return value
}

func callDirect(function int, r *reader) (any, error) {
	var room [8]any
	var o op.Op
	switch function {
	case wire.Release:
		return nil, nil
	case wire.Apply, wire.ApplyInto:
		o = op.Op(r.word())
	case wire.Store:
		if r.word() == wire.View {
			return r.view(), nil
		}
		return r.element().store(), nil
	}
	args := r.rest(room[:0])
	if function == wire.Apply {
		return array.Apply(o, r.operands(o, nil, args)...), nil
	}
	a := r.stored(args[0]).(*array.Array)
	switch function {
	case wire.ApplyInto:
		return nil, array.ApplyInto(a, o, r.operands(o, a, args[1:]))
	case wire.Index:
		return a.Index(withNewAxes(args[1:])...), nil
	case wire.SetIndex:
		return nil, a.SetIndex(r.stored(args[1]), withNewAxes(args[2:])...)
	case wire.Assign:
		return nil, a.Assign(r.stored(args[1]))
	case wire.MatMul:
		return a.MatMul(r.stored(args[1]).(*array.Array)), nil
	}
	if a.Rank() == 0 { // an element stays pending, and so fuses
		return a.Index(), nil
	}
	return a.Copy(), nil
}

// operands readies those of an operation, which writes to lead if that is not nil.
func (r *reader) operands(o op.Op, lead *array.Array, operands []any) []any {
	for _, operand := range operands {
		if a, isArray := operand.(*array.Array); isArray {
			lead = a
		}
	}
	for i, operand := range operands {
		e, isElement := operand.(element)
		switch {
		case !isElement:
		// Beside such an array a constant gives the same result, except as an exponent.
		case isPlainCPU(lead) && (o != op.Pow || i == 0):
			operands[i] = array.Typed(e.dtype, e.bits)
		default:
			stored := r.temporary(e.store())
			if operands[i] = stored; lead == nil {
				lead = stored
			}
		}
	}
	return operands
}
