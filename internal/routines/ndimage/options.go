// Package ndimage filters, interpolates and labels arrays of any rank, as
// scipy.ndimage does.
package ndimage //bridge:export

import "ndbridge/internal/array"

// Border says what lies beyond the ends of an axis.
type Border uint8

// The borders, as SciPy names them, each with what it makes of 1 2 3 and the fill
// value k. Only interpolation tells the last two from their grid forms.
const (
	BorderReflect      Border = iota // 2 1 | 1 2 3 | 3 2
	BorderMirror                     // 3 2 | 1 2 3 | 2 1
	BorderNearest                    // 1 1 | 1 2 3 | 3 3
	BorderGridWrap                   // 2 3 | 1 2 3 | 1 2
	BorderGridConstant               // k k | 1 2 3 | k k
	BorderWrap                       // the first and last elements lie at one place
	BorderConstant                   // k, at any distance past an end
)

// FilterOptions are those of an image filter. The zero value filters every axis,
// reflects at the ends, centres the window and keeps the dtype.
//
// Here and in a filter's other arguments, a slice holds one value for each of the
// axes, or one for them all.
type FilterOptions struct {
	// Axes are those to filter, or nil for all.
	Axes []int
	// Borders may differ only if the filter works an axis at a time.
	Borders []Border
	// Fill lies beyond a constant border.
	Fill complex128
	// Origins move the window towards lower indices.
	Origins []int
	// DType is that of the result, and of the steps of a filter that works an axis at
	// a time. An integer drops the fraction, and wraps.
	DType *array.DType
}

// Window is the neighbourhood of an order filter, with an axis for each that is
// filtered. Its arrays may be on any device, and are read on the host.
type Window struct {
	// Size gives a box, if there is neither a footprint nor heights.
	Size []int
	// Footprint is true at the neighbours that count.
	Footprint *array.Array
	// Heights are added to the neighbours by a dilation, and subtracted by an erosion.
	Heights *array.Array
}

// Gaussian describes a Gaussian filter.
type Gaussian struct {
	// Sigmas are the standard deviations. An axis with none above 1e-15 is left alone.
	Sigmas []float64
	// Orders choose derivatives.
	Orders []int
	// Radii bound the window. If nil, they are four standard deviations.
	Radii []int
}

// BinaryOptions are those of binary morphology. The zero value takes one step, over
// the nearest neighbours on every axis.
type BinaryOptions struct {
	// Axes and Origins are as in [FilterOptions].
	Axes, Origins []int
	// Structure is true at the neighbours that count. It is read on the host.
	Structure *array.Array
	// Iterations repeats the step. If negative, it does so until nothing changes.
	Iterations int
	// Mask, if there is one, is true at the elements that may change.
	Mask *array.Array
	// Outside is the value beyond the ends.
	Outside bool
}

// SplineOptions are those of interpolation. The zero value takes the nearest element,
// reflects at the ends and keeps the dtype.
type SplineOptions struct {
	// Order is the spline's degree, up to 5: 1 is linear, and 3 is cubic.
	Order  int
	Border Border
	// Fill lies beyond a constant border, and is the value at a coordinate that is NaN.
	Fill complex128
	// Prefiltered says that the array already holds the coefficients of [SplineFilter].
	Prefiltered bool
	// DType is that of the result. An integer is the nearest that the dtype holds.
	DType *array.DType
}
