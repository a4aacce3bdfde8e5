package backendtest

import (
	"iter"

	"ndbridge/internal/layout"
)

// arrangement lays a shape out in memory, at positions that are not negative.
type arrangement func(shape []int) layout.Layout

func contiguous(shape []int) layout.Layout { return layout.Dense(shape, nil) }

func transposed(shape []int) layout.Layout { return layout.Dense(shape, layout.Reversed(len(shape))) }

// shifted is contiguous from an offset.
func shifted(offset int) arrangement {
	return func(shape []int) layout.Layout {
		l := contiguous(shape)
		l.Offset = offset
		return l
	}
}

// reversed runs backwards along every axis.
func reversed(shape []int) layout.Layout {
	l := shifted(guard)(shape)
	for axis, extent := range shape {
		l = l.Slice(axis, extent-1, extent, -1)
	}
	return l
}

// spaced leaves a gap after each element.
func spaced(shape []int) layout.Layout {
	l := shifted(1)(shape)
	for axis := range shape {
		l.Strides[axis] *= 2
	}
	return l
}

// padded leaves a gap after each contiguous row.
func padded(shape []int) layout.Layout {
	wider := append([]int(nil), shape...)
	last := len(shape) - 1
	wider[last] += guard
	return contiguous(wider).Slice(last, 1, shape[last], 1)
}

// repeated broadcasts along one axis, which may count from the end.
func repeated(axis int) arrangement {
	return func(shape []int) layout.Layout {
		l := shifted(2)(shape)
		l.Strides[(axis+len(shape))%len(shape)] = 0
		return l
	}
}

// uniform broadcasts one element.
func uniform(shape []int) layout.Layout {
	return layout.Layout{Shape: shape, Strides: make([]int, len(shape)), Offset: 1}
}

// points yields, for each index of a shape in C order, its position in each of
// the layouts.
func points(shape []int, layouts []layout.Layout) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index, positions := make([]int, len(shape)), make([]int, len(layouts))
		for range layout.Size(shape) {
			for slot, l := range layouts {
				position := l.Offset
				for axis, stride := range l.Strides {
					position += index[axis] * stride
				}
				positions[slot] = position
			}
			if !yield(positions) {
				return
			}
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if index[axis] = (index[axis] + 1) % shape[axis]; index[axis] != 0 {
					break
				}
			}
		}
	}
}
