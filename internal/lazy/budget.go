package lazy

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
)

const (
	// Beyond what their values would take, a device's pending results may keep
	// budgetBytes alive between them. Large ones may keep budgetFactor times
	// their own size, so that an expression of large arrays is not cut.
	budgetBytes  = 64 << 20
	budgetFactor = 12

	// nodeBytes is the Go memory of one pending operation.
	nodeBytes = int(unsafe.Sizeof(storage{}) + unsafe.Sizeof(expr{}))
)

func overBudget(excess, resultBytes int) bool {
	return excess > budgetBytes && excess/budgetFactor > resultBytes
}

// budget bounds what pending work keeps alive. An input counts even while it
// has a handle, because releasing that runs no kernel.
type budget struct {
	newest *storage // heads the list of pending storages
	// pinned is the bytes of every pending operation and of the memory that
	// those read, and trough the least that it has been since the last sweep.
	pinned, trough int

	visit   uint64     // marks the storages that a walk has counted
	counted []*storage // by the latest walk
}

func (b *budget) add(s *storage) {
	if s.expr.older = b.newest; s.expr.older != nil {
		s.expr.older.expr.newer = s
	}
	b.newest = s
	b.pinned += nodeBytes
}

func (b *budget) remove(s *storage) {
	if s.expr.newer != nil {
		s.expr.newer.expr.older = s.expr.older
	} else {
		b.newest = s.expr.older
	}
	if s.expr.older != nil {
		s.expr.older.expr.newer = s.expr.newer
	}
	s.expr.older, s.expr.newer = nil, nil
	b.unpin(nodeBytes)
}

func (b *budget) unpin(bytes int) {
	b.pinned -= bytes
	b.trough = min(b.trough, b.pinned)
}

// due spaces the sweeps, each of which looks at all that is pending.
func (b *budget) due() bool { return b.pinned > max(budgetBytes, b.trough+budgetBytes/4) }

// count returns the bytes that s keeps alive and that this visit has not yet
// counted. With orphans, it counts only the memory that has no handle.
func (b *budget) count(s *storage, orphans bool) (bytes int) {
	if s == nil || s.visit == b.visit {
		return 0
	}
	s.visit, b.counted = b.visit, append(b.counted, s)
	switch {
	case s.Pending == nil && orphans && s.held:
		return 0
	case s.Pending == nil:
		return s.Bytes
	case !orphans:
		bytes = nodeBytes
	}
	for i := range s.expr.uses {
		bytes += b.count(s.expr.uses[i].source, orphans)
	}
	return bytes
}

// forget takes back the marks of the latest walk, if undo is set.
func (b *budget) forget(undo bool) {
	for i, s := range b.counted {
		if b.counted[i] = nil; undo {
			s.visit = 0
		}
	}
	b.counted = b.counted[:0]
}

// sweep evaluates the results that do not fit the budget. The newest have the
// first claim on it, since they may be parts of an unfinished expression.
func (e *Engine) sweep() error {
	b := &e.budget
	b.visit++
	var evicted []*storage
	spent := 0
	for s := b.newest; s != nil; s = s.expr.older {
		if !s.held {
			continue
		}
		excess := max(b.count(s, false)-s.Bytes, 0)
		evict := excess > 0 && overBudget(spent+excess, s.Bytes)
		if b.forget(evict); evict {
			evicted = append(evicted, s)
		} else {
			spent += excess
		}
	}
	slices.Reverse(evicted)
	_, err := e.storeWhatFits(evicted)
	b.trough = b.pinned
	return err
}

// reclaim frees memory after an allocation has failed, and reports whether
// another try may succeed.
func (e *Engine) reclaim() (bool, error) {
	collected := collecting.Load()
	if collected {
		e.collect()
	}
	b := &e.budget
	var wasteful []*storage
	for s := b.newest; s != nil; s = s.expr.older {
		b.visit++
		if s.held && b.count(s, true) > s.Bytes {
			wasteful = append(wasteful, s)
		}
		b.forget(false)
	}
	// The small ones are likeliest to fit, and make room for the others.
	slices.SortStableFunc(wasteful, func(a, b *storage) int { return cmp.Compare(a.Bytes, b.Bytes) })
	stored, err := e.storeWhatFits(wasteful)
	return collected || stored, err
}

// storeWhatFits leaves pending the values for which there is no memory.
func (e *Engine) storeWhatFits(results []*storage) (stored bool, err error) {
	for _, s := range results {
		if err := e.store(s); err == nil {
			stored = true
		} else if !errors.Is(err, errs.ErrOutOfMemory) {
			return stored, err
		}
	}
	return stored, nil
}

// Alloc takes a block for outside code from the device's pool. It waits for the
// engine only if memory is short, to free what pending work keeps alive.
func (e *Engine) Alloc(bytes int, kind backend.Kind) (block backend.Memory, err error) {
	alloc := func() (err error) {
		block, err = e.pool.Alloc(bytes, kind)
		return err
	}
	if err = alloc(); errors.Is(err, errs.ErrOutOfMemory) {
		err = e.do(alloc)
	}
	return block, err
}

// Free takes back a block that Alloc returned.
func (e *Engine) Free(block backend.Memory) { e.pool.Free(block) }
