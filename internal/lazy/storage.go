package lazy

import (
	"sync/atomic"

	"ndbridge/internal/device"
)

// storage lives while a handle or a pending expression refers to it.
type storage struct {
	engine *Engine
	bytes  int
	kind   device.Kind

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
	memory  device.Memory
	pending *expr
	readers *operand // heads the list of pending operands that read it
	// Pending storages are listed by age, for the budget.
	older, newer *storage
	visit        uint64
	// giveBack returns borrowed memory, and is nil for the pool's.
	giveBack func()
}

func (e *Engine) newStorage(bytes int, kind device.Kind) *storage {
	s := &storage{engine: e, bytes: bytes, kind: kind, held: true}
	s.handles.Store(1)
	return s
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
	if s.bytes > 0 {
		if s.memory, err = s.engine.pool.Alloc(s.bytes, s.kind); err == nil {
			s.engine.collector.live += s.bytes
		}
	}
	return err
}

func (s *storage) deallocate() {
	if s.giveBack != nil {
		s.giveBack()
	} else if s.memory.Bytes > 0 {
		s.engine.pool.Free(s.memory)
		s.engine.collector.live -= s.bytes
	}
	s.memory, s.giveBack = device.Memory{}, nil
}

func (s *storage) freeIfUnused() {
	if !s.held && s.readers == nil {
		s.deallocate()
		s.dropExpr()
	}
}

// setExpr makes the storage pending, and a reader of its operands.
func (s *storage) setExpr(x *expr) {
	s.pending = x
	b := &s.engine.budget
	b.add(s)
	for i := range x.operands() {
		if arg := &x.args[i]; arg.storage != nil {
			arg.reader, arg.next = s, arg.storage.readers
			if arg.next != nil {
				arg.next.previous = arg
			} else if arg.storage.pending == nil {
				b.pinned += arg.storage.bytes
			}
			arg.storage.readers = arg
		}
	}
}

func (s *storage) dropExpr() {
	x := s.pending
	if x == nil {
		return
	}
	s.pending = nil
	b := &s.engine.budget
	if b.remove(s); s.readers != nil {
		b.pinned += s.bytes
	}
	for i := range x.operands() {
		arg := &x.args[i]
		if arg.storage == nil {
			continue
		}
		if arg.previous != nil {
			arg.previous.next = arg.next
		} else {
			arg.storage.readers = arg.next
		}
		if arg.next != nil {
			arg.next.previous = arg.previous
		}
		if arg.storage.readers == nil && arg.storage.pending == nil {
			b.unpin(arg.storage.bytes)
		}
		arg.storage.freeIfUnused()
	}
}

// store gives a storage its memory, by evaluating it if it is pending.
func (e *Engine) store(s *storage) error {
	e.sawShared = e.sawShared || s.shared()
	if s.pending == nil {
		return nil
	}
	if err := e.run(s.pending, target{storage: s, layout: s.pending.layout, dtype: s.pending.dtype, fresh: true}); err != nil {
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
