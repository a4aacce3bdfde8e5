package dtype

// Promote returns NumPy's common type of a and b.
func Promote(a, b DType) DType {
	if a.Kind() > b.Kind() {
		a, b = b, a
	}
	switch {
	case a == b || a == Bool || a == None:
		return b
	case a.Kind() == b.Kind():
		return max(a, b)
	case b.Is(Signed):
		if a == Uint64 {
			return Float64
		}
		return max(b, Of(Signed, 2*a.Size()))
	case b.Is(Float):
		return max(b, Floating(a))
	default:
		return max(b, complexOver(Floating(a)))
	}
}

// PromoteWeak returns the common type of t and a scalar that has a family but
// no width, as Python's scalars do under NEP 50.
func PromoteWeak(t DType, weak Kind) DType {
	switch {
	case weak == Boolean:
		return max(t, Bool)
	case weak&Integer != 0:
		if t.Is(Numeric) {
			return t
		}
		return Int64
	case weak == Float:
		if t.Is(Inexact) {
			return t
		}
		return Float64
	case t.Is(Complex):
		return t
	case t.Is(Float):
		return complexOver(t)
	default:
		return Complex128
	}
}

// Floating returns the narrowest inexact type that NumPy computes t in.
func Floating(t DType) DType {
	if t.Is(Inexact) {
		return t
	}
	return Of(Float, min(2*t.Size(), 8))
}

// SameKind reports whether NumPy's "same_kind" rule allows the cast.
func SameKind(from, to DType) bool { return from.Kind() <= to.Kind() }

func complexOver(float DType) DType {
	if float == Float64 {
		return Complex128
	}
	return Complex64
}
