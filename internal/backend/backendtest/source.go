package backendtest

import (
	"math"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// source yields the elements of an input.
type source func() dtype.Bits

// spread yields integers over their whole range, and finite numbers that use
// every bit of their precision.
func (r *rig) spread(t dtype.DType) source {
	return func() dtype.Bits {
		switch {
		case t == dtype.Bool:
			return dtype.Bits{r.random.Uint64() & 1}
		case t.Is(dtype.Integer):
			return dtype.FromUint(t, r.random.Uint64())
		}
		return dtype.FromComplex(t, complex(r.random.Float64()*200-100, r.random.Float64()*200-100))
	}
}

// between yields whole numbers from low to high inclusive.
func (r *rig) between(t dtype.DType, low, high int) source {
	return func() dtype.Bits { return dtype.FromInt(t, int64(low+r.random.IntN(high-low+1))) }
}

// oneOf yields the given values at random.
func (r *rig) oneOf(values ...dtype.Bits) source {
	return func() dtype.Bits { return values[r.random.IntN(len(values))] }
}

// mix yields from rare once in about every period values, and else from usual.
func (r *rig) mix(usual, rare source, period int) source {
	return func() dtype.Bits {
		if r.random.IntN(period) == 0 {
			return rare()
		}
		return usual()
	}
}

// replay yields the values in turn.
func replay(values []dtype.Bits) source {
	next := -1
	return func() dtype.Bits {
		next++
		return values[next]
	}
}

func floats(t dtype.DType, values ...float64) []dtype.Bits {
	bits := make([]dtype.Bits, len(values))
	for i, x := range values {
		bits[i] = dtype.FromComplex(t, complex(x, 0))
	}
	return bits
}

// extremes lists the values that break sentinels, padding and radix keys.
func extremes(t dtype.DType) []dtype.Bits {
	switch {
	case t == dtype.Bool:
		return []dtype.Bits{{0}, {1}}
	case t.Is(dtype.Integer):
		least, greatest := dtype.Range(t)
		return []dtype.Bits{{0}, {1}, dtype.FromInt(t, -1), dtype.FromInt(t, least), dtype.FromUint(t, greatest)}
	}
	values := floats(t, 0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1))
	if t.Is(dtype.Float) {
		values = append(values, floats(t, math.NaN(), math.Copysign(math.NaN(), -1))...)
	}
	return values
}

// awkward yields spread values among many repeats of the extremes.
func (r *rig) awkward(t dtype.DType) source {
	return r.mix(r.spread(t), r.oneOf(extremes(t)...), 3)
}

// exact yields values whose sum or product, over runs of the given length, is
// the same in any order and depends on every one of them.
func (r *rig) exact(how kernel.Reduction, t dtype.DType, length int) source {
	if t.Is(dtype.Integer) {
		// Odd numbers never multiply to zero.
		return func() dtype.Bits { return dtype.FromUint(t, r.random.Uint64()|1) }
	}
	values := floats(t, 1, -1)
	if t.Is(dtype.Complex) {
		values = append(values, dtype.FromComplex(t, 1i), dtype.FromComplex(t, -1i))
	}
	if how == kernel.Sum {
		return r.oneOf(append(values, floats(t, 2, -3)...)...)
	}
	return r.mix(r.oneOf(values...), r.oneOf(floats(t, 2, 0.5)...), 1+length/8)
}
