package array //bridge:export

import "sync"

// Scope releases temporaries together. An operation's result belongs to the
// scope of its first operand that has one. The zero Scope is ready to use.
type Scope struct {
	mu     sync.Mutex
	arrays []*Array
}

// Use returns a view of a that belongs to the scope, and so brings into it all
// that is made from that view. The array a itself stays the caller's.
func (s *Scope) Use(a *Array) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	view := a.device.blank()
	return view.finish("use", s, a.view.View(&view.view, a.view.Type, a.view.Layout))
}

// Own moves an array into the scope, and returns it.
func (s *Scope) Own(a *Array) *Array {
	if a == nil || a.scope.Load() == s {
		return a
	}
	a.scope.Store(s)
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arrays = append(s.arrays, a)
	}
	return a
}

// Keep takes an array out of the scope, so that it outlives it, and returns it.
func (s *Scope) Keep(a *Array) *Array {
	if a != nil {
		a.scope.CompareAndSwap(s, nil)
	}
	return a
}

// Release releases the scope's arrays. The scope can then be used again.
func (s *Scope) Release() {
	if s == nil {
		return
	}
	s.mu.Lock()
	arrays := s.arrays
	s.arrays = nil
	s.mu.Unlock()
	for _, a := range arrays {
		if a.scope.Load() == s {
			a.Release()
		}
	}
}
