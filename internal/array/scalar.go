package array

import (
	"math"
	"math/big"
	"reflect"

	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// scalar is a number given as an operand.
type scalar struct {
	// value is a bool, int64, uint64, float64, complex128 or, for an integer
	// beyond 64 bits, *big.Int.
	value  any
	family dtype.Kind
	// dtype is None for a weak scalar, which takes its width from the arrays.
	dtype DType
}

func scalarOf(value any) (scalar, error) {
	switch v := value.(type) {
	case scalar:
		return v, nil
	case int64:
		return scalar{value: value, family: dtype.Signed}, nil
	case float64:
		return scalar{value: value, family: dtype.Float}, nil
	case *big.Int:
		switch {
		case v == nil:
		case v.IsInt64():
			return scalarOf(v.Int64())
		case v.IsUint64():
			return scalarOf(v.Uint64())
		default:
			return scalar{value: v, family: dtype.Signed}, nil
		}
	}
	v := reflect.ValueOf(value)
	s := scalar{family: familyOf(v.Kind())}
	switch s.family {
	case dtype.Boolean:
		s.value = v.Bool()
	case dtype.Signed:
		s.value = v.Int()
	case dtype.Unsigned:
		s.value = v.Uint()
	case dtype.Float:
		s.value = v.Float()
	case dtype.Complex:
		s.value = v.Complex()
	default:
		return s, errs.New(ErrDType, "expected an array or a number, not %T", value)
	}
	return s, nil
}

// complex approximates the value.
func (s scalar) complex() complex128 {
	switch v := s.value.(type) {
	case bool:
		if v {
			return 1
		}
	case int64:
		return complex(float64(v), 0)
	case uint64:
		return complex(float64(v), 0)
	case *big.Int:
		x, _ := v.Float64()
		return complex(x, 0)
	case float64:
		return complex(v, 0)
	case complex128:
		return v
	}
	return 0
}

// whole truncates a finite real value.
func (s scalar) whole() *big.Int {
	switch v := s.value.(type) {
	case int64:
		return big.NewInt(v)
	case uint64:
		return new(big.Int).SetUint64(v)
	case *big.Int:
		return v
	}
	n, _ := big.NewFloat(real(s.complex())).Int(nil)
	return n
}

// beyond says whether a finite real value is below (-1) or above (+1) the range
// of an integer type, or within it (0).
func (s scalar) beyond(t DType) int {
	least, greatest := dtype.Range(t)
	if v, ok := s.value.(int64); ok && v >= least && (v < 0 || uint64(v) <= greatest) {
		return 0
	}
	n := s.whole()
	if n.IsUint64() && n.Uint64() <= greatest || n.IsInt64() && n.Sign() < 0 && n.Int64() >= least {
		return 0
	}
	return n.Sign()
}

// encode converts the value to t, and refuses one that t cannot hold.
func (s scalar) encode(t DType) (dtype.Bits, error) {
	z := s.complex()
	switch {
	case s.family == dtype.Complex && t.Is(dtype.Real):
		return dtype.Bits{}, errs.New(ErrDType, "cannot convert the complex number %v to %s", s.value, t)
	case s.family == dtype.Signed && math.IsInf(real(z), 0) && t != Bool:
		return dtype.Bits{}, errs.New(ErrOverflow, "an integer of %d bits is too large for %s", s.whole().BitLen(), t)
	case !t.Is(dtype.Integer):
		return dtype.FromComplex(t, z), nil
	case math.IsNaN(real(z)):
		return dtype.Bits{}, errs.New(ErrValue, "cannot convert NaN to %s", t)
	case math.IsInf(real(z), 0) || s.beyond(t) != 0:
		return dtype.Bits{}, errs.New(ErrOverflow, "%v is out of bounds for %s", s.value, t)
	}
	if v, ok := s.value.(int64); ok {
		return dtype.FromInt(t, v), nil
	}
	n := s.whole()
	if n.Sign() < 0 {
		return dtype.FromInt(t, n.Int64()), nil
	}
	return dtype.FromUint(t, n.Uint64()), nil
}

// Typed makes a scalar operand that promotes as an array of type t does.
func Typed(t DType, bits dtype.Bits) any { return typed(t, bits) }

func typed(t DType, bits dtype.Bits) scalar {
	return scalar{value: bits.Value(t), family: t.Kind(), dtype: t}
}
