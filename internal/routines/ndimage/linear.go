package ndimage //bridge:export

import (
	"math/cmplx"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// CorrelateND sums each element's neighbours, times the conjugates of some weights. These
// have an axis for each that is filtered, may be on any device, and are read on the host.
// A neighbour whose weight is zero is not read.
func CorrelateND(a, weights *array.Array, options FilterOptions) *array.Array {
	return correlate("correlate", a, weights, options, false, filter.correlateAll)
}

// ConvolveND is [CorrelateND] with the weights reflected, and not conjugated.
func ConvolveND(a, weights *array.Array, options FilterOptions) *array.Array {
	return correlate("convolve", a, weights, options, true, filter.correlateAll)
}

// CorrelateAlong is [CorrelateND] for a vector of weights, and the one axis that the
// options must choose. It reads every neighbour.
func CorrelateAlong(a, weights *array.Array, options FilterOptions) *array.Array {
	return correlate("correlate1d", a, weights, options, false, filter.correlateVector)
}

// ConvolveAlong is [CorrelateAlong] with the weights reflected, and not conjugated.
func ConvolveAlong(a, weights *array.Array, options FilterOptions) *array.Array {
	return correlate("convolve1d", a, weights, options, true, filter.correlateVector)
}

func (f filter) correlateVector(a *array.Array, t taps, weights []float64) *array.Array {
	if len(t.axes) != 1 {
		return array.Invalid(errs.ErrShape, "takes one axis, not %d", len(t.axes))
	}
	return f.correlateLine(a, t, weights)
}

func correlate(name string, a, weights *array.Array, options FilterOptions, reflect bool,
	withReals func(filter, *array.Array, taps, []float64) *array.Array,
) *array.Array {
	return filtered(name, a, options, func(a *array.Array, f filter) *array.Array {
		values, err := onHost[complex128](weights)
		if err != nil {
			return array.Failed(err)
		}
		t, err := f.box(weights.Shape())
		if err != nil {
			return array.Failed(err)
		}
		if reflect {
			t = t.reflected()
			slices.Reverse(values)
		}
		re, im := make([]float64, len(values)), make([]float64, len(values))
		for i, value := range values {
			if !reflect {
				value = cmplx.Conj(value)
			}
			re[i], im[i] = real(value), imag(value)
		}
		if !weights.DType().Is(dtype.Complex) {
			return withReals(f, a, t, re)
		}
		if options.DType == nil && !f.result.Is(dtype.Complex) {
			if f.result = array.Complex128; fitsFloat32(a) || !a.Device().FP64() {
				f.result = array.Complex64
			}
		} else if !f.result.Is(dtype.Complex) {
			return array.Invalid(errs.ErrDType, "the result is complex, and cannot be %s", f.result)
		}
		x, y := withReals(f, a, t, re), withReals(f, a, t, im)
		return joinParts(x.Real().Subtract(y.Imag()), x.Imag().Add(y.Real()), f.result)
	})
}

// GaussianFilter convolves with a Gaussian or its derivatives, an axis at a time.
func GaussianFilter(a *array.Array, g Gaussian, options FilterOptions) *array.Array {
	return filtered("gaussian_filter", a, options, func(a *array.Array, f filter) *array.Array { return f.gaussian(a, g) })
}

func (f filter) gaussian(a *array.Array, g Gaussian) *array.Array {
	g, err := g.forAxes(len(f.axes))
	if err != nil {
		return array.Failed(err)
	}
	return f.eachAxis(a, func(a *array.Array, i int) *array.Array {
		if g.Sigmas[i] <= 1e-15 {
			return a
		}
		weights, err := gaussianWeights(g.Sigmas[i], g.Orders[i], g.Radii[i])
		if err != nil {
			return array.Failed(err)
		}
		return f.only(i).centred(a, weights)
	})
}

// centred correlates along the filter's one axis.
func (f filter) centred(a *array.Array, weights []float64) *array.Array {
	t, err := f.box([]int{len(weights)})
	if err != nil {
		return array.Failed(err)
	}
	return f.correlateLine(a, t, weights)
}

// UniformFilter averages over a box, an axis at a time.
func UniformFilter(a *array.Array, size []int, options FilterOptions) *array.Array {
	return filtered("uniform_filter", a, options, func(a *array.Array, f filter) *array.Array {
		return f.separably(a, size, false, filter.meanLine)
	})
}

// separably runs a pass for each axis on which a box is longer than 1.
func (f filter) separably(a *array.Array, size []int, reflect bool, pass func(filter, *array.Array, taps) *array.Array) *array.Array {
	size, err := perAxis("sizes", size, len(f.axes))
	if err != nil {
		return array.Failed(err)
	}
	return f.eachAxis(a, func(a *array.Array, i int) *array.Array {
		if size[i] == 1 {
			return a
		}
		t, err := f.only(i).box(size[i : i+1])
		if err != nil {
			return array.Failed(err)
		} else if reflect {
			t = t.reflected()
		}
		return pass(f.only(i), a, t)
	})
}

// Sobel takes a central difference along an axis, and smooths the others by 1 2 1.
func Sobel(a *array.Array, axis int, options FilterOptions) *array.Array {
	return edges("sobel", a, axis, []float64{1, 2, 1}, options)
}

// Prewitt takes a central difference along an axis, and smooths the others by 1 1 1.
func Prewitt(a *array.Array, axis int, options FilterOptions) *array.Array {
	return edges("prewitt", a, axis, []float64{1, 1, 1}, options)
}

func edges(name string, a *array.Array, axis int, smoothing []float64, options FilterOptions) *array.Array {
	return filtered(name, a, options, func(a *array.Array, f filter) *array.Array {
		axis, err := a.Axis(axis)
		if err != nil {
			return array.Failed(err)
		} else if !slices.Contains(f.axes, axis) {
			return array.Invalid(errs.ErrValue, "axis %d is not among those to filter", axis)
		}
		differences := f.only(slices.Index(f.axes, axis)).centred(a, []float64{-1, 0, 1})
		return f.eachAxis(differences, func(a *array.Array, i int) *array.Array {
			if f.axes[i] == axis {
				return a
			}
			return f.only(i).centred(a, smoothing)
		})
	})
}

// Laplace adds the second differences along the axes.
func Laplace(a *array.Array, options FilterOptions) *array.Array {
	return filtered("laplace", a, options, func(a *array.Array, f filter) *array.Array {
		return f.total(a, func(i int) *array.Array { return f.only(i).centred(a, []float64{1, -2, 1}) })
	})
}

// GaussianLaplace adds the second derivatives of a Gaussian filter, which has no orders of its own.
func GaussianLaplace(a *array.Array, g Gaussian, options FilterOptions) *array.Array {
	return filtered("gaussian_laplace", a, options, func(a *array.Array, f filter) *array.Array {
		return f.total(a, func(i int) *array.Array { return f.derivative(a, g, i, 2) })
	})
}

// GaussianGradientMagnitude is the length of the gradient of a Gaussian filter, which has
// no orders of its own.
func GaussianGradientMagnitude(a *array.Array, g Gaussian, options FilterOptions) *array.Array {
	return filtered("gaussian_gradient_magnitude", a, options, func(a *array.Array, f filter) *array.Array {
		squares := f.total(a, func(i int) *array.Array { d := f.derivative(a, g, i, 1); return d.Multiply(d) })
		if squares == a {
			return a
		}
		return stored(squares.Inexact().Sqrt(), f.result)
	})
}

// derivative differentiates along the i'th axis. As in SciPy, all axes then take its border.
func (f filter) derivative(a *array.Array, g Gaussian, i, order int) *array.Array {
	if len(g.Orders) > 0 {
		return array.Invalid(errs.ErrValue, "takes no orders")
	}
	g.Orders, f.borders = make([]int, len(f.axes)), slices.Repeat(f.borders[i:i+1], len(f.axes))
	g.Orders[i] = order
	return stored(f.gaussian(a, g), f.result).Copy()
}

// total adds a term for each axis. With none, it is the array.
func (f filter) total(a *array.Array, term func(i int) *array.Array) *array.Array {
	if len(f.axes) == 0 {
		return a
	}
	sum := term(0)
	for i := 1; i < len(f.axes); i++ {
		sum = sum.Add(term(i))
	}
	return sum
}
