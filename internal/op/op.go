// Package op is the table of elementwise operations: one row says how an
// operation is typed and how each backend computes it.
package op

import "ndbridge/internal/dtype"

// Op names an elementwise operation.
type Op uint8

// Promotion says how the operands' common type becomes the type computed in.
type Promotion uint8

// The promotions, which are those of NumPy's ufunc loops.
const (
	Same     Promotion = iota // the common type itself
	Counting                  // bool becomes int8
	Floating                  // bool and integers become the narrowest float that holds them
	Dividing                  // bool and integers become float64
	Logical                   // everything becomes bool
)

// Result says how the result's type follows from the type computed in.
type Result uint8

// The result types.
const (
	Operand Result = iota // the same type
	Truth                 // bool
	Part                  // a complex type's component, and otherwise the same type
)

// Row describes one operation. All operands have the type computed in, except
// that the first operand of Where is bool.
type Row struct {
	Name      string // in the Array API standard
	Ufunc     string // NumPy's ufunc, if it has one
	Doc       string // one sentence on the result
	Arity     int
	Kinds     dtype.Kind // of the types that it is computed in
	Promotion Promotion
	Result    Result
	// Cheap operations cost less to repeat than to store.
	Cheap bool
	// NativeHalf operations take float16 as it is. Others compute it in float32.
	NativeHalf bool
	ULP        Bound
	// Formulas compute the operation, one for each family in Kinds.
	Formulas []Formula
	// Half replaces them for float16, if its raw bits need a formula of their own.
	Half *Formula
}

// Bound limits the error on every device, over the whole range, in units in the
// last place of the true result; one that close to overflow may overflow. Zero
// means exact. The bounds allow for all the error that OpenCL permits its
// functions, given subnormals and correctly rounded divide and square root.
type Bound struct {
	Real float64
	// Complex bounds the modulus of the error, in units of the result's modulus.
	Complex float64
	// Of names the magnitude whose last place is the unit instead, where the
	// function is too ill-conditioned for the result's own.
	Of string
}

// Row returns the operation's description.
func (o Op) Row() *Row { return &table[o] }

func (o Op) String() string { return table[o].Name }

// Computes returns the type that operands of a common type are converted to,
// or None if the operation does not take them.
func (o Op) Computes(common dtype.DType) dtype.DType {
	row, t := o.Row(), common
	switch {
	case row.Promotion == Logical:
		t = dtype.Bool
	case row.Promotion == Floating:
		t = dtype.Floating(t)
	case row.Promotion == Dividing && !t.Is(dtype.Inexact):
		t = dtype.Float64
	case row.Promotion == Counting && t == dtype.Bool:
		t = dtype.Int8
	}
	if !t.Is(row.Kinds) {
		return dtype.None
	}
	return t
}

// Yields returns the type of the result when computing in t.
func (o Op) Yields(t dtype.DType) dtype.DType {
	switch o.Row().Result {
	case Truth:
		return dtype.Bool
	case Part:
		return dtype.Part(t)
	}
	return t
}

// Runs reports whether backends implement the operation for operands of type t.
func (o Op) Runs(t dtype.DType) bool {
	return t.Is(o.Row().Kinds) && (t != dtype.Float16 || o.Row().NativeHalf)
}
