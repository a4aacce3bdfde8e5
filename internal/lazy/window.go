package lazy

import "unsafe"

// Window returns the address of the array's first element, for a caller that
// reads, or also writes, single elements by itself. It holds until the next
// operation on the engine other than making a view, releasing another handle, or
// one that is done at once.
//
// It never waits or computes, and gives nil if the elements are pending, not in
// the host's memory, or borrowed (a mapped file may fault), or if a write would
// change a pending value.
func (a *Array) Window(writing bool) unsafe.Pointer {
	s := a.storage
	e := s.engine
	if e.stepper.Stepper == nil || !e.mu.TryLock() {
		return nil
	}
	defer e.unlock()
	if a.Released() || s.Pending != nil || s.giveBack != nil || s.Bytes == 0 {
		return nil
	}
	if writing {
		if s.mayHaveReaders() || !a.Writable() {
			return nil
		}
		s.noteWrite()
	}
	return unsafe.Add(s.memory.Host, a.Offset*a.Type.Size())
}
