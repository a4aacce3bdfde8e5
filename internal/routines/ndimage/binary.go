package ndimage //bridge:export

import (
	"cmp"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// BinaryStructure makes a mask of 3 elements on each axis. It is true where at most
// connectivity of the indices are off the centre.
func BinaryStructure(d *array.Device, rank, connectivity int) *array.Array {
	var temporaries array.Scope
	defer temporaries.Release()
	distance := temporaries.Own(d.Zeros(array.Int8))
	for range rank {
		if distance = distance.ExpandDims(-1).Add(distance.Iota(3).NotEqual(1)); distance.Err() != nil {
			return array.Failed(array.WithOpName("generate_binary_structure", distance.Err()))
		}
	}
	return temporaries.Keep(distance.LessEqual(min(max(connectivity, 1), max(rank, 0))))
}

// BinaryErosion is true where all of an element's neighbours are not zero.
func BinaryErosion(a *array.Array, options BinaryOptions) *array.Array {
	return morphed("binary_erosion", a, options, backend.StencilMin)
}

// BinaryDilation is true where any of an element's neighbours, under the reflected
// structure, is not zero.
func BinaryDilation(a *array.Array, options BinaryOptions) *array.Array {
	return morphed("binary_dilation", a, options, backend.StencilMax)
}

// BinaryOpening erodes and then dilates, which removes objects smaller than the structure.
func BinaryOpening(a *array.Array, options BinaryOptions) *array.Array {
	return morphed("binary_opening", a, options, backend.StencilMin, backend.StencilMax)
}

// BinaryClosing dilates and then erodes, which fills holes smaller than the structure.
func BinaryClosing(a *array.Array, options BinaryOptions) *array.Array {
	return morphed("binary_closing", a, options, backend.StencilMax, backend.StencilMin)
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
		state := in[0].As(array.Bool).AsType(array.Uint8).OrFail(err)
		for _, op := range ops {
			if state.Size() == 0 {
				break
			}
			neighbours := t
			if op == backend.StencilMax {
				neighbours = t.reflected()
			}
			state = iterate(state, cmp.Or(options.Iterations, 1), func(state *array.Array) *array.Array {
				var next *array.Array
				if len(t.places) == 0 {
					next = full(state, op == backend.StencilMin, array.Uint8, state.Shape())
				} else {
					next = neighbours.combine(neighbours.extend(state, f, options.Outside), op, 0)
				}
				if options.Mask != nil {
					return array.Compose("", []*array.Array{next, state, in[1]}, func(in []*array.Array) *array.Array {
						return array.Where(in[2].As(array.Bool), in[0], in[1])
					})
				}
				return next
			})
		}
		return state.AsType(array.Bool).Dense()
	})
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
