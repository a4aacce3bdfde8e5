package lazy

// Flags are what an array is besides its memory, type and layout.
type Flags struct {
	IsView, ReadOnly bool
	// Frozen stops every view of the storage from being made writable.
	Frozen bool
}

// Flags describes the array for a copy of it in another Go runtime.
func (a *Array) Flags() Flags { return Flags{a.isView, a.readOnly.Load(), a.storage.readOnly.Load()} }

// SetFlags completes such a copy, before anything else can use it.
func (a *Array) SetFlags(f Flags) {
	a.isView = f.IsView
	a.readOnly.Store(f.ReadOnly)
	a.storage.readOnly.Store(f.Frozen)
}

// Alone reports whether no other handle and no outside code has the memory.
func (a *Array) Alone() bool { return a.storage.handles.Load() == 1 && !a.storage.shared() }
