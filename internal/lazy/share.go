package lazy

import (
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

// Loan is memory that belongs to somebody else.
type Loan struct {
	Memory   backend.Memory
	ReadOnly bool
	// Private promises that nobody else reads or writes it during the loan,
	// which lets work on it stay pending.
	Private bool
	// Return, if not nil, is called once no array needs the memory. It may run
	// on any goroutine, must not wait for one that uses arrays, and is not
	// called before the device has finished with memory that is not Private.
	Return func()
	// Backing, if not nil, is asked before each operation whether the memory is still there.
	Backing Backing
}

// Backing is what lies behind memory that may go away, as a file does.
type Backing interface{ Verify() error }

// Backing returns that of the array's loan, or nil.
func (a *Array) Backing() Backing { return a.storage.backing }

// Borrow makes an array over lent memory.
func (e *Engine) Borrow(out *Array, t dtype.DType, l layout.Layout, loan Loan) {
	s := new(storage).start(e, loan.Memory.Bytes, loan.Memory.Kind)
	s.memory, s.giveBack, s.backing = loan.Memory, loan.Return, loan.Backing
	if s.giveBack == nil {
		s.giveBack, s.unowned = func() {}, true
	}
	if !loan.Private {
		s.sharers.Store(1)
	}
	s.readOnly.Store(loan.ReadOnly)
	out.bind(t, &l, s, loan.Memory.Kind)
	out.isView = true
	out.readOnly.Store(loan.ReadOnly || l.Repeats())
}

// Unowned returns the array's block if that was lent with no Return. Nothing but
// Go's collector then keeps it alive, which is too little if it is not Go's.
func (a *Array) Unowned() (block backend.Memory, is bool) {
	if s := a.storage; s.unowned {
		return s.memory, true
	}
	return block, false
}

// Export lends the array's whole block to outside code, which may read and
// write it until it calls Return. That call never blocks, and may be repeated.
func (a *Array) Export() (Loan, error) { return a.ExportAfter(backend.Backend.Finish) }

// ExportAfter is Export, where order puts the outside code's work after the device's.
func (a *Array) ExportAfter(order func(backend.Backend) error) (Loan, error) {
	s := a.storage
	loan := Loan{ReadOnly: !a.Writable()}
	err := s.engine.Use(nil, []*Array{a}, func(b backend.Backend, _ backend.Scratch) error {
		s.engine.sawShared = false // what was shared already had no work to finish
		if err := order(b); err != nil {
			return err
		}
		if !s.addHandle() {
			return errReleased
		}
		s.sharers.Add(1)
		loan.Memory, s.exported = s.memory, true
		loan.Return = sync.OnceFunc(func() {
			s.sharers.Add(-1)
			s.dropHandle()
		})
		return nil
	})
	return loan, err
}

// SnapshotForFork evaluates the array, and describes its block for a forked child,
// which gets its own copy of the memory.
func (a *Array) SnapshotForFork() (loan Loan, err error) {
	s := a.storage
	err = s.engine.Use([]*Array{a}, nil, func(backend.Backend, backend.Scratch) error {
		loan = Loan{Memory: s.memory, ReadOnly: s.giveBack != nil && s.readOnly.Load(), Private: !s.shared()}
		loan.Memory.Kind, s.exported = s.kind, true
		return nil
	})
	return loan, err
}
