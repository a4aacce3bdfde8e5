package ndimage

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// ordered composes a filter that compares elements.
func ordered(name string, a *array.Array, options FilterOptions, steps func(*array.Array, filter) *array.Array) *array.Array {
	if a.Err() == nil && a.DType().Is(dtype.Complex) {
		return array.Failf(name, errs.ErrDType, "not defined for complex numbers")
	}
	return filtered(name, a, options, steps)
}

// window lists a window's taps, with any heights as their weights.
func (f filter) window(w Window) (t taps, err error) {
	if w.Footprint != nil {
		t, err = f.footprint(w.Footprint)
	} else if w.Heights != nil {
		t, err = f.fullBox(w.Heights.Shape())
	} else if w.Size, err = perAxis("sizes", w.Size, len(f.axes)); err == nil {
		t, err = f.fullBox(w.Size)
	}
	if err == nil && len(t.places) == 0 {
		err = errs.New(errs.ErrValue, "the footprint is all false")
	}
	if err != nil || w.Heights == nil {
		return t, err
	}
	heights, err := onHost[float64](w.Heights)
	if err != nil {
		return t, err
	} else if !slices.Equal(w.Heights.Shape(), t.shape) {
		return t, errs.New(errs.ErrShape, "the heights have shape %v, and the footprint %v", w.Heights.Shape(), t.shape)
	}
	for _, place := range t.places {
		t.weights = append(t.weights, heights[place])
	}
	return t, nil
}

func (f filter) fullBox(shape []int) (taps, error) {
	t, err := f.box(shape)
	if err == nil {
		err = checkRoom(shape)
	}
	if err == nil {
		t.places = spaced(0, layout.Size(shape), 1).places
	}
	return t, err
}

func (f filter) erode(a *array.Array, w Window) *array.Array {
	return f.extreme(a, w, backend.StencilMin, false)
}

func (f filter) dilate(a *array.Array, w Window) *array.Array {
	return f.extreme(a, w, backend.StencilMax, true)
}

// extreme takes minima or maxima. Over a whole box, it does so an axis at a time.
func (f filter) extreme(a *array.Array, w Window, op backend.StencilOp, reflect bool) *array.Array {
	if w.Heights == nil && w.Footprint != nil {
		counts, err := onHost[bool](w.Footprint)
		if err != nil {
			return array.Failed(err)
		} else if !slices.Contains(counts, false) && w.Footprint.Rank() == len(f.axes) {
			w = Window{Size: w.Footprint.Shape()}
		}
	}
	if w.Heights == nil && w.Footprint == nil {
		return f.separably(a, w.Size, reflect, func(f filter, a *array.Array, t taps) *array.Array { return f.extremeLine(a, t, op) })
	}
	t, err := f.window(w)
	if err != nil || a.Size() == 0 {
		return a.AsType(f.result).OrFail(err)
	} else if reflect {
		t = t.reflected()
	}
	if op == backend.StencilMin {
		for i := range t.weights {
			t.weights[i] = -t.weights[i]
		}
	}
	extended := f.extendAsNumbers(a, t)
	if t.weights == nil || a.DType().Is(dtype.Float) {
		return stored(t.combine(extended, op, 0), f.result)
	}
	// SciPy raises the first neighbour as a float, and the others in their own dtype.
	first, others := t, t
	first.places, first.weights, others.places, others.weights = t.places[:1], nil, t.places[1:], t.weights[1:]
	best := first.combine(extended, op, 0).As(widestFloat(a)).Add(t.weights[0])
	if len(others.places) > 0 && op == backend.StencilMin {
		best = best.Minimum(others.combine(extended, op, 0).As(best.DType()))
	} else if len(others.places) > 0 {
		best = best.Maximum(others.combine(extended, op, 0).As(best.DType()))
	}
	return stored(best, f.result)
}

// extendAsNumbers casts the fill value to the array's dtype.
func (f filter) extendAsNumbers(a *array.Array, t taps) *array.Array {
	a = asNumbers(a)
	return t.extend(a, f, truncated(a.DType(), real(f.fill)))
}

// extremeLine takes minima or maxima over a box on one axis, in a time that grows as the
// logarithm of its length. The fill value counts even if the dtype does not hold it.
func (f filter) extremeLine(a *array.Array, t taps, op backend.StencilOp) *array.Array {
	if a.Size() == 0 {
		return a.AsType(f.result)
	}
	// Within twice the axis's length, any border has shown all its values.
	axis, reach := t.axes[0], 2*a.Shape()[t.axes[0]]
	before, after := min(t.before[0], reach), min(t.shape[0]-1-t.before[0], reach)
	n := before + 1 + after
	t.before, t.shape = []int{before}, []int{n}
	if a = asNumbers(a); f.borders[0].isConstant() && !holds(a.DType(), real(f.fill)) {
		a = a.As(widestFloat(a))
	}
	best := f.extendAsNumbers(a, t)
	for covered := 1; covered < n; covered *= radix {
		width := min(n, covered*radix)
		pass := spaced(axis, (width+covered-1)/covered, covered)
		pass.shape[0], pass.places[len(pass.places)-1] = width-covered+1, width-covered // The last may overlap.
		best = pass.combine(best, op, 0)
	}
	return stored(best, f.result)
}

func ranked(name string, a *array.Array, w Window, options FilterOptions, rankAmong func(n int) int) *array.Array {
	return ordered(name, a, options, func(a *array.Array, f filter) *array.Array {
		if w.Heights != nil {
			return array.Invalid(errs.ErrValue, "takes no heights")
		}
		inOrder := f
		if len(f.axes) > 0 { // The ends of the order may take a border for each axis.
			inOrder.borders = slices.Repeat(f.borders[:1], len(f.axes))
		}
		t, err := inOrder.window(w)
		if err != nil {
			return array.Failed(err)
		}
		n := len(t.places)
		switch rank := rankAmong(n); {
		case rank < 0 || rank >= n:
			return array.Invalid(errs.ErrValue, "the rank is not within the window's %d elements", n)
		case rank == 0:
			return f.ascending().extreme(a, w, backend.StencilMin, false)
		case rank == n-1:
			return f.ascending().extreme(a, w, backend.StencilMax, false)
		case !slices.Equal(f.borders, inOrder.borders):
			return array.Invalid(errs.ErrValue, "this window takes one border for all its axes")
		case a.Size() == 0:
			return a.AsType(f.result)
		default:
			return stored(t.combine(f.extendAsNumbers(a, t), backend.StencilRank, rank), f.result)
		}
	})
}

// ascending puts the filter's axes in order.
func (f filter) ascending() filter {
	sorted := f
	sorted.axes, sorted.origins, sorted.borders = slices.Sorted(slices.Values(f.axes)), nil, nil
	for _, axis := range sorted.axes {
		i := slices.Index(f.axes, axis)
		sorted.origins, sorted.borders = append(sorted.origins, f.origins[i]), append(sorted.borders, f.borders[i])
	}
	if len(f.axes) == f.rank {
		sorted.origins = f.origins // as box reads them
	}
	return sorted
}
