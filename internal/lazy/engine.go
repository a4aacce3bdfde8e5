// Package lazy holds storages, pending expressions and the write barrier.
//
// An Array is a counted handle on a storage, with a layout. A storage holds
// either memory or a pending elementwise expression over other storages. When a
// value is needed, package schedule says which kernels compute it. Every write
// first evaluates what still reads the old contents, so laziness never shows in
// a result.
//
// Callers validate shapes, types and devices. This package trusts them.
package lazy

import (
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

// maxTogether bounds the values that are offered to one kernel as further outputs.
const maxTogether = 8

// Engine orders all work on one device. It is safe for concurrent use.
type Engine struct {
	// Name is the device's in a profile. Set it before any work.
	Name string

	backend    backend.Backend
	pool       backend.Allocator
	info       backend.Info
	multiplier backend.Multiplier // or nil
	taker      backend.Taker      // or nil
	batcher    backend.Batcher    // nil unless launches may wait

	// retired lists the storages whose last handle has gone. While the engine is
	// busy, releasing only pushes here. So it never waits for an operation, and no
	// storage disappears in the middle of one.
	retired atomic.Pointer[storage]

	mu           sync.Mutex
	collector    collector
	budget       budget
	memo         memo
	scheduler    schedule.Scheduler
	stepper      stepper
	calculator   calculator
	freeStorages freeList[storage]
	freeExprs    freeList[expr]
	space        space
	key          []byte
	kernels      map[string]*prepared
	reductions   []*schedule.Node // that are pending, the oldest first
	together     [maxTogether]*schedule.Node
	exprs        uint64 // made so far
	// sawShared notes that the current operation used memory that outside code
	// can see, and so must finish before it returns.
	sawShared bool
	leases    []*storage // each with a handle of its own
}

// NewEngine returns an engine that takes its memory from pool.
func NewEngine(b backend.Backend, pool backend.Allocator) *Engine {
	e := &Engine{backend: b, pool: pool, info: b.Info(), kernels: map[string]*prepared{}}
	e.stepper.Stepper, _ = b.(backend.Stepper)
	e.multiplier, _ = b.(backend.Multiplier)
	e.taker, _ = b.(backend.Taker)
	if e.Pool() != nil { // another runtime's pool would not know what waits for its blocks
		e.batcher, _ = backend.As[backend.Batcher](b)
	}
	e.scheduler.GPU = e.info.GPU
	if e.info.Compiles {
		e.scheduler.Hot = e.isHot
	}
	return e
}

// Backend returns the device. Work on it belongs inside Use.
func (e *Engine) Backend() backend.Backend { return e.backend }

// do runs one operation under the lock. If memory runs out it runs it again
// after reclaiming some, so an operation allocates before it writes.
func (e *Engine) do(operation func() error) (err error) {
	e.lock()
	defer e.unlock()
	defer errs.RecoverFault(&err, debug.SetPanicOnFault(true))
	e.freeRetired()
	if e.collector.due() {
		e.collect()
	}
	e.sawShared = false
	if e.budget.due() {
		if err := e.sweep(); err != nil {
			return err
		}
	}
	err = operation()
	if err != nil && errors.Is(err, errs.ErrOutOfMemory) {
		if again, failure := e.reclaim(); failure != nil {
			err = failure
		} else if again {
			err = operation()
		}
	}
	if e.sawShared {
		err = errors.Join(err, backend.Drain(e.backend))
	}
	return err
}

func (e *Engine) lock() { host.Lock(&e.mu) }

func (e *Engine) unlock() {
	e.mu.Unlock()
	e.freeRetiredIfIdle()
}

func (e *Engine) retire(s *storage) {
	if e.mu.TryLock() {
		s.disown()
		e.unlock()
		return
	}
	for {
		s.nextRetired = e.retired.Load()
		if e.retired.CompareAndSwap(s.nextRetired, s) {
			break
		}
	}
	e.freeRetiredIfIdle()
}

// freeRetiredIfIdle leaves the work to the lock's holder, if there is one.
func (e *Engine) freeRetiredIfIdle() {
	for e.retired.Load() != nil && e.mu.TryLock() {
		e.freeRetired()
		e.mu.Unlock()
	}
}

func (e *Engine) freeRetired() {
	if e.retired.Load() == nil {
		return
	}
	for s := e.retired.Swap(nil); s != nil; {
		next := s.nextRetired
		s.nextRetired = nil
		s.disown()
		s = next
	}
}

// Use runs work with the memory of some arrays: values that are pending are
// stored first, and the written arrays pass the write barrier.
func (e *Engine) Use(reads, writes []*Array, work func(backend.Backend, backend.Scratch) error) error {
	return e.do(func() error {
		if err := e.ready(reads, writes); err != nil {
			return err
		}
		return e.primitive(func() error { return work(e.backend, backend.Scratch{Pool: e.pool}) })
	})
}

func (e *Engine) ready(reads, writes []*Array) error {
	if err := e.storeAll(reads); err != nil {
		return err
	}
	for _, a := range writes {
		if err := a.check(); err != nil {
			return err
		}
		if _, err := e.barrier(a.storage, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

// Produce makes an array with a dense layout, which fill computes from others.
func (e *Engine) Produce(out *Array, t dtype.DType, dense layout.Layout, reads []*Array,
	fill func(backend.Backend, backend.Scratch, backend.Memory) error,
) error {
	return e.create(out, t, &dense, backend.Plain, func(s *storage) error {
		err := e.storeAll(reads)
		if err == nil && s.memory.Bytes == 0 {
			err = s.allocate()
		}
		if err != nil {
			return err
		}
		return e.primitive(func() error { return fill(e.backend, backend.Scratch{Pool: e.pool}, s.memory) })
	})
}

// ProduceVector is Produce for a vector whose length fill finds, and then asks room for.
// If it does not ask, the vector is empty.
func (e *Engine) ProduceVector(out *Array, t dtype.DType, reads []*Array,
	fill func(b backend.Backend, s backend.Scratch, room func(length int) (backend.Dense, error)) error,
) error {
	vector := layout.Layout{Shape: []int{0}, Strides: []int{1}}
	return e.create(out, t, &vector, backend.Plain, func(s *storage) error {
		if err := e.storeAll(reads); err != nil {
			return err
		}
		room := func(length int) (backend.Dense, error) {
			s.deallocate() // after a lack of memory, this is a second try
			vector.Shape[0], s.Bytes = length, length*t.Size()
			err := s.allocate()
			return backend.Dense{Memory: s.memory}, err
		}
		return e.primitive(func() error { return fill(e.backend, backend.Scratch{Pool: e.pool}, room) })
	})
}

// storeAll starts from the last, whose kernel is likeliest to compute the others.
func (e *Engine) storeAll(arrays []*Array) error {
	for _, a := range arrays {
		if err := a.check(); err != nil {
			return err
		}
	}
	for i, a := range slices.Backward(arrays) {
		others := e.together[:0]
		for _, other := range arrays[max(i-maxTogether, 0):i] {
			others = append(others, &other.storage.Node)
		}
		if err := e.store(a.storage, others...); err != nil {
			return err
		}
	}
	return nil
}

// Evaluate runs what is pending for the arrays, and waits for the device.
func (e *Engine) Evaluate(arrays ...*Array) error {
	return e.Use(arrays, nil, func(b backend.Backend, _ backend.Scratch) error { return b.Finish() })
}

// Halt waits for the device and blocks all later work, because a driver may
// crash if the process exits while it is busy.
func (e *Engine) Halt() {
	e.mu.Lock()
	_ = backend.Drain(e.backend) // the process is ending either way
}

// Synchronize evaluates every value that a handle holds, but for constants, which
// would only take memory, and waits for the device.
func (e *Engine) Synchronize() error {
	return e.do(func() error {
		var held []*storage
		for s := e.budget.newest; s != nil; s = s.expr.older {
			if s.held && !s.Pending.IsConstant(s.Pending.Type) {
				held = append(held, s)
			}
		}
		for _, s := range slices.Backward(held) {
			if err := e.store(s); err != nil {
				return err
			}
		}
		return e.backend.Finish()
	})
}

// Pool returns the engine's own pool, or nil if it draws on another runtime's.
func (e *Engine) Pool() *backend.Pool {
	pool, _ := e.pool.(*backend.Pool)
	return pool
}
