// Package fft computes Fourier transforms of any length, from a backend's
// complex transforms of lengths with small factors.
package fft //bridge:export

import (
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// FFTNorm says how a transform and its inverse are scaled, where n is the length.
type FFTNorm uint8 //nolint:revive // named for package bridge

// The scalings, as NumPy names them.
const (
	NormBackward FFTNorm = iota // the inverse divides by n
	NormOrtho                   // both divide by the square root of n
	NormForward                 // the forward transform divides by n
)

// FFTOptions are those of a Fourier transform. The zero value transforms every
// axis at its own length.
type FFTOptions struct { //nolint:revive // named for package bridge
	// Axes are those to transform, or nil for all.
	Axes []int
	// Lengths is nil, or has a length for each of those axes, to which the signal
	// is cut or padded with zeros.
	Lengths []int
	Norm    FFTNorm
}

// FFT returns the discrete Fourier transform. It is complex64 for floats and
// complex numbers of that precision or less, and otherwise the device's widest
// complex type. Its time grows as n log n for every length n.
func FFT(a *array.Array, options FFTOptions) *array.Array {
	return transform("fft", a, options, false, complexAxis)
}

// IFFT undoes [FFT].
func IFFT(a *array.Array, options FFTOptions) *array.Array {
	return transform("ifft", a, options, true, complexAxis)
}

// RFFT is [FFT] for real input. Along the last of the axes it leaves out the
// negative frequencies, which mirror the others, and keeps n/2 + 1.
func RFFT(a *array.Array, options FFTOptions) *array.Array {
	if a.DType().Is(dtype.Complex) {
		return array.Failf("rfft", errs.ErrDType, "the input must be real, not %s", a.DType())
	}
	return transform("rfft", a, options, false, fromRealAxis)
}

// IRFFT undoes [RFFT]. Unless the lengths are given, it takes the last to be even.
func IRFFT(a *array.Array, options FFTOptions) *array.Array {
	if axes := options.axes(a); options.Lengths == nil && len(axes) > 0 {
		if options.Lengths = extents(a, axes); options.Lengths != nil {
			options.Lengths[len(axes)-1] = 2 * (options.Lengths[len(axes)-1] - 1)
		}
	}
	return transform("irfft", a, options, true, toRealAxis)
}

func (o FFTOptions) axes(a *array.Array) []int {
	if o.Axes == nil {
		all, _ := a.AxesOrAll(nil)
		return all
	}
	return o.Axes
}

// extents returns nil if an axis is out of range.
func extents(a *array.Array, axes []int) (lengths []int) {
	for _, axis := range axes {
		axis, err := a.Axis(axis)
		if err != nil {
			return nil
		}
		lengths = append(lengths, a.Shape()[axis])
	}
	return lengths
}

// transform uses lastAxis for the last of the axes. As in NumPy that comes first,
// unless it gives real numbers.
func transform(name string, a *array.Array, o FFTOptions, inverse bool, lastAxis func(*array.Array, line) *array.Array) *array.Array {
	return a.Compose(name, func(a *array.Array) *array.Array {
		axes, lengths := o.axes(a), o.Lengths
		switch {
		case lengths != nil && len(lengths) != len(axes):
			return array.Invalid(errs.ErrValue, "there are %d lengths for %d axes", len(lengths), len(axes))
		case o.Norm > NormForward:
			return array.Invalid(errs.ErrValue, "there is no norm %d", o.Norm)
		case len(axes) == 0:
			return array.Invalid(errs.ErrAxis, "there is no axis to transform")
		}
		steps := make([]line, len(axes))
		for i := range axes {
			axis, err := a.Axis(axes[i])
			if err != nil {
				return array.Failed(err)
			}
			n := a.Shape()[axis]
			if lengths != nil {
				n = lengths[i]
			}
			if n < 1 {
				return array.Invalid(errs.ErrValue, "invalid number of FFT data points (%d)", n)
			}
			steps[i] = line{axis: axis, length: n, inverse: inverse, scale: o.Norm.scale(n, inverse)}
		}
		a = a.Inexact()
		a = a.As(dtype.Promote(a.DType(), dtype.Float32))
		last, others := steps[len(steps)-1], steps[:len(steps)-1]
		givesReals := name == "irfft"
		if !givesReals {
			a = lastAxis(a, last)
			slices.Reverse(others)
		}
		for _, step := range others {
			a = complexAxis(a, step)
		}
		if givesReals {
			a = lastAxis(a, last)
		}
		return a
	})
}

func (norm FFTNorm) scale(n int, inverse bool) float64 {
	switch {
	case norm == NormOrtho:
		return 1 / math.Sqrt(float64(n))
	case inverse == (norm == NormBackward):
		return 1 / float64(n)
	}
	return 1
}
