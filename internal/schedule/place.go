package schedule

import "slices"

// span is a run of an expression's axes that all its operands step through evenly.
type span struct {
	extent, stride int
	steps          [3]int // each operand's stride
	// A view starts at this index, and stays from low to high.
	start, low, high int
}

// place finds where the operands of x lie when a kernel computes a view of it.
// It fails if the view wraps from one row to the next and an operand does not.
func (s *Scheduler) place(x *Expr, view *View, args *[3]View) bool {
	for i := range x.Operands() {
		args[i] = x.Args[i].View
	}
	shape := s.kernel.Shape
	if view.Offset == 0 && slices.Equal(view.Strides, x.Layout.Strides) && slices.Equal(shape, x.Layout.Shape) {
		return true
	}
	spans, rest := s.spansOf(x), view.Offset
	for n := range spans {
		p := &spans[n]
		p.start, rest = rest/p.stride, rest%p.stride
		p.low, p.high = p.start, p.start
	}
	for i := range x.Operands() {
		args[i].Strides = s.zeros(len(shape))
		for n := range spans {
			args[i].Offset += spans[n].start * spans[n].steps[i]
		}
	}
	for axis, stride := range view.Strides {
		// The view's first step along the axis gives the direction of them all.
		rest := view.Offset + stride
		for n := 0; n < len(spans) && stride != 0; n++ {
			p := &spans[n]
			step := rest/p.stride - p.start
			rest %= p.stride
			reach := step * (shape[axis] - 1)
			if p.low, p.high = p.low+min(reach, 0), p.high+max(reach, 0); p.low < 0 || p.high >= p.extent {
				return false
			}
			for i := range x.Operands() {
				args[i].Strides[axis] += step * p.steps[i]
			}
		}
	}
	return true
}

// spansOf lists the spans of x, the slowest in memory first.
func (s *Scheduler) spansOf(x *Expr) []span {
	spans := s.spans[:0]
	for axis, extent := range x.Layout.Shape {
		if x.Layout.Strides[axis] == 0 {
			continue
		}
		p := span{extent: extent, stride: x.Layout.Strides[axis]}
		for i := range x.Operands() {
			if strides := x.Args[i].Strides; strides != nil {
				p.steps[i] = strides[axis]
			}
		}
		spans = append(spans, p)
	}
	s.spans = spans
	slices.SortFunc(spans, func(a, b span) int { return b.stride - a.stride })
	merged := spans[:0]
	for _, p := range spans {
		last := len(merged) - 1
		if last >= 0 && merged[last].steps == [3]int{p.extent * p.steps[0], p.extent * p.steps[1], p.extent * p.steps[2]} {
			p.extent *= merged[last].extent
			merged = merged[:last]
		}
		merged = append(merged, p)
	}
	return merged
}

func (s *Scheduler) zeros(n int) []int {
	start := len(s.ints)
	s.ints = slices.Grow(s.ints, n)[:start+n]
	clear(s.ints[start:])
	return s.ints[start : start+n : start+n]
}
