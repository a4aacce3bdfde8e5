package lazy

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"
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
	// idleSweepDelay is how long a release that overdraws the budget waits for the
	// next operation to sweep.
	idleSweepDelay = 50 * time.Millisecond
)

// budget bounds what pending work keeps alive: its own nodes, and orphans, which
// are storages with memory but no handle.
type budget struct {
	newest *storage // heads the list of pending storages
	// kept is the bytes of both, and trough their least since the last sweep.
	kept, trough int

	visit   uint64     // marks the storages that a walk has counted
	counted []*storage // by the latest walk
}

func (b *budget) add(s *storage) {
	x := s.expr
	if x.older, x.newer = b.newest, nil; x.older != nil {
		x.older.expr.newer = s
	}
	b.newest = s
	b.kept += nodeBytes
}

func (b *budget) remove(x *expr) {
	if x.newer != nil {
		x.newer.expr.older = x.older
	} else {
		b.newest = x.older
	}
	if x.older != nil {
		x.older.expr.newer = x.newer
	}
	x.older, x.newer = nil, nil
	b.refund(nodeBytes)
}

func (b *budget) refund(bytes int) {
	b.kept -= bytes
	b.trough = min(b.trough, b.kept)
}

// chargeIfOrphan is for a storage that has just lost its handle or gained its value.
func (b *budget) chargeIfOrphan(s *storage) {
	if !s.held && s.Pending == nil && s.readers != nil {
		s.orphan = true
		b.kept += s.Bytes
	}
}

// due spaces the sweeps, each of which looks at all that is pending.
func (b *budget) due() bool { return b.kept > max(budgetBytes, b.trough+budgetBytes/4) }

// count returns the bytes that s keeps alive and that this visit has not yet
// counted, at so many for each pending operation.
func (b *budget) count(s *storage, each int) (bytes int) {
	if s == nil || s.visit == b.visit || s.Pending == nil && !s.orphan {
		return 0
	}
	if s.visit, b.counted = b.visit, append(b.counted, s); s.orphan {
		return s.Bytes
	}
	for i := range s.expr.uses {
		bytes += b.count(s.expr.uses[i].source, each)
	}
	return bytes + each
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
		excess := max(b.count(s, nodeBytes)-s.Bytes, 0)
		evict := excess > 0 && spent+excess > budgetBytes && (spent+excess)/budgetFactor > s.Bytes
		if b.forget(evict); evict {
			evicted = append(evicted, s)
		} else {
			spent += excess
		}
	}
	slices.Reverse(evicted)
	_, err := e.storeWhatFits(evicted)
	b.trough = b.kept
	return err
}

// overdrawn is the set of engines in which a release has made a sweep due.
var overdrawn sync.Map

// sweepSoon leaves the sweep to the next operation, or to a timer if none comes,
// because a release must not block.
func (e *Engine) sweepSoon() {
	if _, waiting := overdrawn.LoadOrStore(e, nil); !waiting {
		time.AfterFunc(idleSweepDelay, Settle)
	}
}

// Settle brings every device within its budget. A result that fails to evaluate
// stays pending, so its error goes to whoever reads it.
func Settle() {
	var ignored error
	defer errs.Recover(&ignored)
	for engine := range overdrawn.Range {
		ignored = engine.(*Engine).do(func() error {
			overdrawn.Delete(engine)
			return nil
		})
		if ignored != nil {
			overdrawn.Delete(engine)
		}
	}
}

// reclaim frees memory after an allocation has failed, and reports whether
// another try may succeed.
func (e *Engine) reclaim() (bool, error) {
	remembered, collected := e.memo.mask != nil, collecting.Load()
	e.memo.forget(e.memo.mask)
	e.freeRetired()
	if collected {
		e.collect()
	}
	b := &e.budget
	var wasteful []*storage
	for s := b.newest; s != nil; s = s.expr.older {
		b.visit++
		if s.held && b.count(s, 0) > s.Bytes {
			wasteful = append(wasteful, s)
		}
		b.forget(false)
	}
	// The small ones are likeliest to fit, and make room for the others.
	slices.SortStableFunc(wasteful, func(a, b *storage) int { return cmp.Compare(a.Bytes, b.Bytes) })
	stored, err := e.storeWhatFits(wasteful)
	return remembered || collected || stored, err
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
	if err == nil {
		if err = e.sendBatch(); err != nil { // a launch that waits may use the block's last contents
			e.pool.Free(block)
			return backend.Memory{}, err
		}
	}
	return block, err
}

// Free takes back a block that Alloc returned.
func (e *Engine) Free(block backend.Memory) { e.pool.Free(block) }
