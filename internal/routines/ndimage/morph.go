package ndimage

import (
	"cmp"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/layout"
)

// morph is a binary erosion or dilation, of arrays of uint8 that hold 0 or 1.
type morph struct {
	filter
	taps    taps
	op      backend.StencilOp
	mask    *array.Array // or nil
	outside bool
}

func morphed(name string, a *array.Array, options BinaryOptions, ops ...backend.StencilOp) *array.Array {
	operands := []*array.Array{a}
	if options.Mask != nil {
		operands = append(operands, options.Mask)
	}
	return array.Compose(name, operands, func(in []*array.Array) *array.Array {
		if a.DType().Is(dtype.Complex) {
			return array.Invalid(errs.ErrDType, "not defined for complex numbers")
		} else if mask := options.Mask; mask != nil && !slices.Equal(mask.Shape(), a.Shape()) {
			return array.Invalid(errs.ErrShape, "the mask has shape %v, and the array %v", mask.Shape(), a.Shape())
		}
		f, err := newFilter(a, FilterOptions{Axes: options.Axes, Origins: options.Origins, Borders: []Border{BorderConstant}})
		if err != nil {
			return array.Failed(err)
		}
		t, err := f.structure(options.Structure)
		state := in[0].NotEqual(false).AsType(array.Uint8).OrFail(err)
		for _, op := range ops {
			if state.Size() == 0 {
				break
			}
			m := morph{filter: f, taps: t, op: op, outside: options.Outside}
			if op == backend.StencilMax {
				m.taps = t.reflected()
			}
			if options.Mask != nil {
				m.mask = in[1].As(array.Bool)
			}
			if options.Iterations < 0 && m.floods(state) {
				state = m.flood(state)
			} else {
				state = iterate(state, cmp.Or(options.Iterations, 1), m.step)
			}
		}
		return state.AsType(array.Bool).Dense()
	})
}

func (m morph) step(state *array.Array) *array.Array {
	var next *array.Array
	if len(m.taps.places) == 0 {
		next = full(state, m.op == backend.StencilMin, array.Uint8, state.Shape())
	} else {
		next = m.taps.combine(m.taps.extend(state, m.filter, m.outside), m.op, 0)
	}
	if m.mask == nil {
		return next
	}
	// The mask comes last, so that the result is in the state's scope.
	return array.Compose("", []*array.Array{next, state, m.mask}, func(in []*array.Array) *array.Array {
		return array.Where(in[2], in[0], in[1])
	})
}

// floods reports whether a value, once in a connected part of the mask, spreads through all of it.
func (m morph) floods(state *array.Array) bool {
	t := m.taps
	centred := !slices.ContainsFunc(t.shape, func(n int) bool { return n != 3 }) && !slices.ContainsFunc(t.before, func(n int) bool { return n != 1 })
	return centred && slices.Contains(t.places, layout.Size(t.shape)/2) && slices.Equal(t.places, t.reflected().places) &&
		isLabelable(state.Shape())
}

// flood gives what endless steps would, in a time that does not depend on how many they are.
func (m morph) flood(state *array.Array) *array.Array {
	open, spreading := m.mask, m.op == backend.StencilMax
	if open == nil {
		open = full(state, true, array.Bool, state.Shape())
	}
	labels, count := components(open, &m.taps)
	seeded := array.Where(m.step(state).Equal(spreading), labels, 0)
	reached := seeded.Ravel().Tally(count+1, nil).Greater(0)
	return array.Where(open, reached.Lookup(labels).Equal(spreading).AsType(array.Uint8), state)
}

// structure lists a structure's taps. Without one, they are the element and its nearest neighbours.
func (f filter) structure(structure *array.Array) (taps, error) {
	if structure != nil {
		return f.footprint(structure)
	}
	t, err := f.box(slices.Repeat([]int{3}, len(f.axes)))
	if err == nil {
		err = checkRoom(t.shape)
	}
	centre, stride := 0, 1
	for range f.axes {
		centre, stride = centre+stride, 3*stride
	}
	for t.places = []int{centre}; stride > 1 && err == nil; {
		stride /= 3
		t.places = append(t.places, centre-stride, centre+stride)
	}
	slices.Sort(t.places)
	return t, err
}

// iterate takes so many steps, or, if that is negative, as many as change anything.
func iterate(state *array.Array, steps int, step func(*array.Array) *array.Array) *array.Array {
	// A comparison waits for the device, so only some steps have one.
	const stepsPerCheck = 8
	state = state.Compose("", func(own *array.Array) *array.Array { return own })
	var landmark *array.Array // Meeting it again shows a cycle, as in Brent's method.
	landmarkStep := 0
	for done := 1; steps < 0 || done <= steps; done++ {
		previous := state
		state = previous.Compose("", step)
		if done%stepsPerCheck == 0 && state.Err() == nil {
			if settled, err := equal(state, previous); settled || err != nil {
				return state.OrFail(err)
			} else if err := host.Poll(); err != nil {
				return array.Failed(err)
			}
			if landmark != nil {
				if cycles, err := equal(state, landmark); err != nil {
					return array.Failed(err)
				} else if cycles && steps < 0 {
					return array.Invalid(errs.ErrValue, "the result never settles under this structure: give a number of iterations")
				} else if cycles {
					steps = done + (steps-done)%(done-landmarkStep)
				}
			}
			if done&(done-1) == 0 {
				landmark, landmarkStep = state.Copy(), done
			}
		}
		if previous.Release(); state.Err() != nil {
			break
		}
	}
	return state
}

func equal(a, b *array.Array) (bool, error) {
	same := array.Compose("", []*array.Array{a, b}, func(in []*array.Array) *array.Array { return in[0].Equal(in[1]).All() })
	defer same.Release()
	return array.Item[bool](same)
}
