package ndimage

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func widestFloat(a *array.Array) array.DType {
	if a.Device().FP64() {
		return array.Float64
	}
	return array.Float32
}

// sumType is float64, as in SciPy. Off the cpu, where that may be many times slower, it
// is float32 if both the elements and the result fit in that.
func sumType(a *array.Array, result array.DType) array.DType {
	if fitsFloat32(a) && (result == array.Float32 || result == array.Float16) && a.Device() != array.CPU() {
		return array.Float32
	}
	return widestFloat(a)
}

// asNumbers converts to the nearest dtype that the abilities take.
func asNumbers(a *array.Array) *array.Array {
	switch a.DType() {
	case array.Bool:
		return a.As(array.Uint8)
	case array.Float16:
		return a.As(array.Float32)
	}
	return a
}

// truncated is a number as C's cast to t leaves it.
func truncated(t array.DType, x float64) any { return array.Typed(t, backend.Truncated(t, x)) }

// integerRange gives the least value of an integer dtype, and one more than the greatest.
func integerRange(t array.DType) (low, end float64) {
	if t.Is(dtype.Unsigned) {
		return 0, math.Ldexp(1, 8*t.Size())
	}
	end = math.Ldexp(1, 8*t.Size()-1)
	return -end, end
}

// holds reports whether a cast to t keeps a number, but for a float's rounding.
func holds(t array.DType, x float64) bool {
	if t.Is(dtype.Inexact) {
		return true
	}
	low, end := integerRange(t)
	return x >= low && x < end && x == math.Trunc(x)
}

// stored converts a filter's result as SciPy's C does: an integer drops the fraction, and wraps.
func stored(x *array.Array, t array.DType) *array.Array {
	switch {
	case !x.DType().Is(dtype.Float) || t.Is(dtype.Inexact):
		return x.As(t)
	case t == array.Uint64:
		return array.Where(x.Less(0), x.As(array.Int64).As(t), x.As(t))
	case t.Size() <= 2:
		return x.As(array.Int32).As(t)
	}
	return x.As(array.Int64).As(t)
}

// rounded converts an interpolated value to the nearest of a dtype, with halves away from zero.
func rounded(x *array.Array, t array.DType) *array.Array {
	if x.Err() != nil || !t.Is(dtype.Integer) {
		return stored(x, t)
	}
	low, end := integerRange(t)
	x = x.Add(array.Copysign(0.5, x)).Maximum(low)
	if t.Size() < x.DType().Size() {
		return x.Minimum(end - 1).As(t)
	}
	// The float may not hold the greatest integer, which is the complement of the least.
	greatest := dtype.Bits{^backend.Truncated(t, low)[0] & (math.MaxUint64 >> (64 - 8*t.Size()))}
	return array.Where(x.GreaterEqual(end), array.Typed(t, greatest), x.As(t))
}

func fitsFloat32(a *array.Array) bool { return a.DType() == array.Float32 || a.DType().Size() <= 2 }
