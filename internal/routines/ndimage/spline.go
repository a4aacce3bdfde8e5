package ndimage

import (
	"cmp"
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

const (
	// splineMargin is how far SciPy extends an array before it finds the coefficients, under
	// the borders for which it has no exact filter.
	splineMargin = 12
	// mostSplineTaps bounds the work for one point, which no Ctrl-C can stop.
	mostSplineTaps = 1 << 20
)

var extensions = [...]backend.Extension{
	BorderReflect: backend.ExtendReflect, BorderMirror: backend.ExtendMirror, BorderNearest: backend.ExtendNearest,
	BorderGridWrap: backend.ExtendGridWrap, BorderGridConstant: backend.ExtendGridConstant,
	BorderWrap: backend.ExtendWrap, BorderConstant: backend.ExtendConstant,
}

func (o SplineOptions) check() error {
	if o.Order < 0 || o.Order > backend.MostOrder {
		return errs.New(errs.ErrValue, "the order must be from 0 to %d, not %d", backend.MostOrder, o.Order)
	} else if o.Border > BorderConstant {
		return errs.New(errs.ErrValue, "there is no border %d", o.Border)
	}
	return nil
}

// sampling is where an array is interpolated: at some points, or under an affine map.
type sampling struct {
	shape  []int
	points *array.Array
	affine *backend.Affine
	axes   []int // on which coordinates may have a fraction, or nil for all
}

func (s sampling) of(a *array.Array, options SplineOptions) *array.Array {
	result, badType := resultType(a, options.DType, options.Fill)
	_, badShape := layout.Bytes(s.shape, 1)
	if err := cmp.Or(options.check(), badType, badShape); err != nil {
		return array.Failed(err)
	}
	if s.axes == nil {
		s.axes = layout.Axes(a.Rank())
	}
	if a.Rank() == 0 || len(s.shape) == 0 {
		return array.Invalid(errs.ErrShape, "the array and the result must each have an axis")
	} else if math.Pow(float64(options.Order+1), float64(len(s.axes))) > mostSplineTaps {
		return array.Invalid(errs.ErrValue, "order %d in %d dimensions takes too many elements for each point", options.Order, len(s.axes))
	}
	return byParts(a, options.Fill, result, func(part *array.Array, fill float64, result array.DType) *array.Array {
		working := sumType(part, result)
		if a.Size() == 0 || layout.Size(s.shape) == 0 {
			return rounded(full(part, truncated(working, fill), working, s.shape), result)
		}
		return rounded(s.evaluate(asNumbers(part), options, fill, working), result)
	})
}

func (s sampling) evaluate(a *array.Array, options SplineOptions, fill float64, working array.DType) *array.Array {
	r := backend.Resample{
		Type: working, PointType: widestFloat(a), OutShape: s.shape, Orders: make([]int, a.Rank()),
		Extension: extensions[options.Border], Fill: fill, Affine: s.affine,
	}
	paddings := make([]array.Padding, a.Rank())
	for _, axis := range s.axes {
		r.Orders[axis], paddings[axis] = options.Order, array.Padding{Before: splineMargin, After: splineMargin}
	}
	if options.Order > 1 && !options.Prefiltered {
		if options.Border == BorderNearest || options.Border == BorderGridConstant {
			// As in SciPy, an integer's margin drops the fill value's fraction.
			if !holds(a.DType(), math.Trunc(fill)) && options.Border == BorderGridConstant {
				a = a.As(working)
			}
			r.Margin, a = splineMargin, pad(a, options.Border, truncated(a.DType(), fill), paddings)
		}
		a = coefficients(a, s.axes, options.Order, options.Border, working)
	}
	inputs := []*array.Array{a}
	if s.points != nil {
		if working == array.Float64 {
			s.points = s.points.As(working) // for the margin and the folding
		}
		inputs, r.PointType = append(inputs, s.points), s.points.DType()
	}
	return a.RunPrimitive(working, s.shape, inputs, func(b backend.Backend, scratch backend.Scratch, out backend.Dense) error {
		r.Scratch, r.Out, r.In, r.InType, r.InShape = scratch, out, a.Lazy().Operand(), a.DType(), a.Shape()
		if s.points != nil {
			r.Points = s.points.Lazy().Dense()
		}
		return r.Run(b)
	})
}

// coefficients inverts the sampling of a B-spline.
func coefficients(a *array.Array, axes []int, order int, border Border, result array.DType) *array.Array {
	if order < 2 || a.Err() != nil {
		return a
	}
	switch border {
	case BorderNearest:
		border = BorderReflect
	case BorderWrap, BorderConstant, BorderGridConstant:
		border = BorderMirror
	}
	precision := 0x1p-53
	if sumType(a, dtype.Part(result)) == array.Float32 {
		precision = 0x1p-24
	}
	weights := inverseSpline(order, precision)
	f := filter{axes: axes, origins: make([]int, len(axes)), borders: slices.Repeat([]Border{border}, len(axes)), result: result}
	return f.eachAxis(a, func(a *array.Array, i int) *array.Array { return f.only(i).centred(a, weights) })
}

// inverseSpline is the response of the recursive filter that SciPy runs along each line, cut
// where it has died away. As weights it lets every element be computed at once.
func inverseSpline(order int, precision float64) []float64 {
	// The B-spline at the integers 0, 1 and 2, times a constant.
	samples := [...][3]float64{2: {6, 1, 0}, 3: {4, 1, 0}, 4: {230, 76, 1}, 5: {66, 26, 1}}[order]
	// Each pole z has z + 1/z among the roots of a polynomial in these. The slowest to die is first.
	roots := []float64{-samples[0]}
	if b := samples[1]; samples[2] != 0 {
		far := (-b - math.Sqrt(b*b-4*(samples[0]-2))) / 2
		roots = []float64{(samples[0] - 2) / far, far}
	}
	pole := func(root float64) float64 { return 2 / (root - math.Sqrt(root*root-4)) }
	radius := int(math.Log(precision)/math.Log(-pole(roots[0]))) + 1
	weights, gain := make([]float64, 2*radius+1), samples[0]+2*samples[1]+2*samples[2]
	for i, root := range roots {
		z := pole(root)
		scale := gain / (z - 1/z) // of this pole's partial fraction
		if len(roots) == 2 {
			scale /= root - roots[1-i]
		}
		for k := range weights {
			weights[k] += scale * math.Pow(z, math.Abs(float64(k-radius)))
		}
	}
	return weights
}
