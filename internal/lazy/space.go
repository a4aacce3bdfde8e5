package lazy

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

// space simplifies a launch's index space: axes of one element go, the others
// are sorted for locality, and neighbours that every operand steps through
// evenly become one.
type space struct {
	launch backend.Launch
	// axes has, for each axis of the launch, the fastest of the kernel's that it
	// stands for, or -1 for none.
	axes, order, strides []int
}

// arrange fills in the shape, and the strides and offsets of every operand.
func (s *space) arrange(k *schedule.Kernel, out *layout.Layout) *backend.Launch {
	l := &s.launch
	l.Shape, s.axes = l.Shape[:0], s.axes[:0]
	s.addAxes(k, ^k.Axes, out.Strides, out.Strides)
	kept := len(l.Shape)
	if k.Axes != 0 || k.Reduction != kernel.NoReduction {
		var guide []int
		if !k.Reduction.Ordered() && len(k.Inputs) > 0 {
			guide = k.Inputs[0].Strides
		}
		s.addAxes(k, k.Axes, guide, out.Strides)
	}
	rank := len(l.Shape)
	l.Reduced = rank - kept

	// For an axis of one element any stride serves, so choose the one that picks
	// the plainest kernel.
	s.strides = slices.Grow(s.strides[:0], rank*(len(k.Inputs)+1))
	l.Out.Offset, l.Out.Strides = out.Offset, s.pick(out.Strides, 1)
	if k.Reduction != kernel.NoReduction {
		l.Out.Strides = l.Out.Strides[:kept]
	}
	l.Inputs = slices.Grow(l.Inputs[:0], len(k.Inputs))[:len(k.Inputs)]
	for i := range k.Inputs {
		strides := s.pick(k.Inputs[i].Strides, 1)
		if kept < rank && s.axes[0] < 0 {
			strides[0] = 0
		}
		l.Inputs[i] = backend.Operand{Offset: k.Inputs[i].Offset, Strides: strides}
	}
	return l
}

// pick returns an operand's strides for the launch's axes.
func (s *space) pick(strides []int, otherwise int) []int {
	start := len(s.strides)
	for _, axis := range s.axes {
		stride := otherwise
		if axis >= 0 {
			stride = strides[axis]
		}
		s.strides = append(s.strides, stride)
	}
	return s.strides[start:]
}

// addAxes appends a set of the kernel's axes, sorted by any guide's strides, or
// else one axis of a single element.
func (s *space) addAxes(k *schedule.Kernel, set uint64, guide, out []int) {
	l := &s.launch
	s.order = s.order[:0]
	for axis, extent := range k.Shape {
		if extent > 1 && set>>axis&1 != 0 {
			s.order = append(s.order, axis)
		}
	}
	if len(s.order) == 0 {
		l.Shape, s.axes = append(l.Shape, 1), append(s.axes, -1)
	} else if len(s.order) > 1 && guide != nil {
		slices.SortStableFunc(s.order, func(a, b int) int { return max(guide[b], -guide[b]) - max(guide[a], -guide[a]) })
	}
	for n, axis := range s.order {
		if last := len(l.Shape) - 1; n > 0 && continues(s.order[n-1], axis, k, out) {
			l.Shape[last], s.axes[last] = l.Shape[last]*k.Shape[axis], axis
		} else {
			l.Shape, s.axes = append(l.Shape, k.Shape[axis]), append(s.axes, axis)
		}
	}
}

func continues(outer, inner int, k *schedule.Kernel, out []int) bool {
	for i := range k.Inputs {
		if strides := k.Inputs[i].Strides; strides[outer] != k.Shape[inner]*strides[inner] {
			return false
		}
	}
	return out[outer] == k.Shape[inner]*out[inner]
}
