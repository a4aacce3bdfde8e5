package bridge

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
		return failed(err)
	}
	view := &Array{device: a.device}
	return view.made("use", s, a.view.View(&view.view, a.view.Type, a.view.Layout))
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

// compose builds one operation from others. It calls steps with views of the
// operands, which are all on one device, and afterwards releases everything
// made from those but the result.
func compose(name string, operands []*Array, steps func(operands []*Array) *Array) *Array {
	return composeMany(name, operands, func(operands []*Array) []*Array { return []*Array{steps(operands)} })[0]
}

// composeMany is compose for several results. After an error, it returns one
// failed array.
func composeMany(name string, operands []*Array, steps func(operands []*Array) []*Array) []*Array {
	if err := firstError(operands...); err != nil {
		return []*Array{failed(err)}
	}
	var temporaries Scope
	defer temporaries.Release()
	var home *Scope
	views := make([]*Array, len(operands))
	for i, a := range operands {
		if err := operands[0].device.holds(a); err != nil {
			return []*Array{failed(during(name, err))}
		}
		if views[i] = temporaries.Use(a); views[i].err != nil {
			return views[i : i+1]
		}
		if home == nil {
			home = a.scope.Load()
		}
	}
	results := steps(views)
	if err := firstError(results...); err != nil {
		return []*Array{failed(during(name, err))}
	}
	for _, result := range results {
		home.Own(result)
	}
	return results
}

// compose is the function of that name for one operand.
func (a *Array) compose(name string, steps func(a *Array) *Array) *Array {
	return compose(name, []*Array{a}, func(in []*Array) *Array { return steps(in[0]) })
}

// composeAlong also resolves an axis.
func (a *Array) composeAlong(name string, axis int, steps func(a *Array, axis int) *Array) *Array {
	return a.compose(name, func(a *Array) *Array {
		axis, err := a.axis(axis)
		if err != nil {
			return failed(err)
		}
		return steps(a, axis)
	})
}

// unless returns the array, or the failure of the step that wrote to it.
func (a *Array) unless(err error) *Array {
	if err != nil {
		return failed(err)
	}
	return a
}
