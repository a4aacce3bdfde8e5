package array //bridge:export

import (
	"math"
	"math/big"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// generate makes an array and assigns it what values computes, in one kernel.
func (s Spec) generate(name string, values func(out *Array) *Array) *Array {
	out := s.Empty()
	var temporaries Scope
	defer temporaries.Release()
	err := out.Err()
	if err == nil && out.Size() > 0 {
		err = out.Assign(values(temporaries.Use(out)))
	}
	if err != nil {
		out.Release()
		return Failed(WithOpName(name, err))
	}
	return out
}

// Arange makes start, start+step, ... up to but without stop, as NumPy does.
// The arguments are real numbers.
func (d *Device) Arange(start, stop, step any, t DType) *Array {
	first, second, length, err := progression(start, stop, step)
	if err == nil && t == Bool && length > 2 {
		err = errs.New(ErrDType, "a range of bool has at most 2 elements")
	}
	if err != nil {
		return Failed(WithOpName("arange", err))
	}
	return Spec{Device: d, DType: t, Shape: []int{length}}.generate("arange", func(out *Array) *Array {
		if length == 1 {
			second = first
		}
		a, err := first.encode(t)
		if err != nil {
			return Failed(err)
		}
		b, err := second.encode(t)
		if err != nil {
			return Failed(err)
		}
		if !t.Is(dtype.Inexact) {
			if t == Bool {
				return out.Iota(length).Multiply(int64(b[0] - a[0])).Add(int64(a[0]))
			}
			return out.Iota(length).AsType(t).Multiply(typed(t, dtype.FromUint(t, b[0]-a[0]))).Add(typed(t, a))
		}
		part := max(dtype.Part(t), Float32)
		from, to := real(typed(t, a).complex()), real(typed(t, b).complex())
		return out.Iota(length).AsType(part).Multiply(to - from).Add(from)
	})
}

// progression finds a range's first two values and its length.
func progression(given ...any) (first, second scalar, length int, err error) {
	var s [3]scalar
	var families dtype.Kind
	for i := range s {
		if s[i], err = scalarOf(given[i]); err != nil {
			return first, second, 0, err
		}
		families |= s[i].family
	}
	start, stop, step := real(s[0].complex()), real(s[1].complex()), real(s[2].complex())
	count := math.Ceil((stop - start) / step)
	switch {
	case families&dtype.Complex != 0:
		return first, second, 0, errs.New(ErrDType, "start, stop and step must be real")
	case step == 0:
		return first, second, 0, errs.New(ErrValue, "the step is zero")
	case families&dtype.Float == 0:
		// The ceiling of a quotient is the negated floor of its negation.
		ratio := new(big.Rat).SetFrac(new(big.Int).Sub(s[0].whole(), s[1].whole()), s[2].whole())
		floor, _ := new(big.Int).Div(ratio.Num(), ratio.Denom()).Float64()
		count = -floor
		second, err = scalarOf(new(big.Int).Add(s[0].whole(), s[2].whole()))
	default:
		if count == 0 && start != stop && stop > start == (step > 0) {
			count = 1 // the quotient underflowed
		}
		second, err = scalarOf(start + step)
	}
	if !(count < math.MaxInt64) {
		err = errs.New(ErrShape, "cannot make a range of %v elements", count)
	}
	return s[0], second, int(max(count, 0)), err
}

// Linspace makes count evenly spaced values from start to stop, which is the
// last of them if endpoint is set.
//
// Deprecated: its ends must be converted to complex128. Use [Device.EvenlySpaced].
func (d *Device) Linspace(start, stop complex128, count int, endpoint bool, t DType) *Array {
	return d.EvenlySpaced(start, stop, count, Endpoint(endpoint), t)
}

// Endpoint says whether the last of some evenly spaced values is their stop.
type Endpoint bool

// The choices of endpoint.
const (
	IncludeStop Endpoint = true
	ExcludeStop Endpoint = false
)

// EvenlySpaced makes count values from start to stop, as NumPy's linspace does.
// The two are Go numbers of any type.
func (d *Device) EvenlySpaced(start, stop any, count int, endpoint Endpoint, t DType) *Array {
	first, err := scalarOf(start)
	last, lastErr := scalarOf(stop)
	if err != nil || lastErr != nil {
		return Failf("linspace", ErrDType, "start and stop must be numbers, not %T and %T", start, stop)
	}
	return d.linspace(first.complex(), last.complex(), count, endpoint, t)
}

func (d *Device) linspace(start, stop complex128, count int, endpoint Endpoint, t DType) *Array {
	if !t.Is(dtype.Complex) && (imag(start) != 0 || imag(stop) != 0) {
		return Failf("linspace", ErrDType, "cannot convert complex ends to %s", t)
	}
	return Spec{Device: d, DType: t, Shape: []int{count}}.generate("linspace", func(out *Array) *Array {
		steps := count
		if endpoint {
			steps--
		}
		i := out.Iota(count)
		line := func(from, to float64) *Array {
			n := float64(max(steps, 1))
			step := (to - from) / n
			if math.IsInf(step, 0) {
				step = to/n - from/n
			}
			counts := i.AsType(out.device.narrow(Float64))
			if step == 0 { // it may have underflowed
				counts, step = counts.Divide(n), to-from
			}
			values := Where(i.Equal(0), from, counts.Multiply(step).Add(from))
			return Where(i.Equal(max(steps, 1)), to, values)
		}
		switch {
		case t.Is(dtype.Complex):
			if err := out.ImagView().Assign(line(imag(start), imag(stop))); err != nil {
				return Failed(err)
			}
			return out.OrFail(out.RealView().Assign(line(real(start), real(stop))))
		case t.Is(dtype.Integer):
			return line(real(start), real(stop)).Floor()
		}
		return line(real(start), real(stop))
	})
}

// diagonals numbers each element of a matrix by its diagonal: 0 is the main
// one, and those above it are positive.
func (a *Array) diagonals(rows, columns int) *Array {
	return a.Positions(layout.Layout{Shape: []int{rows, columns}, Strides: []int{-1, 1}})
}

// Eye makes a matrix with ones on diagonal k, and zeros elsewhere.
func (d *Device) Eye(rows, columns, k int, t DType) *Array {
	return Spec{Device: d, DType: t, Shape: []int{rows, columns}}.generate("eye", func(out *Array) *Array {
		return out.diagonals(rows, columns).Equal(k)
	})
}

// Tril zeroes the elements above diagonal k of the last two axes.
func (a *Array) Tril(k int) *Array { return a.triangle("tril", (*Array).LessEqual, k) }

// Triu zeroes the elements below diagonal k of the last two axes.
func (a *Array) Triu(k int) *Array { return a.triangle("triu", (*Array).GreaterEqual, k) }

func (a *Array) triangle(name string, keeps func(*Array, any) *Array, k int) *Array {
	return a.ComposeAlong(name, -1, func(a *Array, last int) *Array {
		return Where(keeps(a.diagonals(a.view.Shape[max(last-1, 0)], a.view.Shape[last]), k), a, false)
	})
}
