package lazy

import (
	"slices"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

// storage lives while a handle or a pending expression refers to it. It is then
// recycled, so a released handle may find it in another life.
type storage struct {
	engine *Engine

	handles atomic.Int32
	// sharers counts the outside parties that can see the memory. While there
	// are any, the storage has no pending readers, unless it is leased.
	sharers atomic.Int32
	// writes counts the calls of noteWrite, which every write must make.
	writes atomic.Int64
	// readOnly stops views from being made writable.
	readOnly    atomic.Bool
	unowned     bool // lent with nobody to give it back to
	nextRetired *storage
	backing     Backing // never changes, since a borrowed storage is not recycled

	// The engine's lock guards the rest.
	schedule.Node
	kind   backend.Kind
	held   bool // by a handle, as far as the engine has heard
	orphan bool // it is charged to the budget
	inLoop bool // its expression was
	// exported says that outside code may know the memory's address.
	exported bool
	leased   bool
	failure  error // why it has no values for its readers
	memory   backend.Memory
	expr     *expr  // whose Expr is Pending
	readers  *use   // heads the list of pending operands that read it
	visit    uint64 // for the budget's walks
	facts    facts
	mirror   *mirror
	waits    int // for its single elements, since it last got a mirror
	// giveBack returns borrowed memory, and is nil for the pool's.
	giveBack func()
}

// expr is an expression with what ties it into the graph.
type expr struct {
	schedule.Expr
	dims []int // backs its shape and all its strides
	uses [3]use
	// Pending storages are listed by age, for the budget.
	older, newer *storage
}

// use links one operand of a pending storage into the readers of its source.
type use struct {
	reader, source *storage
	operand        *schedule.Operand
	previous, next *use
}

// freeList keeps the graph's objects for reuse, so an operation allocates none.
type freeList[T any] struct{ items []*T }

func (l *freeList[T]) get() *T {
	last := len(l.items) - 1
	if last < 0 {
		return new(T)
	}
	item := l.items[last]
	l.items[last], l.items = nil, l.items[:last]
	return item
}

func (l *freeList[T]) put(item *T) {
	if len(l.items) < 4*schedule.MaxOps {
		l.items = append(l.items, item)
	}
}

func (e *Engine) newStorage(bytes int, kind backend.Kind) *storage {
	return e.freeStorages.get().start(e, bytes, kind)
}

func (s *storage) start(e *Engine, bytes int, kind backend.Kind) *storage {
	if s.engine == nil {
		s.engine, s.Owner = e, s
	}
	if s.readOnly.Load() {
		s.readOnly.Store(false)
	}
	if s.writes.Load() != 0 {
		s.writes.Store(0)
	}
	s.Bytes, s.kind, s.held, s.exported, s.inLoop, s.facts = bytes, kind, true, false, false, facts{}
	s.failure, s.mirror, s.waits = nil, nil, 0
	s.handles.Add(1)
	return s
}

// storageOf returns the storage that a node is part of, or nil for none.
func storageOf(n *schedule.Node) *storage {
	if n == nil {
		return nil
	}
	return n.Owner.(*storage)
}

// addHandle fails once the last handle has gone.
func (s *storage) addHandle() bool {
	for {
		n := s.handles.Load()
		if n == 0 || s.handles.CompareAndSwap(n, n+1) {
			return n != 0
		}
	}
}

func (s *storage) dropHandle() {
	if s.handles.Add(-1) == 0 {
		s.engine.retire(s)
	}
}

func (s *storage) shared() bool { return s.sharers.Load() > 0 }

// private reports whether the storage may change its memory unseen.
func (s *storage) private() bool { return !s.exported && s.giveBack == nil }

// coveredBy reports whether a layout names each of the storage's bytes once.
func (s *storage) coveredBy(l layout.Layout, t dtype.DType) bool {
	return l.Offset == 0 && l.Size()*t.Size() == s.Bytes && l.Contiguous()
}

func (s *storage) allocate() (err error) {
	if s.Bytes > 0 {
		if s.memory, err = s.engine.pool.Alloc(s.Bytes, s.kind); err == nil {
			s.engine.collector.live += s.Bytes
		}
	}
	return err
}

func (s *storage) deallocate() {
	if s.giveBack != nil {
		s.giveBack()
	} else if s.memory.Bytes > 0 {
		s.engine.pool.Free(s.memory)
		s.engine.collector.live -= s.Bytes
	}
	s.memory, s.giveBack = backend.Memory{}, nil
}

// disown notes that the last handle has gone.
func (s *storage) disown() {
	e := s.engine
	s.held = false
	e.memo.forget(s)
	e.budget.chargeIfOrphan(s)
	if s.freeIfUnused(); e.budget.due() {
		e.sweepSoon()
	}
}

func (s *storage) freeIfUnused() {
	if s.held || s.readers != nil {
		return
	}
	if s.orphan {
		s.orphan = false
		s.engine.budget.refund(s.Bytes)
	}
	borrowed := s.giveBack != nil
	s.deallocate()
	if s.dropExpr(); !borrowed {
		s.engine.freeStorages.put(s)
	}
}

// setExpr makes a storage with no memory pending, and a reader of its operands.
func (s *storage) setExpr(x *expr) {
	s.expr, s.Pending = x, &x.Expr
	e := s.engine
	if e.budget.add(s); x.Reduction != kernel.NoReduction {
		e.reductions = append(e.reductions, &s.Node)
	}
	for i := range x.Operands() {
		source := storageOf(x.Args[i].Node)
		if source == nil {
			continue
		}
		u := &x.uses[i]
		if *u = (use{reader: s, source: source, operand: &x.Args[i], next: source.readers}); u.next != nil {
			u.next.previous = u
		}
		source.readers = u
	}
}

func (s *storage) dropExpr() {
	x := s.expr
	if x == nil {
		return
	}
	e := s.engine
	if e.budget.remove(x); x.Reduction != kernel.NoReduction {
		i := slices.Index(e.reductions, &s.Node)
		e.reductions = slices.Delete(e.reductions, i, i+1)
	}
	s.expr, s.Pending = nil, nil
	e.budget.chargeIfOrphan(s)
	for i := range x.Operands() {
		u := &x.uses[i]
		source := u.source
		if source == nil {
			continue
		}
		if u.previous != nil {
			u.previous.next = u.next
		} else {
			source.readers = u.next
		}
		if u.next != nil {
			u.next.previous = u.previous
		}
		*u = use{}
		source.freeIfUnused()
	}
	e.freeExprs.put(x)
}

// store gives a storage its memory, by evaluating it if it is pending. Its kernel
// may store some others too.
func (e *Engine) store(s *storage, others ...*schedule.Node) error {
	e.sawShared = e.sawShared || s.exposed()
	if s.Pending == nil {
		return nil
	}
	return e.run(s.Pending, &target{storage: s, layout: s.Pending.Layout, dtype: s.Pending.Type, others: others})
}
