package main

import (
	"sync"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
	"ndbridge/pyext/wire"
)

// smallCall is room for one direct call on small cpu arrays, which then allocates nothing.
type smallCall struct {
	*array.AtOnce
	operands [4]array.Operand
	views    [4]layout.Layout
	dims     [4]layout.Dims
}

var smallCalls sync.Pool

// callAtOnce returns the reply, or nil if the call needs callDirect. In either case it
// releases some handles, of which the last may pass to the result.
func callAtOnce(function int, request, released, reply []int64) (_ []int64, keptWindows bool) {
	r := reader{words: request}
	c, o := roomFor(function, &r)
	if c == nil {
		handles.releaseArrays(released)
		return nil, false
	}
	var donor []int64
	if function == wire.Apply || function == wire.Copy || function == wire.Index { // which keep the GIL
		donor = released[max(len(released)-1, 0):]
	}
	if handles.releaseArrays(released[:len(released)-len(donor)]); len(donor) > 0 {
		c.Donor = handles.array(int(donor[0]))
	}
	switch operands := c.read(&r); {
	case operands == nil || !c.run(function, o, operands):
		reply = nil
	case function == wire.ApplyInto || function == wire.Assign:
		reply = append(reply, wire.None)
	case c.Array == nil:
		reply = appendElement(reply, c.Type, c.Bits)
	case c.Array == c.Donor:
		reply, donor = appendHeldArray(reply, int(donor[0]), c.Array), nil
	default:
		reply = appendArray(reply, c.Array)
	}
	c.Donor, keptWindows = nil, function != wire.Apply || !c.LeftPending()
	smallCalls.Put(c)
	handles.releaseArrays(donor)
	return reply, keptWindows
}

// roomFor returns nil for a function that never runs at once. It reads any operation.
func roomFor(function int, r *reader) (c *smallCall, o op.Op) {
	switch function {
	case wire.Apply, wire.ApplyInto:
		o = op.Op(r.word())
	case wire.Assign, wire.Copy, wire.MatMul, wire.Index:
	default:
		return nil, o
	}
	if c, _ = smallCalls.Get().(*smallCall); c == nil {
		if work, err := array.NewAtOnce(); err == nil {
			c = &smallCall{AtOnce: work}
		}
	}
	return c, o
}

func (c *smallCall) run(function int, o op.Op, operands []array.Operand) bool {
	switch function {
	case wire.Apply:
		return c.Apply(o, operands)
	case wire.ApplyInto:
		return c.ApplyInto(&operands[0], o, operands[1:])
	case wire.Assign:
		return c.Assign(&operands[0], &operands[1])
	case wire.Copy:
		return c.Copy(&operands[0])
	case wire.Index:
		return len(operands) == 2 && c.Take(&operands[0], &operands[1])
	}
	return c.MatMul(&operands[0], &operands[1])
}

// read returns nil unless the work takes every operand, and one is an array or an element.
func (c *smallCall) read(r *reader) []array.Operand {
	count, hasArray := 0, false
	for ; len(r.words) > 0; count++ {
		if count == len(c.operands) {
			return nil
		}
		o := &c.operands[count]
		switch tag := r.word(); tag {
		case wire.Array, wire.View:
			if hasArray = true; !o.SetArray(handles.array(r.word())) || !c.Takes(o.Array) {
				return nil
			}
			if tag == wire.View {
				r.cut(&c.views[count], o.Part, &c.dims[count])
				o.Part = &c.views[count]
			}
		case wire.Element, wire.Typed:
			e := r.element()
			o.Array, o.Type, o.Bits, o.Weak, hasArray = nil, e.dtype, e.bits, false, hasArray || tag == wire.Element
		case wire.Float:
			o.Array, o.Type, o.Bits, o.Weak = nil, dtype.Float64, dtype.Bits{uint64(r.word())}, true
		case wire.Int:
			o.Array, o.Type, o.Bits, o.Weak = nil, dtype.Int64, dtype.Bits{uint64(r.word())}, true
		default:
			return nil
		}
	}
	if !hasArray {
		return nil
	}
	return c.operands[:count]
}
