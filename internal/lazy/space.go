package lazy

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/kernel"
	"ndbridge/internal/schedule"
)

// space simplifies a launch's index space: axes of one element go, the others
// are sorted for locality, and neighbours that every operand steps through
// evenly become one.
type space struct {
	launch backend.Launch
	order  []int
}

// arrange fills in the shape, and the strides and offsets of every operand.
func (s *space) arrange(to *target, inputs []schedule.Input) *backend.Launch {
	l := &s.launch
	l.Shape, l.Reduced = l.Shape[:0], 0
	l.Out = backend.Operand{Offset: to.layout.Offset, Strides: l.Out.Strides[:0]}
	l.Inputs = slices.Grow(l.Inputs[:0], len(inputs))[:len(inputs)]
	for i := range inputs {
		l.Inputs[i] = backend.Operand{Offset: inputs[i].Offset, Strides: l.Inputs[i].Strides[:0]}
	}

	s.choose(to, false)
	s.sortBy(to.layout.Strides)
	s.addAxes(to, false, inputs)
	if kind := to.reduction.Kind; kind != kernel.NoReduction {
		kept := len(l.Shape)
		s.choose(to, true)
		if kind == kernel.Prod { // whether it stays in range depends on the order
			axes := to.reduction.Axes
			slices.SortFunc(s.order, func(a, b int) int { return slices.Index(axes, a) - slices.Index(axes, b) })
		} else if kind != kernel.ArgMin && kind != kernel.ArgMax && len(inputs) > 0 {
			s.sortBy(inputs[0].Strides)
		}
		s.addAxes(to, true, inputs)
		l.Reduced = len(l.Shape) - kept
	}
	return l
}

func (s *space) choose(to *target, reduced bool) {
	s.order = s.order[:0]
	for axis, extent := range to.layout.Shape {
		if extent > 1 && slices.Contains(to.reduction.Axes, axis) == reduced {
			s.order = append(s.order, axis)
		}
	}
}

func (s *space) sortBy(strides []int) {
	if len(s.order) > 1 {
		slices.SortStableFunc(s.order, func(a, b int) int {
			return max(strides[b], -strides[b]) - max(strides[a], -strides[a])
		})
	}
}

// addAxes appends the chosen axes, or else one of a single element.
func (s *space) addAxes(to *target, reduced bool, inputs []schedule.Input) {
	l, shape, out := &s.launch, to.layout.Shape, to.layout.Strides
	if reduced {
		out = nil
	}
	if len(s.order) == 0 {
		// Any stride serves, so choose the one that picks the plainest kernel.
		stride := 1
		if !reduced {
			l.Out.Strides = append(l.Out.Strides, 1)
			if to.reduction.Kind != kernel.NoReduction {
				stride = 0
			}
		}
		l.Shape = append(l.Shape, 1)
		for i := range inputs {
			l.Inputs[i].Strides = append(l.Inputs[i].Strides, stride)
		}
	}
	for n, axis := range s.order {
		extent := shape[axis]
		if last := len(l.Shape) - 1; n > 0 && continues(s.order[n-1], axis, extent, out, inputs) {
			extent *= l.Shape[last]
			l.Shape, l.Out.Strides = l.Shape[:last], l.Out.Strides[:min(last, len(l.Out.Strides))]
			for i := range inputs {
				l.Inputs[i].Strides = l.Inputs[i].Strides[:last]
			}
		}
		l.Shape = append(l.Shape, extent)
		if !reduced {
			l.Out.Strides = append(l.Out.Strides, out[axis])
		}
		for i := range inputs {
			l.Inputs[i].Strides = append(l.Inputs[i].Strides, inputs[i].Strides[axis])
		}
	}
}

func continues(outer, inner, extent int, out []int, inputs []schedule.Input) bool {
	for i := range inputs {
		if inputs[i].Strides[outer] != extent*inputs[i].Strides[inner] {
			return false
		}
	}
	return out == nil || out[outer] == extent*out[inner]
}
