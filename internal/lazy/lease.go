package lazy

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/kernel"
)

// A lease is a promise that the owner of borrowed memory leaves it alone for a time,
// as Python does during a call into Go or a block of nd.lease. Work that reads it stays
// pending meanwhile, and so fuses. When the lease ends, whatever still reads it is given
// a snapshot.

// snapshotAlignment keeps a snapshot's elements as aligned as the original's.
const snapshotAlignment = 256

// leasing lists the engines that have leases.
var leasing struct {
	sync.Mutex
	engines []*Engine
	any     atomic.Bool
}

// Lease lets work that reads a borrowed array stay pending, and reports whether that
// begins a lease. Only writes through the engine are noticed until it ends.
func (a *Array) Lease() bool {
	s := a.storage
	e := s.engine
	leasing.Lock()
	defer leasing.Unlock()
	e.lock()
	defer e.unlock()
	if !s.shared() || s.leased || s.Bytes == 0 || !a.addHandle() {
		return false
	}
	if s.leased, e.leases = true, append(e.leases, s); len(e.leases) == 1 {
		leasing.engines = append(leasing.engines, e)
	}
	leasing.any.Store(true)
	return true
}

// Leasing reports whether EndLeases has anything to do.
func Leasing() bool { return leasing.any.Load() }

// EndLeases computes the wanted arrays, and then sees to it that no work, pending or
// running, reads leased memory. A value that it fails to save keeps the error.
func EndLeases(wanted ...*Array) error {
	return endChosenLeases(func(*storage) bool { return true }, wanted)
}

// EndLease is EndLeases for the memory of one array.
func (a *Array) EndLease() error {
	return endChosenLeases(func(s *storage) bool { return s == a.storage }, nil)
}

func endChosenLeases(chosen func(*storage) bool, wanted []*Array) (err error) {
	if !Leasing() {
		return nil
	}
	leasing.Lock()
	defer leasing.Unlock()
	for _, e := range leasing.engines {
		ending := slices.DeleteFunc(slices.Clone(e.leases), func(s *storage) bool { return !chosen(s) })
		own := slices.DeleteFunc(slices.Clone(wanted), func(a *Array) bool { return a.storage.engine != e })
		if len(ending) > 0 {
			err = cmp.Or(err, e.endLeases(ending, own))
		}
	}
	leasing.engines = slices.DeleteFunc(leasing.engines, func(e *Engine) bool { return len(e.leases) == 0 })
	leasing.any.Store(len(leasing.engines) > 0)
	return err
}

func (e *Engine) endLeases(ending []*storage, wanted []*Array) error {
	err := e.do(func() error {
		if err := e.storeAll(wanted); err != nil {
			return err
		}
		// Go's dead temporaries are the usual readers. If their snapshots would start
		// the collector, it runs first, beside the kernels, and spares them.
		bytes := 0
		for _, s := range ending {
			low, high, _ := s.readSpan()
			bytes += high - low
		}
		if e.collector.dueAfter(bytes) {
			e.collect()
		}
		for _, s := range ending {
			if err := e.detachReaders(s); err != nil {
				return err
			}
		}
		return nil
	})
	e.lock()
	defer e.unlock()
	for _, s := range ending {
		// Readers are left if that failed or was stopped, or another goroutine has added some.
		if failure := s.snapshot(); failure != nil {
			lost := e.newStorage(0, backend.Plain)
			lost.failure = fmt.Errorf("the value was lost when its input went back to its owner: %w", failure)
			s.moveReaders(lost, 0)
		}
	}
	err = cmp.Or(err, backend.Drain(e.backend))
	e.leases = slices.DeleteFunc(e.leases, func(s *storage) bool { return slices.Contains(ending, s) })
	for _, s := range ending {
		s.leased = false
		s.dropHandle()
	}
	return err
}

// exposed reports whether outside code may write the memory at any time.
func (s *storage) exposed() bool { return s.shared() && !s.leased }

// mayHaveReaders reports whether a write needs the barrier, for the storage's own
// readers or for those of a lease of the same memory.
func (s *storage) mayHaveReaders() bool {
	return s.readers != nil || len(s.engine.leases) > 0 && s.shared()
}

// settleAliases evaluates the readers of other leases of the memory that s is about to change.
func (e *Engine) settleAliases(s *storage) error {
	for _, other := range e.leases {
		if _, related := distance(&other.memory, &s.memory); related && other != s {
			if _, err := e.settleReaders(other, nil, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// readSpan gives the range of bytes that pending work reads, and the size of that work's values.
func (s *storage) readSpan() (low, high, values int) {
	low = s.Bytes
	for u := s.readers; u != nil; u = u.next {
		x, size := u.reader.Pending, u.operand.Type.Size()
		first, end := u.operand.Layout(x).Span()
		if x.Code == kernel.Gather && u.operand == &x.Args[0] {
			first, end, size = 0, s.Bytes, 1
		}
		low, high, values = min(low, first*size), max(high, end*size), values+u.reader.Bytes
	}
	return min(low, high) &^ (snapshotAlignment - 1), high, values
}

// detachReaders stores the values that read s, or a snapshot for them if that is no larger.
func (e *Engine) detachReaders(s *storage) error {
	if low, high, values := s.readSpan(); values+snapshotAlignment > high-low {
		return s.snapshot()
	}
	for s.readers != nil {
		if err := e.store(s.readers.reader); err != nil {
			return err
		}
	}
	return nil
}

// snapshot gives the readers, if there are any, a copy of what they read.
func (s *storage) snapshot() error {
	if s.readers == nil {
		return nil
	}
	low, high, _ := s.readSpan()
	copied := s.engine.newStorage(high-low, backend.Plain)
	err := copied.allocate()
	if err == nil {
		err = s.engine.backend.Copy(copied.memory, 0, s.memory, low, high-low)
	}
	if err != nil {
		copied.dropHandle()
		return err
	}
	s.moveReaders(copied, low)
	return nil
}

// moveReaders has them read a new storage that starts at a byte of s, and leaves it to them.
func (s *storage) moveReaders(to *storage, start int) {
	to.readers, s.readers = s.readers, nil
	for u := to.readers; u != nil; u = u.next {
		u.source, u.operand.Node = to, &to.Node
		u.operand.Offset -= start / u.operand.Type.Size()
	}
	to.dropHandle()
}
