package op

import (
	"fmt"
	"strings"

	"ndbridge/internal/dtype"
)

// Formula computes an operation for some families of types, as an expression
// over the operands a, b and c. T is the operands' type, or the type of their
// parts if they are complex. A bool is a byte that holds 0 or 1.
type Formula struct {
	Kinds dtype.Kind
	// Go may call packages math and scalar, and yields a Go bool for Truth.
	// After changing it, run go generate.
	Go string
	// C is OpenCL C, with the placeholders and helpers of package clmath.
	C string
}

const (
	whole   = dtype.Boolean | dtype.Integer
	ordered = dtype.Boolean | dtype.Real
)

// Formula returns the formula for a type that the operation Runs.
func (o Op) Formula(t dtype.DType) Formula {
	row := o.Row()
	if t == dtype.Float16 && row.Half != nil {
		return *row.Half
	}
	for _, formula := range row.Formulas {
		if o.Runs(t) && t.Is(formula.Kinds) {
			return formula
		}
	}
	panic(fmt.Sprintf("%s has no formula for %s", o, t))
}

// elementary gives the formulas of a function of one real or complex number,
// from the names of the real one in Go, which works in float64, and in OpenCL C.
// The complex one has a C before its name.
func elementary(inGo, inC string) []Formula {
	_, name, _ := strings.Cut(inGo, ".")
	return []Formula{
		{dtype.Float, "T(" + inGo + "(float64(a)))", inC + "(a)"},
		{dtype.Complex, "scalar.Narrow[T](scalar.C" + name + "(a.Wide()))", "c" + inC + "_T(a)"},
	}
}
