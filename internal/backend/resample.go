package backend

import "ndbridge/internal/dtype"

// Extension says what lies beyond the ends of an axis that is resampled.
type Extension uint8

// The extensions, which are SciPy's modes of the same names.
const (
	ExtendReflect Extension = iota
	ExtendMirror
	ExtendNearest
	ExtendGridWrap
	ExtendGridConstant
	ExtendWrap
	ExtendConstant
)

// MostOrder is the highest degree of a spline.
const MostOrder = 5

// Resample evaluates the B-spline whose coefficients are In, at a point for each element
// of Out. A point gives Fill if it is NaN, or too far out to be folded back.
type Resample struct {
	Scratch
	// Type is that of Out and of the sums, and PointType that of the points.
	// Each is float32 or float64. InType may be an integer too.
	Type, PointType, InType dtype.DType
	Out                     Dense
	In                      Operand
	OutShape, InShape       []int
	Orders                  []int // the spline's degree on each axis of In
	Extension               Extension
	Fill                    float64
	// Points holds all the points' first coordinates, then their second, and so on.
	// It is read only if Affine is nil.
	Points Dense
	Affine *Affine
	// Margin is added last to the coordinates on each axis whose order is not zero.
	Margin int
}

// Affine takes an index to the point Matrix × (index + Before) + After.
type Affine struct {
	Matrix        []float64 // a row for each axis of the input
	Before, After []float64
}

// Resampler interpolates.
type Resampler interface{ Resample(Resample) error }

// Run needs a Resampler.
func (r Resample) Run(b Backend) error { return require(b, Resampler.Resample, r) }
