package lazy

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/profile"
)

// The functions here do small work at once, or report false and change nothing.
// They never wait for the engine, and end no Window unless they leave a value pending.
// They decline borrowed memory, since they would not survive a fault.

// Result receives a value that is computed at once: in Bits if it has no axes, and
// otherwise in Array, which is zero until then.
type Result struct {
	Array *Array
	Type  dtype.DType
	Bits  dtype.Bits
	// Donor, if not nil, is a handle on this engine that nothing uses any more. If it alone
	// holds memory of the right size, it receives the value, and Array is set to it.
	Donor *Array
	// Pending says that the value was only recorded.
	Pending bool
}

func (e *Engine) tryLock() bool { return e.stepper.Stepper != nil && !profile.On() && e.mu.TryLock() }

// place finds memory for a result. The storage is nil for a single element.
func (e *Engine) place(out *Result, t dtype.DType, dense *layout.Layout) (*storage, unsafe.Pointer) {
	if out.Type, out.Bits = t, (dtype.Bits{}); len(dense.Shape) == 0 {
		return nil, unsafe.Pointer(&out.Bits)
	}
	bytes := layout.Size(dense.Shape) * t.Size()
	if donor := out.Donor; donor != nil && donor.storage.Bytes == bytes && donor.holdsAlone() {
		out.Array = donor
		donor.storage.noteWrite()
		return donor.storage, donor.storage.memory.Host
	}
	s := e.newStorage(bytes, backend.Plain)
	if s.allocate() != nil {
		s.dropHandle()
		return nil, nil
	}
	return s, s.memory.Host
}

// holdsAlone reports whether the array is as a new result would be, and nothing else needs its memory.
func (a *Array) holdsAlone() bool {
	s := a.storage
	return a.owned() && !a.isView && a.Writable() && s.handles.Load() == 1 && s.readers == nil &&
		s.kind == backend.Plain && !s.exported && !s.leased && !s.shared() && s.failure == nil
}

// abandon gives back what place found.
func (r *Result) abandon(s *storage) {
	if s != nil && r.Array != r.Donor {
		s.dropHandle()
	}
}

// ComputeAtOnce is Defer, where that is one step or needs no work. With now, it is Compute.
func (e *Engine) ComputeAtOnce(out *Result, x *Expr, dense *layout.Layout, now bool) bool {
	if !e.tryLock() {
		return false
	}
	defer e.unlock()
	t := x.Type()
	steps, inLoop := x.prefersStep(layout.Size(dense.Shape))
	if !steps && !now || !e.planStep(x, t, dense) {
		return !now && e.record(out, x, dense, inLoop)
	} else if e.stepper.borrows {
		return false
	}
	s, memory := e.place(out, t, dense)
	if memory == nil {
		return false
	}
	if e.runStep(memory, 0); s != nil {
		if s.inLoop = inLoop; t.Is(dtype.Integer) {
			s.facts = factsOf(x, t)
		}
		out.Array.bind(t, dense, s, backend.Plain)
	}
	return true
}

// record leaves a value pending, unless something would have to be evaluated first.
func (e *Engine) record(out *Result, given *Expr, dense *layout.Layout, inLoop bool) bool {
	t := given.Type()
	bytes := layout.Size(dense.Shape) * t.Size()
	if len(dense.Shape) == 0 || bytes == 0 || bytes > e.info.MaxAlloc || fusionOff.Load() || e.budget.due() || e.collector.due() {
		return false
	}
	for i := range given.Args {
		if a := given.Args[i].Array; a != nil && (a.Released() || a.storage.giveBack != nil || a.storage.exposed()) {
			return false
		}
	}
	x, err := e.describe(given, dense)
	if err != nil {
		return false
	}
	if x.Measure() != nil {
		e.freeExprs.put(x)
		return false
	}
	s := e.newStorage(bytes, backend.Plain)
	if s.inLoop = inLoop; t.Is(dtype.Integer) {
		s.facts = factsOf(given, t)
	}
	s.setExpr(x)
	out.Pending = true
	out.Array.bind(t, dense, s, backend.Plain)
	return true
}

// AssignAtOnce is AssignPart.
func (e *Engine) AssignAtOnce(dst *Array, part *layout.Layout, x *Expr) bool {
	if !e.tryLock() {
		return false
	}
	defer e.unlock()
	s := dst.storage
	if !dst.owned() || s.mayHaveReaders() || !e.planStep(x, dst.Type, part) || e.stepper.borrows {
		return false
	}
	s.noteWrite()
	e.runStep(s.memory.Host, part.Offset)
	return true
}

// owned reports whether the elements are stored, in the engine's own memory.
func (a *Array) owned() bool {
	return !a.Released() && a.storage.Pending == nil && a.storage.giveBack == nil
}

// MultiplyAtOnce carries out a product of two arrays, and fills in the request's memory.
func (e *Engine) MultiplyAtOnce(out *Result, dense *layout.Layout, a, b *Array, request *backend.MatMul) bool {
	if e.multiplier == nil || !e.tryLock() {
		return false
	}
	defer e.unlock()
	if !a.owned() || !b.owned() {
		return false
	}
	s, memory := e.place(out, request.Type, dense)
	if memory == nil {
		return false
	}
	request.Pool, request.A.Memory, request.B.Memory = e.pool, a.storage.memory, b.storage.memory
	request.Out.Memory = backend.Memory{Host: memory, Bytes: request.M * request.N * request.Type.Size()}
	err := e.multiplier.MatMul(*request)
	if err != nil {
		out.abandon(s)
	} else if s != nil {
		s.inLoop = true
		out.Array.bind(request.Type, dense, s, backend.Plain)
	}
	return err == nil
}

// TakeAtOnce selects from a vector by a vector of integers, if they are all in range.
func (e *Engine) TakeAtOnce(out *Result, source, indices *Arg) bool {
	if e.taker == nil || !e.tryLock() {
		return false
	}
	defer e.unlock()
	count := indices.Part.Shape[0]
	if count == 0 || count > backend.MaxStep || !source.Array.owned() || !indices.Array.owned() {
		return false
	}
	var dims layout.Dims
	t, dense := source.Array.Type, dims.Dense(indices.Part.Shape, nil)
	s, memory := e.place(out, t, &dense)
	if memory == nil {
		return false
	}
	if !e.taker.Take(memory, source.vector(), indices.vector(), source.Part.Shape[0], count) {
		out.abandon(s)
		return false
	}
	s.inLoop = true
	out.Array.bind(t, &dense, s, backend.Plain)
	return true
}

func (arg *Arg) vector() backend.Run {
	a := arg.Array
	first := unsafe.Add(a.storage.memory.Host, arg.Part.Offset*a.Type.Size())
	return backend.Run{Host: first, Stride: arg.Part.Strides[0], Type: a.Type, As: a.Type}
}
