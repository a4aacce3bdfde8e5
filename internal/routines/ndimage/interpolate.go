package ndimage //bridge:export

import (
	"cmp"
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// MapCoordinates interpolates at some points. The first axis of coordinates runs over the
// array's axes, and the others are the result's.
func MapCoordinates(a, coordinates *array.Array, options SplineOptions) *array.Array {
	return array.Compose("map_coordinates", []*array.Array{a, coordinates}, func(in []*array.Array) *array.Array {
		shape, points := coordinates.Shape(), in[1]
		if points.DType().Is(dtype.Complex) {
			return array.Invalid(errs.ErrDType, "coordinates cannot be complex")
		} else if len(shape) < 2 || shape[0] != a.Rank() {
			return array.Invalid(errs.ErrShape, "coordinates of shape %v for %d dimensions", shape, a.Rank())
		}
		if points.DType() != array.Float32 {
			points = points.As(widestFloat(a))
		}
		return sampling{shape: shape[1:], points: points.Dense()}.of(in[0], options)
	})
}

// AffineTransform makes an array of some shape, whose element at an index is interpolated
// at matrix × index + offset. The matrix has a row for each of a's axes, or is a vector,
// for a diagonal. It may be on any device, and is read on the host.
func AffineTransform(a, matrix *array.Array, offset []float64, shape []int, options SplineOptions) *array.Array {
	return a.Compose("affine_transform", func(a *array.Array) *array.Array {
		factors, badMatrix := onHost[float64](matrix)
		offset, badOffset := perAxis("offsets", offset, a.Rank())
		if err := cmp.Or(badMatrix, badOffset); err != nil {
			return array.Failed(err)
		}
		s := sampling{shape: shape, affine: &backend.Affine{Matrix: factors, Before: make([]float64, len(shape)), After: offset}}
		if slices.Equal(matrix.Shape(), []int{a.Rank()}) && len(shape) == a.Rank() {
			s.affine = diagonal(factors)
			for i, factor := range factors {
				if factor == 0 {
					s.affine.After[i] = offset[i]
				} else { // as SciPy rounds it
					s.affine.Before[i] = offset[i] / factor
				}
			}
		} else if !slices.Equal(matrix.Shape(), []int{a.Rank(), len(shape)}) {
			return array.Invalid(errs.ErrShape, "a matrix of shape %v cannot take %d dimensions to %d", matrix.Shape(), len(shape), a.Rank())
		}
		return s.of(a, options)
	})
}

func diagonal(factors []float64) *backend.Affine {
	n := len(factors)
	m := &backend.Affine{Matrix: make([]float64, n*n), Before: make([]float64, n), After: make([]float64, n)}
	for i, factor := range factors {
		m.Matrix[i*n+i] = factor
	}
	return m
}

func identity(n int) *backend.Affine { return diagonal(slices.Repeat([]float64{1}, n)) }

// Shift moves an array's contents towards higher indices, by a distance for each axis or
// one for them all.
func Shift(a *array.Array, distances []float64, options SplineOptions) *array.Array {
	return a.Compose("shift", func(a *array.Array) *array.Array {
		distances, err := perAxis("distances", distances, a.Rank())
		if err != nil {
			return array.Failed(err)
		}
		s := sampling{shape: a.Shape(), affine: identity(a.Rank())}
		for i, distance := range distances {
			s.affine.Before[i] = -distance
		}
		return s.of(a, options)
	})
}

// Alignment says what [Zoom] keeps in place.
type Alignment bool

// The alignments. SciPy's grid_mode chooses the second.
const (
	AlignCenters Alignment = false // the centres of the first and last elements
	AlignEdges   Alignment = true  // their outer edges
)

// Zoom stretches an array to a shape.
func Zoom(a *array.Array, shape []int, alignment Alignment, options SplineOptions) *array.Array {
	return a.Compose("zoom", func(a *array.Array) *array.Array {
		if len(shape) != a.Rank() {
			return array.Invalid(errs.ErrShape, "a shape of %d dimensions for %d", len(shape), a.Rank())
		}
		s := sampling{shape: shape, affine: identity(len(shape))}
		for i, from := range a.Shape() {
			to := shape[i]
			if alignment == AlignEdges {
				s.affine.Before[i], s.affine.After[i] = 0.5, -0.5
			} else {
				from, to = from-1, to-1
			}
			if to != 0 {
				s.affine.Matrix[i*len(shape)+i] = float64(from) / float64(to)
			}
		}
		if alignment == AlignCenters && options.Border == BorderConstant && !a.Device().FP64() {
			options.Border = BorderMirror // Only rounding takes a point outside.
		}
		return s.of(a, options)
	})
}

// Rotation describes a turn about an array's centre.
type Rotation struct {
	// Degrees run anticlockwise, if the plane's first axis points down and its second right.
	Degrees float64
	// Axes are the two of the plane, in any order, or nil for the first two.
	Axes []int
	// Expand makes the result large enough to hold all of the array.
	Expand bool
}

// Rotate turns an array in a plane.
func Rotate(a *array.Array, r Rotation, options SplineOptions) *array.Array {
	return a.Compose("rotate", func(a *array.Array) *array.Array {
		if r.Axes == nil {
			r.Axes = []int{0, 1}
		}
		plane, err := a.AxesOrAll(r.Axes)
		if err != nil {
			return array.Failed(err)
		} else if len(plane) != 2 {
			return array.Invalid(errs.ErrValue, "a plane has two axes, not %d", len(plane))
		} else if math.IsNaN(r.Degrees) || math.IsInf(r.Degrees, 0) {
			return array.Invalid(errs.ErrValue, "the angle must be finite")
		}
		n, y, x := a.Rank(), slices.Min(plane), slices.Max(plane)
		s := sampling{shape: a.Shape(), affine: identity(n), axes: []int{y, x}}
		sin, cos := sinCosDegrees(r.Degrees)
		height, width := float64(s.shape[y]), float64(s.shape[x])
		if r.Expand {
			s.shape[y] = int(math.Abs(cos*height) + math.Abs(sin*width) + 0.5)
			s.shape[x] = int(math.Abs(sin*height) + math.Abs(cos*width) + 0.5)
		}
		m, midY, midX := s.affine, float64(s.shape[y]-1)/2, float64(s.shape[x]-1)/2
		m.Matrix[y*n+y], m.Matrix[y*n+x], m.Matrix[x*n+y], m.Matrix[x*n+x] = cos, sin, -sin, cos
		m.After[y], m.After[x] = (height-1)/2-(cos*midY+sin*midX), (width-1)/2-(cos*midX-sin*midY)
		return s.of(a, options)
	})
}

// sinCosDegrees is exact at right angles.
func sinCosDegrees(degrees float64) (sin, cos float64) {
	degrees = math.Mod(degrees, 360)
	quarters := math.Round(degrees / 90)
	sin, cos = math.Sincos((degrees - 90*quarters) * (math.Pi / 180))
	for range int(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// SplineFilter gives the coefficients of the spline through an array's elements, along some
// axes, or all if they are nil. By default they are of the device's widest float.
func SplineFilter(a *array.Array, axes []int, options SplineOptions) *array.Array {
	if err := cmp.Or(a.Err(), options.check()); err != nil {
		return array.Failed(array.WithOpName("spline_filter", err))
	}
	if options.DType == nil {
		options.DType = new(widestFloat(a))
		if a.DType().Is(dtype.Complex) {
			options.DType = new(map[bool]array.DType{true: array.Complex128, false: array.Complex64}[a.Device().FP64()])
		}
	}
	return filtered("spline_filter", a, FilterOptions{Axes: axes, DType: options.DType}, func(a *array.Array, f filter) *array.Array {
		if options.Prefiltered {
			return a
		}
		return coefficients(a, f.axes, options.Order, options.Border, f.result)
	})
}
