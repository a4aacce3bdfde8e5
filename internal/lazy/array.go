package lazy

import (
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Array is one handle on a storage. Functions that make one fill in a zero
// Array, so that it can be part of the caller's own object; using it then keeps
// that object from the collector.
type Array struct {
	Type dtype.DType
	layout.Layout

	storage  *storage
	dims     layout.Dims
	kind     backend.Kind
	isView   bool
	readOnly atomic.Bool
	released atomic.Bool
}

var errReleased = errs.New(errs.ErrReleased, "the array was released")

// Released reports whether Release was called.
func (a *Array) Released() bool { return a.released.Load() }

func (a *Array) check() error {
	if a.released.Load() {
		return errReleased
	}
	if backing := a.storage.backing; backing != nil {
		return backing.Verify()
	}
	return nil
}

// Release gives up the handle. It never blocks, and a second call does nothing.
func (a *Array) Release() {
	if !a.released.Swap(true) {
		a.storage.dropHandle()
	}
}

func (a *Array) bind(t dtype.DType, l *layout.Layout, s *storage, kind backend.Kind) {
	a.Type, a.Layout, a.storage, a.kind = t, a.dims.Copy(l), s, kind
}

// addHandle fails if the array is released, though its storage may be in use again.
func (a *Array) addHandle() bool {
	if a.released.Load() || !a.storage.addHandle() {
		return false
	}
	if a.released.Load() {
		a.storage.dropHandle()
		return false
	}
	return true
}

// Empty makes an array with a dense layout and any contents.
func (e *Engine) Empty(out *Array, t dtype.DType, dense layout.Layout, kind backend.Kind) error {
	return e.create(out, t, &dense, kind, (*storage).allocate)
}

// View makes another handle on a's storage. The layout counts elements of t.
func (a *Array) View(out *Array, t dtype.DType, l layout.Layout) error {
	if !a.addHandle() {
		return errReleased
	}
	out.bind(t, &l, a.storage, a.kind)
	if out.isView = true; a.readOnly.Load() {
		out.readOnly.Store(true)
	}
	return nil
}

// Kind is the kind of the array's memory.
func (a *Array) Kind() backend.Kind { return a.kind }

// IsView reports whether the array was made by View.
func (a *Array) IsView() bool { return a.isView }

// SameStorage reports whether two arrays are handles on one storage.
func (a *Array) SameStorage(b *Array) bool { return a.storage == b.storage }

// Shared reports whether outside code can see the array's memory.
func (a *Array) Shared() bool { return a.storage.shared() }

// Version changes whenever the array's elements may have. It is -1 while
// outside code can change them unseen.
func (a *Array) Version() int {
	if a.Shared() {
		return -1
	}
	return int(a.storage.writes.Load())
}

// Writable reports the handle's flag. Callers enforce it.
func (a *Array) Writable() bool { return !a.readOnly.Load() }

// SetWritable changes the flag, which later views inherit. As in NumPy, a view
// cannot be made writable while the array that owns the memory is not.
func (a *Array) SetWritable(writable bool) error {
	if !a.addHandle() {
		return errReleased
	}
	defer a.storage.dropHandle()
	switch {
	case writable && a.Repeats():
		return errs.New(errs.ErrReadOnly, "cannot make a broadcast array writeable: copy it first")
	case !a.isView:
		a.storage.readOnly.Store(!writable)
	case writable && a.readOnly.Load() && a.storage.readOnly.Load():
		return errs.New(errs.ErrReadOnly, "cannot make a view of read-only memory writeable")
	}
	a.readOnly.Store(!writable)
	return nil
}

// Memory is the storage's whole block. Call it inside Use.
func (a *Array) Memory() backend.Memory { return a.storage.memory }

// Dense describes a C-contiguous array to a backend. Call it inside Use.
func (a *Array) Dense() backend.Dense { return backend.Dense{Memory: a.Memory(), Offset: a.Offset} }

// Operand describes the array to a backend. Call it inside Use.
func (a *Array) Operand() backend.Operand {
	return backend.Operand{Memory: a.Memory(), Offset: a.Offset, Strides: a.Strides}
}
