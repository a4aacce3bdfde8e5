package ndimage

import (
	"cmp"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// taps are the neighbours from which an element is made. They lie in a box.
type taps struct {
	axes    []int // of the array, for each axis of the box
	shape   []int
	before  []int     // the element's own place in the box
	places  []int     // in the box's C order
	weights []float64 // for each place, or nil
}

// box places a window over the filter's axes. It has no taps yet.
func (f filter) box(shape []int) (taps, error) {
	if len(shape) != len(f.axes) {
		return taps{}, errs.New(errs.ErrShape, "a window of %d dimensions for %d axes", len(shape), len(f.axes))
	}
	// As in SciPy, the window's axes are the chosen ones in ascending order.
	t := taps{axes: slices.Sorted(slices.Values(f.axes)), shape: shape, before: make([]int, len(shape))}
	for i, extent := range shape {
		given := slices.Index(f.axes, t.axes[i])
		if len(f.axes) == f.rank { // and so are the origins, if no axis is left out
			given = i
		}
		origin := f.origins[given]
		switch {
		case extent < 1:
			return t, errs.New(errs.ErrShape, "the window is empty")
		case origin < -(extent/2) || origin > (extent-1)/2:
			return t, errs.New(errs.ErrValue, "invalid origin %d: a window of %d takes %d to %d", origin, extent, -(extent / 2), (extent-1)/2)
		case f.borders[given] != f.borders[0]:
			return t, errs.New(errs.ErrValue, "this window takes one border for all its axes")
		}
		t.before[i] = extent/2 + origin
	}
	return t, nil
}

// footprint has a tap wherever an array is not zero.
func (f filter) footprint(footprint *array.Array) (taps, error) {
	counts, err := onHost[bool](footprint)
	if err != nil {
		return taps{}, err
	}
	t, err := f.box(footprint.Shape())
	for place, counted := range counts {
		if counted {
			t.places = append(t.places, place)
		}
	}
	return t, err
}

// spaced is n taps along an axis, a step apart, for an array that is already extended.
func spaced(axis, n, step int) taps {
	t := taps{axes: []int{axis}, shape: []int{(n-1)*step + 1}, places: make([]int, n)}
	for i := range n {
		t.places[i] = i * step
	}
	return t
}

// reflected turns the box about the element.
func (t taps) reflected() taps {
	t.before, t.places, t.weights = slices.Clone(t.before), slices.Clone(t.places), slices.Clone(t.weights)
	for i, extent := range t.shape {
		t.before[i] = extent - 1 - t.before[i]
	}
	last := layout.Size(t.shape) - 1
	for i, place := range t.places {
		t.places[i] = last - place
	}
	slices.Reverse(t.places)
	slices.Reverse(t.weights)
	return t
}

// offsets gives each tap's distance from the box's corner, in an array with some strides.
func (t taps) offsets(strides []int) []int {
	offsets := make([]int, len(t.places))
	for i, place := range t.places {
		for k, extent := range slices.Backward(t.shape) {
			offsets[i] += place % extent * strides[t.axes[k]]
			place /= extent
		}
	}
	return offsets
}

// shortRow is the length under which a row wastes most of a vector, or of a GPU's warp.
const shortRow = 32

// extend pads an array so that every tap exists. The filter's axes have one border.
func (t taps) extend(a *array.Array, f filter, fill any) *array.Array {
	if a.Err() != nil || len(t.axes) == 0 {
		return a.Dense()
	}
	shape, paddings, innermost := a.Shape(), make([]array.Padding, a.Rank()), 0
	for i, axis := range t.axes {
		if paddings[axis] = (array.Padding{Before: t.before[i], After: t.shape[i] - 1 - t.before[i]}); t.shape[i] > 1 {
			innermost = axis
		}
	}
	along, last := len(shape)-1, len(shape)-1
	if layout.Size(shape[innermost:]) < shortRow && slices.Max(shape) >= shortRow {
		for shape[along] < shortRow {
			along--
		}
		moved := paddings[along]
		paddings = append(slices.Delete(paddings, along, along+1), moved)
		a = a.MoveAxes([]int{along}, []int{last})
	}
	// Padding keeps Fortran's order, unless it is given a copy, which fuses with it.
	extended := pad(a.Dense(), f.borders[0], fill, paddings)
	if along != last {
		return extended.MoveAxes([]int{last}, []int{along})
	}
	return extended
}

func pad(a *array.Array, border Border, fill any, paddings []array.Padding) *array.Array {
	switch border {
	case BorderReflect:
		return a.Pad(array.PadSymmetric, paddings...)
	case BorderMirror:
		return a.Pad(array.PadReflect, paddings...)
	case BorderNearest:
		return a.Pad(array.PadEdge, paddings...)
	case BorderGridWrap, BorderWrap:
		return a.Pad(array.PadWrap, paddings...)
	}
	return a.PadWith(fill, paddings...)
}

func (b Border) isConstant() bool { return b == BorderConstant || b == BorderGridConstant }

// combine makes an element for each place of the box within an array, whose strides are
// positive. The result's axes lie in memory as the array's do.
func (t taps) combine(in *array.Array, op backend.StencilOp, rank int) *array.Array {
	if in.Err() != nil {
		return in
	}
	shape, strides := in.Shape(), in.Lazy().Strides
	r := backend.Stencil{
		Op: op, Type: in.DType(), Shape: []int{1}, Strides: []int{1}, Offsets: t.offsets(strides), Weights: t.weights, Rank: rank,
	}
	for i, axis := range t.axes {
		if shape[axis] -= t.shape[i] - 1; t.shape[i] > 1 && (r.Step == 0 || strides[axis] < r.Step) {
			r.Step = strides[axis]
		}
	}
	order := layout.Axes(len(shape))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strides[b], strides[a]) })
	outShape, back := make([]int, len(shape)), make([]int, len(shape))
	for i, axis := range slices.Backward(order) {
		outShape[i], back[axis] = shape[axis], i
		if strides[axis] == r.Shape[0]*r.Strides[0] {
			r.Shape[0] *= shape[axis]
		} else if shape[axis] > 1 {
			r.Shape, r.Strides = slices.Insert(r.Shape, 0, shape[axis]), slices.Insert(r.Strides, 0, strides[axis])
		}
	}
	if op == backend.StencilRank {
		slices.Sort(r.Offsets) // into the runs along which a large window slides
	}
	return in.RunPrimitive(r.Type, outShape, []*array.Array{in}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
		r.Scratch, r.Out, r.In = s, out, in.Lazy().Dense()
		return r.Run(b)
	}).Transpose(back...)
}
