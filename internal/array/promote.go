package array

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// promotion finds the common type of operands under NumPy 2's rules.
type promotion struct {
	strong DType
	// floating promotes the operands as floats one by one, which can be
	// narrower than the float of their common type.
	floating DType
	weak     dtype.Kind
}

func (p *promotion) add(t DType) {
	if t != p.strong || p.floating == dtype.None {
		p.strong = dtype.Promote(p.strong, t)
		p.floating = dtype.Promote(p.floating, dtype.Floating(t))
	}
}

func (p *promotion) addScalar(s scalar) {
	if s.dtype != dtype.None {
		p.add(s.dtype)
	} else {
		p.weak = max(p.weak, s.family)
	}
}

func (p *promotion) common() DType {
	t := p.strong
	// Three types can meet in a narrower float than any two: int8, uint8 and
	// float16 give float16.
	if t.Is(dtype.Inexact) && p.floating.Kind() == t.Kind() {
		t = p.floating
	}
	if p.weak != 0 {
		return dtype.PromoteWeak(t, p.weak)
	}
	return t
}

// computes returns the type that an operation runs in, or None.
func (p *promotion) computes(o op.Op) DType {
	common := p.common()
	if o.Row().Promotion == op.Floating && common == p.strong {
		common = p.floating
	}
	return o.Computes(common)
}

// ResultType promotes arrays, dtypes and scalars as operations on d do.
func ResultType(d *Device, operands []any) (DType, error) {
	var p promotion
	for _, operand := range operands {
		switch v := operand.(type) {
		case *Array:
			p.add(v.DType())
		case DType:
			p.add(v)
		default:
			s, err := scalarOf(operand)
			if err != nil {
				return dtype.None, err
			}
			p.addScalar(s)
		}
	}
	return d.narrow(p.common()), nil
}

// CommonType promotes arrays of one device.
func CommonType(arrays ...*Array) DType {
	var p promotion
	for _, a := range arrays {
		p.add(a.DType())
	}
	return arrays[0].device.narrow(p.common())
}
