package lazy

import (
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

// storage lives while a handle or a pending expression refers to it.
type storage struct {
	schedule.Node // the engine's lock guards Pending
	engine        *Engine
	kind          backend.Kind

	handles atomic.Int32
	// sharers counts the outside parties that can see the memory. While there
	// are any, the storage has no pending readers.
	sharers atomic.Int32
	// writes counts the passes through the write barrier.
	writes atomic.Int64
	// readOnly stops views from being made writable.
	readOnly    atomic.Bool
	nextRetired *storage

	// The engine's lock guards the rest.
	held    bool // by a handle, as far as the engine has heard
	memory  backend.Memory
	readers *use   // heads the list of pending operands that read it
	uses    [3]use // of its own operands, while it is pending
	// Pending storages are listed by age, for the budget.
	older, newer *storage
	visit        uint64
	// giveBack returns borrowed memory, and is nil for the pool's.
	giveBack func()
}

// use links one operand of a pending storage into the readers of its source.
type use struct {
	reader, source *storage
	previous, next *use
}

func (e *Engine) newStorage(bytes int, kind backend.Kind) *storage {
	s := &storage{engine: e, kind: kind, held: true}
	s.Bytes, s.Owner = bytes, s
	s.handles.Store(1)
	return s
}

func (s *storage) view(t dtype.DType, l layout.Layout) schedule.View {
	return schedule.View{Node: &s.Node, Type: t, Offset: l.Offset, Strides: l.Strides}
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

func (s *storage) freeIfUnused() {
	if !s.held && s.readers == nil {
		s.deallocate()
		s.dropExpr()
	}
}

// setExpr makes the storage pending, and a reader of its operands.
func (s *storage) setExpr(x *schedule.Expr) {
	s.Pending = x
	b := &s.engine.budget
	b.add(s)
	for i := range x.Operands() {
		source := storageOf(x.Args[i].Node)
		if source == nil {
			continue
		}
		u := &s.uses[i]
		if *u = (use{reader: s, source: source, next: source.readers}); u.next != nil {
			u.next.previous = u
		} else if source.Pending == nil {
			b.pinned += source.Bytes
		}
		source.readers = u
	}
}

func (s *storage) dropExpr() {
	if s.Pending == nil {
		return
	}
	s.Pending = nil
	b := &s.engine.budget
	if b.remove(s); s.readers != nil {
		b.pinned += s.Bytes
	}
	for i := range s.uses {
		u := s.uses[i]
		if u.source == nil {
			continue
		}
		if s.uses[i] = (use{}); u.previous != nil {
			u.previous.next = u.next
		} else {
			u.source.readers = u.next
		}
		if u.next != nil {
			u.next.previous = u.previous
		}
		if u.source.readers == nil && u.source.Pending == nil {
			b.unpin(u.source.Bytes)
		}
		u.source.freeIfUnused()
	}
}

// store gives a storage its memory, by evaluating it if it is pending.
func (e *Engine) store(s *storage) error {
	e.sawShared = e.sawShared || s.shared()
	if s.Pending == nil {
		return nil
	}
	if err := e.run(s.Pending, target{storage: s, layout: s.Pending.Layout, dtype: s.Pending.Type, fresh: true}); err != nil {
		return err
	}
	s.dropExpr()
	return nil
}

// barrier readies a storage for a write: nothing pending reads it afterwards.
func (e *Engine) barrier(s *storage) error {
	if err := e.store(s); err != nil {
		return err
	}
	s.writes.Add(1)
	for s.readers != nil {
		// Start from a value that somebody holds, so that those between fuse
		// into it and never take memory.
		reader := s.readers.reader
		for !reader.held {
			reader = reader.readers.reader
		}
		if err := e.store(reader); err != nil {
			return err
		}
	}
	return nil
}
