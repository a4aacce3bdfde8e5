package lazy

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// Bounds is a range that holds all of some integers. Knowing an index array's
// spares a gather the wait for its check.
type Bounds struct{ Low, High int }

// largestBound keeps sums and products of bounds from overflowing.
const largestBound = 1<<31 - 1

// facts are what is known of a storage's elements until it is next written.
type facts struct {
	of dtype.DType // None if there are no bounds
	Bounds
	// checked is the elements that have been measured a part at a time.
	checked int
}

// within returns bounds that are small enough to keep, if type t holds them.
func (b Bounds) within(t dtype.DType) (Bounds, bool) {
	if !t.Is(dtype.Integer) || b.Low < -largestBound || b.High > largestBound {
		return b, false
	}
	least, greatest := dtype.Range(t)
	return b, int64(b.Low) >= least && (b.High < 0 || uint64(b.High) <= greatest)
}

func (s *storage) bounds(t dtype.DType) (Bounds, bool) {
	switch {
	case s.facts.of == t:
		return s.facts.Bounds, true
	case t == dtype.Bool:
		return Bounds{0, 1}, true
	case t.Is(dtype.Integer) && t.Size() <= 2:
		least, greatest := dtype.Range(t)
		return Bounds{int(least), int(greatest)}, true
	}
	return Bounds{}, false
}

func (arg *Arg) bounds() (b Bounds, known bool) {
	if !arg.As.Is(dtype.Integer) {
		return b, false
	}
	if arg.Array == nil {
		shift := 64 - 8*arg.As.Size()
		value := int(arg.Bits[0])
		if arg.As.Is(dtype.Signed) {
			value = value << shift >> shift
		}
		return Bounds{value, value}.within(arg.As)
	}
	if arg.Array.Released() {
		return b, false
	}
	if b, known = arg.Array.storage.bounds(arg.Array.Type); !known {
		return b, false
	}
	return b.within(arg.As)
}

// bounds follows the operands' through the arithmetic that indices are made with.
func (x *Expr) bounds() (Bounds, bool) {
	if x.Code == kernel.Position {
		low, high := x.Positions.Span()
		return Bounds{low, high - 1}.within(dtype.Int64)
	}
	if x.Code != kernel.Apply {
		return x.Args[0].bounds()
	}
	last := x.Op.Row().Arity - 1
	if last == 0 {
		return Bounds{}, false
	}
	a, knowsA := x.Args[last-1].bounds()
	b, knowsB := x.Args[last].bounds()
	both := knowsA && knowsB
	var result Bounds
	switch {
	case x.Op == op.Add && both:
		result = Bounds{a.Low + b.Low, a.High + b.High}
	case x.Op == op.Subtract && both:
		result = Bounds{a.Low - b.High, a.High - b.Low}
	case x.Op == op.Multiply && both:
		p, q, r, s := a.Low*b.Low, a.Low*b.High, a.High*b.Low, a.High*b.High
		result = Bounds{min(p, q, r, s), max(p, q, r, s)}
	case x.Op == op.FloorDivide && both && a.Low >= 0 && b.Low > 0:
		result = Bounds{a.Low / b.High, a.High / b.Low}
	case x.Op == op.Remainder && knowsB && b.Low > 0:
		result = Bounds{0, b.High - 1}
	case x.Op == op.BitwiseAnd && knowsB && b.Low >= 0:
		result = Bounds{0, b.High}
	case x.Op == op.Minimum && both:
		result = Bounds{min(a.Low, b.Low), min(a.High, b.High)}
	case x.Op == op.Maximum && both:
		result = Bounds{max(a.Low, b.Low), max(a.High, b.High)}
	case x.Op == op.Where && both:
		result = Bounds{min(a.Low, b.Low), max(a.High, b.High)}
	default:
		return result, false
	}
	return result.within(x.Type())
}

// factsOf returns what is known of a storage that holds x, as the integer type t.
func factsOf(x *Expr, t dtype.DType) facts {
	if b, known := x.bounds(); known {
		if _, fits := b.within(t); fits {
			return facts{of: t, Bounds: b}
		}
	}
	return facts{}
}

// noteWrite forgets what was known of the elements.
func (s *storage) noteWrite() {
	s.writes.Add(1)
	s.facts, s.mirror = facts{}, nil
	s.engine.memo.forget(s)
}

// inspect runs f on the array's storage under the lock, unless that is released.
func (a *Array) inspect(f func(s *storage)) {
	e := a.storage.engine
	e.lock()
	defer e.unlock()
	if !a.Released() {
		f(a.storage)
	}
}

// Bounds returns a range that holds every element, if one is known.
func (a *Array) Bounds() (b Bounds, known bool) {
	a.inspect(func(s *storage) { b, known = s.bounds(a.Type) })
	return b, known
}

// SetBounds notes the range that the array had at a Version. It does nothing
// unless the array is still that, and is all of its storage.
func (a *Array) SetBounds(version int, b Bounds) {
	a.inspect(func(s *storage) {
		if _, fits := b.within(a.Type); fits && version >= 0 && a.Version() == version && s.coveredBy(a.Layout, a.Type) {
			s.facts.of, s.facts.Bounds = a.Type, b
		}
	})
}

// WorthMeasuring is called before finding the array's range. It returns the
// layout of its whole storage once measuring that would cost no more than has
// been spent on parts of it.
func (a *Array) WorthMeasuring() (whole layout.Layout, worth bool) {
	const waitElements = 1 << 14 // that could be measured during the wait for the result
	a.inspect(func(s *storage) {
		if s.facts.of == a.Type || s.shared() || s.Bytes%a.Type.Size() != 0 || s.facts.checked < 0 {
			return
		}
		count := s.Bytes / a.Type.Size()
		if s.facts.checked += a.Size() + waitElements; s.facts.checked >= count && (s.Pending == nil || a.Size() == count) {
			whole, worth, s.facts.checked = layout.Dense([]int{count}, nil), true, -1
		}
	})
	return whole, worth
}
