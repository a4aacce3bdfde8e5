package fft

import (
	"math"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// line is a transform along one axis.
type line struct {
	axis, length int
	inverse      bool
	scale        float64
}

// resized cuts an axis, or pads it with zeros.
func resized(a *array.Array, axis, length int) *array.Array {
	if a.Err() != nil {
		return a
	}
	missing := length - a.Shape()[axis]
	if missing <= 0 {
		return a.SliceAxis(axis, 0, length)
	}
	paddings := make([]array.Padding, a.Rank())
	paddings[axis].After = missing
	return a.PadWith(0, paddings...)
}

func asComplex(a *array.Array) *array.Array {
	if a.Err() != nil {
		return a
	}
	return a.As(dtype.Promote(a.DType(), dtype.Complex64))
}

func complexAxis(a *array.Array, l line) *array.Array {
	a = resized(asComplex(a), l.axis, l.length)
	switch {
	case a.Size() == 0 || l.length == 1:
		return a.Multiply(l.scale)
	case !isSmooth(l.length, backend.FFTPrimes):
		return bluestein(a, l)
	}
	a = a.Dense()
	shape := a.Shape()
	return a.RunPrimitive(a.DType(), shape, []*array.Array{a}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
		inner := layout.Dense(shape[l.axis+1:], nil).Size()
		return backend.FFT{
			Scratch: s, Type: a.DType(), Out: out, In: a.Lazy().Dense(),
			Outer: a.Size() / l.length / inner, Length: l.length, Inner: inner, Inverse: l.inverse, Scale: l.scale,
		}.Run(b)
	})
}

func isSmooth(n int, primes []int) bool {
	for _, prime := range primes {
		for n%prime == 0 {
			n /= prime
		}
	}
	return n == 1
}

// bluestein writes a transform of any length as a convolution with a chirp, and
// computes that by transforms of a smooth length.
func bluestein(a *array.Array, l line) *array.Array {
	n := l.length
	if n > math.MaxInt32 {
		return array.Invalid(errs.ErrUnsupported, "a length with a prime factor above 13 must be less than 2^31, not %d", n)
	}
	padded := smoothAtLeast(2*n - 1)
	// The distance from zero, round the circle. Results that are kept never use the middle.
	k := a.Iota(padded)
	k = k.Minimum(array.Subtract(padded, k))
	chirp := rootsOfUnity(k.Square().Add(n).Remainder(2*n).Subtract(n), 2*n, l.inverse, a.DType())
	head := alongAxis(chirp.SliceAxis(0, 0, n), a, l.axis)
	filter := complexAxis(chirp.Conj(), line{length: padded, scale: l.scale / float64(padded)})
	spectrum := complexAxis(a.Multiply(head), line{axis: l.axis, length: padded, scale: 1})
	spectrum = spectrum.Multiply(alongAxis(filter, a, l.axis))
	convolved := complexAxis(spectrum, line{axis: l.axis, length: padded, inverse: true, scale: 1})
	return convolved.SliceAxis(l.axis, 0, n).Multiply(head)
}

// smoothAtLeast returns the least 2^k times 1, 3 or 5, which takes few passes.
func smoothAtLeast(n int) int {
	candidates := []int{1, 3, 5}
	for i := range candidates {
		for candidates[i] < n {
			candidates[i] *= 2
		}
	}
	return slices.Min(candidates)
}

// rootsOfUnity returns exp(-2πik/n), or for an inverse its conjugate, where |k| <= n/2.
func rootsOfUnity(k *array.Array, n int, inverse bool, t array.DType) *array.Array {
	step := -2 * math.Pi / float64(n)
	if inverse {
		step = -step
	}
	angle := k.As(dtype.Part(t)).Multiply(step)
	return angle.Sin().As(t).Multiply(1i).Add(angle.Cos())
}

// alongAxis shapes a vector to broadcast along an axis of an array.
func alongAxis(vector, a *array.Array, axis int) *array.Array {
	return vector.Reshape(append([]int{-1}, slices.Repeat([]int{1}, a.Rank()-1-axis)...)...)
}

// evenlyAligned returns dense real numbers that can be read in pairs.
func evenlyAligned(a *array.Array) *array.Array {
	if a = a.Dense(); a.Lazy().Offset%2 == 1 {
		return a.Copy()
	}
	return a
}

// byRealTransformer returns nil unless the backend transforms the last axis itself.
func byRealTransformer(a *array.Array, l line) *array.Array {
	if a.Err() != nil || l.axis != a.Rank()-1 || a.Size() == 0 || l.length == 1 {
		return nil
	}
	engine, _ := a.Device().Engine() // which holds a, and so is open
	transformer, has := backend.As[backend.RealTransformer](engine.Backend())
	if !has || !transformer.TransformsReals() {
		return nil
	}
	t, shape, done := dtype.Promote(a.DType(), dtype.Complex64), slices.Concat(a.Shape()[:l.axis], []int{l.length/2 + 1}), false
	a = evenlyAligned(resized(a, l.axis, l.length))
	spectrum := a.RunPrimitive(t, shape, []*array.Array{a}, func(_ backend.Backend, s backend.Scratch, out backend.Dense) (err error) {
		done, err = transformer.RealFFT(backend.RealFFT{
			Scratch: s, Type: t, Out: out, In: a.Lazy().Dense(), Rows: a.Size() / l.length, Length: l.length, Scale: l.scale,
		})
		return err
	})
	if !done && spectrum.Err() == nil {
		return nil
	}
	return spectrum
}

func fromRealAxis(a *array.Array, l line) *array.Array {
	if spectrum := byRealTransformer(a, l); spectrum != nil {
		return spectrum
	}
	half := l.length / 2
	if l.length%2 == 1 || l.axis != a.Rank()-1 || a.Size() == 0 {
		return complexAxis(a, l).SliceAxis(l.axis, 0, half+1).Copy()
	}
	// Neighbours pair into complex numbers, whose transform holds those of the even
	// and the odd samples.
	t := dtype.Promote(a.DType(), dtype.Complex64)
	pairs := evenlyAligned(resized(a, l.axis, l.length))
	z := complexAxis(pairs.Reinterpret(t), line{axis: l.axis, length: half, scale: l.scale / 2})
	z = array.Concat(l.axis, z, z.SliceAxis(l.axis, 0, 1))
	mirror := z.Flip(l.axis).Conj()
	roots := rootsOfUnity(a.Iota(half+1), l.length, false, t)
	spectrum := z.Add(mirror).Add(z.Subtract(mirror).Multiply(roots).Multiply(-1i)).Copy()
	// Rounding in the root would leave the highest frequency a little complex.
	return spectrum.OrFail(spectrum.SliceAxis(l.axis, half, 1).ImagView().Assign(0))
}

func toRealAxis(a *array.Array, l line) *array.Array {
	a = resized(asComplex(a), l.axis, l.length/2+1)
	mirror := a.SliceAxis(l.axis, 1, (l.length-1)/2).Flip(l.axis).Conj()
	return complexAxis(array.Concat(l.axis, a, mirror), l).RealView().Copy()
}
