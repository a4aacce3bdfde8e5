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
	a.Release()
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

func callDirect(function int, r *reader) (any, error) {
	var room [8]any
	switch function {
	case wire.Apply, wire.ApplyInto:
		return applyDirect(op.Op(r.word()), r.rest(room[:0]), function == wire.ApplyInto)
	case wire.Index:
		return r.array().Index(withNewAxes(r.rest(room[:0]))...), r.err
	case wire.SetIndex:
		a, value, index := r.array(), r.value(), withNewAxes(r.rest(room[:0]))
		if e, isElement := value.(element); isElement {
			stored := e.store()
			defer stored.Release()
			value = stored
		}
		return nil, a.SetIndex(value, index...)
	case wire.Store:
		return r.value().(element).store(), nil
	}
	return nil, nil
}

func applyDirect(o op.Op, operands []any, intoFirst bool) (any, error) {
	var lead *array.Array
	for _, operand := range operands {
		if a, isArray := operand.(*array.Array); isArray {
			lead = a
		}
	}
	var stored [3]*array.Array
	for i, operand := range operands {
		e, isElement := operand.(element)
		switch {
		case !isElement:
		// Beside such an array a constant gives the same result, except as an exponent.
		case isPlainCPU(lead) && (o != op.Pow || i == 0):
			operands[i] = array.Typed(e.dtype, e.bits)
		default:
			stored[i] = e.store()
			if operands[i] = stored[i]; lead == nil {
				lead = stored[i]
			}
		}
	}
	defer func() {
		for _, a := range stored {
			a.Release()
		}
	}()
	if intoFirst {
		return nil, array.ApplyInto(operands[0].(*array.Array), o, operands)
	}
	return array.Apply(o, operands...), nil
}
