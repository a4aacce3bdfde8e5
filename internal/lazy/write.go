package lazy

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

const (
	// maxBystanders bounds the pending readers that a write looks at and leaves
	// pending, so that a loop of writes does not look at ever more.
	maxBystanders = schedule.MaxOps
	// leastUnstoredFill is the fewest elements for which not storing a constant
	// repays compiling the kernels that read it a second time.
	leastUnstoredFill = schedule.LeastColdFusion
)

// Assign writes x, converted and broadcast, into the elements of dst.
func (e *Engine) Assign(dst *Array, x *Expr) error { return e.AssignPart(dst, dst.Layout, x) }

// AssignPart is Assign to the view of dst that has the given layout.
func (e *Engine) AssignPart(dst *Array, part layout.Layout, given *Expr) error {
	return e.do(func() error {
		if err := dst.check(); err != nil {
			return err
		}
		s, from := dst.storage, &given.Args[0]
		// The second half of Python's a[i] += b assigns a[i] to itself.
		if a := from.Array; given.Code == kernel.Cast && a != nil && a.storage == s && a.Type == dst.Type &&
			from.As == dst.Type && from.layout().Same(part) {
			return a.check()
		}
		var known facts
		if dst.Type.Is(dtype.Integer) && !s.shared() && s.coveredBy(part, dst.Type) {
			known = factsOf(given, dst.Type)
		}
		err := e.assign(s, &part, dst.Type, given)
		if err == nil {
			s.facts = known
		}
		return err
	})
}

func (e *Engine) assign(s *storage, part *layout.Layout, t dtype.DType, given *Expr) error {
	if s.Pending == nil && !s.mayHaveReaders() && e.planStep(given, t, part) {
		s.noteWrite()
		e.runStep(s.memory.Host, part.Offset)
		return nil
	}
	x, err := e.describe(given, part)
	if err != nil || part.Size() == 0 {
		return err
	}
	if e.fold(x, t); x.IsConstant(t) && s.mayBecomeConstant(part, t) {
		s.noteWrite()
		s.deallocate()
		s.dropExpr()
		return e.define(s, x, false)
	}
	defer e.freeExprs.put(x)
	to := &target{storage: s, layout: x.Layout, dtype: t}
	if s.mirror != nil && part.Size() == 1 && x.IsConstant(t) {
		return e.writeConstant(x, to)
	}
	return e.write(&x.Expr, to)
}

// mayBecomeConstant spots the filling of a new array, as by zeros and full, and
// the update of a value that the host knows.
func (s *storage) mayBecomeConstant(filled *layout.Layout, t dtype.DType) bool {
	return (s.Bytes >= leastUnstoredFill*t.Size() || s.Pending.IsConstant(t)) && s.private() && s.readers == nil && !fusionOff.Load() &&
		(s.Pending != nil || s.writes.Load() == 0) && s.coveredBy(*filled, t)
}

func (e *Engine) write(x *schedule.Expr, to *target) error {
	s := to.storage
	if s.Pending != nil && s.readers == nil && s.coveredBy(to.layout, to.dtype) {
		// Nothing else needs the old value, so it is inlined or never computed.
		s.noteWrite()
		return e.run(x, to)
	}
	source := copiedWhole(x, to)
	spared, err := e.barrier(s, to, source)
	if err != nil {
		return err
	}
	written, at := x, to
	if source != nil && source.Pending != nil && source.Pending.Reduction != kernel.NoReduction &&
		s.readers == nil && s.private() {
		var dims layout.Dims
		if direct, ok := reductionTarget(source.Pending, &x.Args[0], to, &dims); ok {
			written, at, spared = source.Pending, &direct, true
		}
	}
	if err = e.run(written, at); err == nil && spared && source.Pending != nil {
		e.forward(source, &x.Args[0], to)
	}
	return err
}

// copiedWhole returns the pending storage whose every byte a write copies once,
// or nil. Its value survives the write, in the target.
func copiedWhole(x *schedule.Expr, to *target) *storage {
	from := &x.Args[0]
	s := storageOf(from.Node)
	if x.Code != kernel.Cast || s == nil || s.Pending == nil || s == to.storage || from.Type != to.dtype ||
		from.As != to.dtype || !s.coveredBy(from.Layout(x), from.Type) {
		return nil
	}
	return s
}

// forward redefines a pending value as a copy of where it has been written.
func (e *Engine) forward(s *storage, read *schedule.Operand, to *target) {
	x := e.newExpr(kernel.Cast, to.dtype, &layout.Layout{Shape: to.layout.Shape, Strides: read.Strides})
	x.addView(&to.storage.Node, to.dtype, &to.layout, to.dtype)
	x.Measure()
	s.dropExpr()
	s.setExpr(x)
}

// barrier readies a storage for a write to part of it, or to all if part is nil.
// Afterwards nothing pending reads that, unless for the sake of exempt alone,
// which spared reports.
func (e *Engine) barrier(s *storage, part *target, exempt *storage) (spared bool, err error) {
	if err := e.store(s); err != nil {
		return false, err
	}
	if s.noteWrite(); s.shared() {
		if err := e.settleAliases(s); err != nil {
			return false, err
		}
	}
	return e.settleReaders(s, part, exempt)
}

func (e *Engine) settleReaders(s *storage, part *target, exempt *storage) (spared bool, err error) {
	for u, bystanders := s.readers, 0; u != nil; {
		if part != nil && bystanders < maxBystanders && !u.reads(part) {
			u, bystanders = u.next, bystanders+1
			continue
		}
		// Start from a value that somebody holds, so that those between fuse
		// into it and never take memory.
		holder := u.reader.heldReader(exempt)
		if holder == nil {
			u, spared = u.next, true
			continue
		}
		if err := e.store(holder, e.holdersAfter(u, part, exempt)...); err != nil {
			return false, err
		}
		u, bystanders = s.readers, 0
	}
	return spared, nil
}

// holdersAfter lists what the barrier will store for the next few readers.
func (e *Engine) holdersAfter(u *use, part *target, exempt *storage) []*schedule.Node {
	holders := e.together[:0]
	for n := 0; u.next != nil && n < maxTogether; n++ {
		u = u.next
		if holder := u.reader.heldReader(exempt); holder != nil && (part == nil || u.reads(part)) {
			holders = append(holders, &holder.Node)
		}
	}
	return holders
}

// reads reports whether the operand may include a byte of the target.
func (u *use) reads(to *target) bool {
	x := u.reader.Pending
	if x.Code == kernel.Gather && u.operand == &x.Args[0] {
		return true
	}
	return !layout.Disjoint(to.layout, to.dtype.Size(), u.operand.Layout(x), u.operand.Type.Size(), 0)
}

// heldReader returns s or a value computed from it that has a handle, but not
// one that is reached through exempt.
func (s *storage) heldReader(exempt *storage) *storage {
	if s == exempt {
		return nil
	}
	if s.held {
		return s
	}
	for u := s.readers; u != nil; u = u.next {
		if holder := u.reader.heldReader(exempt); holder != nil {
			return holder
		}
	}
	return nil
}
