package ndimage //bridge:export

import (
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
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

// BinaryFillHoles makes true whatever cannot be reached from outside the array, by steps of
// the structure through elements that are zero. The options choose only those steps.
func BinaryFillHoles(a *array.Array, options BinaryOptions) *array.Array {
	return a.Compose("binary_fill_holes", func(a *array.Array) *array.Array {
		if options.Iterations != 0 || options.Mask != nil || options.Outside {
			return array.Invalid(errs.ErrValue, "takes only axes, origins and a structure")
		}
		options.Iterations, options.Mask, options.Outside = -1, a.LogicalNot(), true
		return BinaryDilation(full(a, false, array.Bool, a.Shape()), options).LogicalNot()
	})
}
