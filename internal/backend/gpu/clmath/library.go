// Package clmath writes elementwise operations and casts as OpenCL C.
//
// The op table's formulas, and the helper functions in this package's .cl files,
// are templates. In them, for the type computed in:
//
//	T          is that type, or the type of its parts if it is complex
//	T2         is a pair of T: a complex number
//	U          is the unsigned type as wide as T, but at least uint
//	as_T, as_U reinterpret bits
//	T_BITS     is the width of T; floatConstants lists the other constants
//	name_T     is a helper function, which is then written out for T
package clmath

import (
	"strings"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

var typeNames = [dtype.Count]string{
	dtype.Bool: "uchar",
	dtype.Int8: "char", dtype.Int16: "short", dtype.Int32: "int", dtype.Int64: "long",
	dtype.Uint8: "uchar", dtype.Uint16: "ushort", dtype.Uint32: "uint", dtype.Uint64: "ulong",
	dtype.Float16: "ushort", dtype.Float32: "float", dtype.Float64: "double",
	dtype.Complex64: "float2", dtype.Complex128: "double2",
}

// Type returns the C type that holds t, in memory and in registers alike. A
// bool is 0 or 1, and a float16 is its raw bits.
func Type(t dtype.DType) string { return typeNames[t] }

// Library collects what one program's expressions need. The zero value is ready.
// Its functions' names start with nd_.
type Library struct {
	fp64      bool
	defined   map[string]bool
	functions []string // each after those that it calls
}

// Use notes that the program mentions type t. Apply and Cast note their own.
func (l *Library) Use(t dtype.DType) { l.fp64 = l.fp64 || dtype.NeedsFP64(t) }

// Apply returns an expression of type o.Yields(t), for a type that o Runs. It
// may mention an argument several times or not at all.
func (l *Library) Apply(o op.Op, t dtype.DType, args ...string) string {
	l.Use(t)
	return convert(o.Yields(t), l.expand(o.Formula(t).C, dtype.Part(t), args))
}

// Cast returns an expression that converts arg as NumPy's astype does. From bool
// to bool it turns every byte but 0 into 1.
func (l *Library) Cast(from, to dtype.DType, arg string) string {
	l.Use(from)
	l.Use(to)
	x := operand(arg)
	switch {
	case from == to && to != dtype.Bool:
		return x
	case from == dtype.Float16:
		return l.Cast(dtype.Float32, to, l.helper("from_half_T", dtype.Float16)+"("+arg+")")
	case from.Is(dtype.Complex) && to == dtype.Bool:
		return convert(to, x+".x != 0 || "+x+".y != 0")
	case from.Is(dtype.Complex) && to.Is(dtype.Complex):
		return "convert_" + Type(to) + "(" + arg + ")"
	case from.Is(dtype.Complex):
		return l.Cast(dtype.Part(from), to, x+".x")
	case to == dtype.Bool:
		return convert(to, x+" != 0")
	case to.Is(dtype.Complex):
		return convert(to, l.Cast(from, dtype.Part(to), arg)+", 0")
	case to == dtype.Float16 && from == dtype.Float64:
		return l.Cast(dtype.Float32, to, l.helper("round_to_odd_T", from)+"("+arg+")")
	case to == dtype.Float16:
		// Every integer that a float16 can hold passes through a float unchanged.
		return l.helper("to_half_T", to) + "(" + l.Cast(from, dtype.Float32, arg) + ")"
	case from.Is(dtype.Float) && to.Is(dtype.Integer):
		return convert(to, l.helper("to_"+op.Truncates(to).String()+"_T", from)+"("+arg+")")
	}
	return convert(to, arg)
}

// Source returns the prelude that the expressions so far need.
func (l *Library) Source() string {
	prelude := "#pragma OPENCL FP_CONTRACT OFF\n"
	if l.fp64 {
		prelude += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	}
	return prelude + strings.Join(l.functions, "")
}

func convert(t dtype.DType, expression string) string {
	return "((" + Type(t) + ")(" + expression + "))"
}

// operand makes an expression safe to put beside any operator.
func operand(expression string) string {
	if identifier.FindString(expression) == expression {
		return expression
	}
	return "(" + expression + ")"
}
