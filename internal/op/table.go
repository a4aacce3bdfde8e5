package op

import "ndbridge/internal/dtype"

// The operations.
const (
	Abs Op = iota
	Acos
	Acosh
	Add
	Asin
	Asinh
	Atan
	Atan2
	Atanh
	BitwiseAnd
	BitwiseInvert
	BitwiseLeftShift
	BitwiseOr
	BitwiseRightShift
	BitwiseXor
	Ceil
	Conj
	Copysign
	Cos
	Cosh
	Divide
	Equal
	Exp
	Expm1
	Floor
	FloorDivide
	Greater
	GreaterEqual
	Hypot
	Imag
	IsFinite
	IsInf
	IsNaN
	Less
	LessEqual
	Log
	Log10
	Log1p
	Log2
	LogAddExp
	LogicalAnd
	LogicalNot
	LogicalOr
	LogicalXor
	Maximum
	Minimum
	Multiply
	Negative
	NextAfter
	NotEqual
	Positive
	Pow
	Real
	Reciprocal
	Remainder
	Round
	Sign
	Signbit
	Sin
	Sinh
	Sqrt
	Square
	Subtract
	Tan
	Tanh
	Trunc
	Where
	// Special functions, with SciPy's names.
	Erf
	Erfc
	Expit
	Gammaln
	Logit
	// Count bounds a table indexed by Op.
	Count
)

var table = [Count]Row{
	Abs: {
		Name: "abs", Ufunc: "absolute", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true,
		Doc: "The absolute value, or the modulus of a complex number.",
		ULP: Bound{Complex: 4},
		Formulas: []Formula{
			{dtype.Boolean | dtype.Unsigned, "a", "a"},
			{dtype.Signed, "max(a, -a)", "abs(a)"},
			{dtype.Float, "scalar.Abs(a)", "fabs(a)"},
			{dtype.Complex, "T(scalar.Hypot(float64(a.Re), float64(a.Im)))", "hypot(a.x, a.y)"},
		},
	},
	Acos: {
		Name: "acos", Ufunc: "arccos", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse cosine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Acos", "acos"),
	},
	Acosh: {
		Name: "acosh", Ufunc: "arccosh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse hyperbolic cosine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("math.Acosh", "acosh"),
	},
	Add: {
		Name: "add", Ufunc: "add", Arity: 2, Kinds: dtype.Any, Cheap: true,
		Doc: "The sum.",
		Formulas: []Formula{
			{dtype.Boolean, "a | b", "a | b"},
			{dtype.Integer, "a + b", "(U)a + (U)b"},
			{dtype.Float, "a + b", "a + b"},
			{dtype.Complex, "scalar.Pair(a.Re+b.Re, a.Im+b.Im)", "a + b"},
		},
	},
	Asin: {
		Name: "asin", Ufunc: "arcsin", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse sine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Asin", "asin"),
	},
	Asinh: {
		Name: "asinh", Ufunc: "arcsinh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse hyperbolic sine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("math.Asinh", "asinh"),
	},
	Atan: {
		Name: "atan", Ufunc: "arctan", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse tangent.",
		ULP:      Bound{Real: 5, Complex: 16},
		Formulas: elementary("math.Atan", "atan"),
	},
	Atan2: {
		Name: "atan2", Ufunc: "arctan2", Arity: 2, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The angle of the point whose y is the first operand and whose x is the second.",
		ULP:      Bound{Real: 6},
		Formulas: []Formula{{dtype.Float, "T(scalar.Atan2(float64(a), float64(b)))", "atan2(a, b)"}},
	},
	Atanh: {
		Name: "atanh", Ufunc: "arctanh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The inverse hyperbolic tangent.",
		ULP:      Bound{Real: 5, Complex: 16},
		Formulas: elementary("math.Atanh", "atanh"),
	},
	BitwiseAnd: {
		Name: "bitwise_and", Ufunc: "bitwise_and", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true,
		Doc:      "The bits set in both operands.",
		Formulas: []Formula{{whole, "a & b", "a & b"}},
	},
	BitwiseInvert: {
		Name: "bitwise_invert", Ufunc: "invert", Arity: 1, Kinds: dtype.Boolean | dtype.Integer, Cheap: true,
		Doc: "Every bit flipped.",
		Formulas: []Formula{
			{dtype.Boolean, "a ^ 1", "a ^ 1"},
			{dtype.Integer, "^a", "~a"},
		},
	},
	BitwiseLeftShift: {
		Name: "bitwise_left_shift", Ufunc: "left_shift", Arity: 2, Kinds: dtype.Integer, Promotion: Counting, Cheap: true,
		Doc:      "The first operand shifted left by as many bits as the second says.",
		Formulas: []Formula{{dtype.Integer, "a << uint64(b)", "(U)b < T_BITS ? (U)a << b : 0"}},
	},
	BitwiseOr: {
		Name: "bitwise_or", Ufunc: "bitwise_or", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true,
		Doc:      "The bits set in either operand.",
		Formulas: []Formula{{whole, "a | b", "a | b"}},
	},
	BitwiseRightShift: {
		Name: "bitwise_right_shift", Ufunc: "right_shift", Arity: 2, Kinds: dtype.Integer, Promotion: Counting, Cheap: true,
		Doc: "The first operand shifted right by as many bits as the second says, keeping its sign.",
		Formulas: []Formula{
			{dtype.Signed, "a >> uint64(b)", "a >> min((U)b, (U)(T_BITS - 1))"},
			{dtype.Unsigned, "a >> b", "b < T_BITS ? a >> b : 0"},
		},
	},
	BitwiseXor: {
		Name: "bitwise_xor", Ufunc: "bitwise_xor", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true,
		Doc:      "The bits set in just one operand.",
		Formulas: []Formula{{whole, "a ^ b", "a ^ b"}},
	},
	Ceil: {
		Name: "ceil", Ufunc: "ceil", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true,
		Doc: "The nearest integer that is not less.",
		Formulas: []Formula{
			{whole, "a", "a"},
			{dtype.Float, "T(math.Ceil(float64(a)))", "ceil(a)"},
		},
	},
	Conj: {
		Name: "conj", Ufunc: "conjugate", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting, Cheap: true,
		Doc: "The complex conjugate.",
		Formulas: []Formula{
			{dtype.Real, "a", "a"},
			{dtype.Complex, "scalar.Pair(a.Re, -a.Im)", "(T2)(a.x, -a.y)"},
		},
	},
	Copysign: {
		Name: "copysign", Ufunc: "copysign", Arity: 2, Kinds: dtype.Float, Promotion: Floating, Cheap: true,
		Doc:      "The magnitude of the first operand with the sign of the second.",
		Formulas: []Formula{{dtype.Float, "T(math.Copysign(float64(a), float64(b)))", "copysign(a, b)"}},
	},
	Cos: {
		Name: "cos", Ufunc: "cos", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The cosine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Cos", "cos"),
	},
	Cosh: {
		Name: "cosh", Ufunc: "cosh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The hyperbolic cosine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Cosh", "cosh"),
	},
	Divide: {
		Name: "divide", Ufunc: "divide", Arity: 2, Kinds: dtype.Inexact, Promotion: Dividing,
		Doc: "The quotient.",
		ULP: Bound{Complex: 8},
		Formulas: []Formula{
			{dtype.Float, "a / b", "a / b"},
			{dtype.Complex, "a.Divide(b)", "cdivide_T(a, b)"},
		},
	},
	Equal: {
		Name: "equal", Ufunc: "equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the operands are equal.",
		Formulas: []Formula{
			{ordered, "a == b", "a == b"},
			{dtype.Complex, "a == b", "a.x == b.x && a.y == b.y"},
		},
	},
	Exp: {
		Name: "exp", Ufunc: "exp", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc: "The exponential.",
		ULP: Bound{Real: 4, Complex: 24},
		Formulas: []Formula{
			{dtype.Float, "T(scalar.Exp(float64(a)))", "exp_T(a)"},
			{dtype.Complex, "scalar.Narrow[T](scalar.CExp(a.Wide()))", "cexp_T(a)"},
		},
	},
	Expm1: {
		Name: "expm1", Ufunc: "expm1", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The exponential minus one, accurate near zero.",
		ULP:      Bound{Real: 3, Complex: 32},
		Formulas: elementary("scalar.Expm1", "expm1"),
	},
	Floor: {
		Name: "floor", Ufunc: "floor", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true,
		Doc: "The nearest integer that is not greater.",
		Formulas: []Formula{
			{whole, "a", "a"},
			{dtype.Float, "T(math.Floor(float64(a)))", "floor(a)"},
		},
	},
	FloorDivide: {
		Name: "floor_divide", Ufunc: "floor_divide", Arity: 2, Kinds: dtype.Real, Promotion: Counting,
		Doc: "The quotient, rounded down.",
		Formulas: []Formula{
			{dtype.Integer, "scalar.FloorQuotient(a, b)", "floor_quotient_T(a, b)"},
			{dtype.Float, "scalar.FloorDivide(a, b)", "floor_divide_T(a, b)"},
		},
	},
	Greater: {
		Name: "greater", Ufunc: "greater", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the first operand is the greater.",
		Formulas: []Formula{
			{ordered, "a > b", "a > b"},
			{dtype.Complex, "b.Less(a)", "cless_T(b, a)"},
		},
	},
	GreaterEqual: {
		Name: "greater_equal", Ufunc: "greater_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the first operand is greater or equal.",
		Formulas: []Formula{
			{ordered, "a >= b", "a >= b"},
			{dtype.Complex, "b.LessEqual(a)", "cless_equal_T(b, a)"},
		},
	},
	Hypot: {
		Name: "hypot", Ufunc: "hypot", Arity: 2, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The square root of the sum of the squares, without needless overflow.",
		ULP:      Bound{Real: 4},
		Formulas: []Formula{{dtype.Float, "T(scalar.Hypot(float64(a), float64(b)))", "hypot(a, b)"}},
	},
	Imag: {
		Name: "imag", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true,
		Doc: "The imaginary part.",
		Formulas: []Formula{
			{ordered, "0", "0"},
			{dtype.Complex, "a.Im", "a.y"},
		},
	},
	IsFinite: {
		Name: "isfinite", Ufunc: "isfinite", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the value is neither infinite nor NaN.",
		Formulas: []Formula{
			{whole, "true", "1"},
			{dtype.Float, "scalar.IsFinite(a)", "isfinite(a)"},
			{dtype.Complex, "scalar.IsFinite(a.Re) && scalar.IsFinite(a.Im)", "isfinite(a.x) && isfinite(a.y)"},
		},
	},
	IsInf: {
		Name: "isinf", Ufunc: "isinf", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the value, or either part of it, is infinite.",
		Formulas: []Formula{
			{whole, "false", "0"},
			{dtype.Float, "scalar.IsInf(a)", "isinf(a) != 0"},
			{dtype.Complex, "scalar.IsInf(a.Re) || scalar.IsInf(a.Im)", "isinf(a.x) || isinf(a.y)"},
		},
	},
	IsNaN: {
		Name: "isnan", Ufunc: "isnan", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the value, or either part of it, is NaN.",
		Formulas: []Formula{
			{whole, "false", "0"},
			{dtype.Float, "a != a", "isnan(a)"},
			{dtype.Complex, "a != a", "isnan(a.x) || isnan(a.y)"},
		},
	},
	Less: {
		Name: "less", Ufunc: "less", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the first operand is the lesser.",
		Formulas: []Formula{
			{ordered, "a < b", "a < b"},
			{dtype.Complex, "a.Less(b)", "cless_T(a, b)"},
		},
	},
	LessEqual: {
		Name: "less_equal", Ufunc: "less_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the first operand is less or equal.",
		Formulas: []Formula{
			{ordered, "a <= b", "a <= b"},
			{dtype.Complex, "a.LessEqual(b)", "cless_equal_T(a, b)"},
		},
	},
	Log: {
		Name: "log", Ufunc: "log", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The natural logarithm.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Log", "log"),
	},
	Log10: {
		Name: "log10", Ufunc: "log10", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The logarithm to base 10.",
		ULP:      Bound{Real: 3, Complex: 24},
		Formulas: elementary("scalar.Log10", "log10"),
	},
	Log1p: {
		Name: "log1p", Ufunc: "log1p", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The natural logarithm of one plus the value, accurate near zero.",
		ULP:      Bound{Real: 2, Complex: 24},
		Formulas: elementary("math.Log1p", "log1p"),
	},
	Log2: {
		Name: "log2", Ufunc: "log2", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The logarithm to base 2.",
		ULP:      Bound{Real: 3, Complex: 24},
		Formulas: elementary("scalar.Log2", "log2"),
	},
	LogAddExp: {
		Name: "logaddexp", Ufunc: "logaddexp", Arity: 2, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The logarithm of the sum of the exponentials, without needless overflow.",
		ULP:      Bound{Real: 24, Of: "max(|result|, |max(a, b)|)"},
		Formulas: []Formula{{dtype.Float, "T(scalar.LogAddExp(float64(a), float64(b)))", "logaddexp_T(a, b)"}},
	},
	LogicalAnd: {
		Name: "logical_and", Ufunc: "logical_and", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true,
		Doc:      "Whether both operands are true.",
		Formulas: []Formula{{dtype.Boolean, "a&b != 0", "a & b"}},
	},
	LogicalNot: {
		Name: "logical_not", Ufunc: "logical_not", Arity: 1, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true,
		Doc:      "Whether the value is false.",
		Formulas: []Formula{{dtype.Boolean, "a == 0", "a == 0"}},
	},
	LogicalOr: {
		Name: "logical_or", Ufunc: "logical_or", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true,
		Doc:      "Whether either operand is true.",
		Formulas: []Formula{{dtype.Boolean, "a|b != 0", "a | b"}},
	},
	LogicalXor: {
		Name: "logical_xor", Ufunc: "logical_xor", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true,
		Doc:      "Whether just one operand is true.",
		Formulas: []Formula{{dtype.Boolean, "a != b", "a != b"}},
	},
	Maximum: {
		Name: "maximum", Ufunc: "maximum", Arity: 2, Kinds: dtype.Any, Cheap: true,
		Doc: "The greater operand, or NaN if either is.",
		Formulas: []Formula{
			{whole, "max(a, b)", "max(a, b)"},
			{dtype.Float, "scalar.Choose(a > b || a != a, a, b)", "a > b || isnan(a) ? a : b"},
			{dtype.Complex, "scalar.Choose(b.LessEqual(a) || a != a, a, b)", "cless_equal_T(b, a) || isnan(a.x) || isnan(a.y) ? a : b"},
		},
	},
	Minimum: {
		Name: "minimum", Ufunc: "minimum", Arity: 2, Kinds: dtype.Any, Cheap: true,
		Doc: "The lesser operand, or NaN if either is.",
		Formulas: []Formula{
			{whole, "min(a, b)", "min(a, b)"},
			{dtype.Float, "scalar.Choose(a < b || a != a, a, b)", "a < b || isnan(a) ? a : b"},
			{dtype.Complex, "scalar.Choose(a.LessEqual(b) || a != a, a, b)", "cless_equal_T(a, b) || isnan(a.x) || isnan(a.y) ? a : b"},
		},
	},
	Multiply: {
		Name: "multiply", Ufunc: "multiply", Arity: 2, Kinds: dtype.Any, Cheap: true,
		Doc: "The product.",
		ULP: Bound{Complex: 3},
		Formulas: []Formula{
			{dtype.Boolean, "a & b", "a & b"},
			{dtype.Integer, "a * b", "(U)a * (U)b"},
			{dtype.Float, "a * b", "a * b"},
			{dtype.Complex, "a.Multiply(b)", "cmultiply_T(a, b)"},
		},
	},
	Negative: {
		Name: "negative", Ufunc: "negative", Arity: 1, Kinds: dtype.Numeric, Cheap: true,
		Doc: "The value with its sign changed.",
		Formulas: []Formula{
			{dtype.Integer, "-a", "-(U)a"},
			{dtype.Float, "-a", "-a"},
			{dtype.Complex, "scalar.Pair(-a.Re, -a.Im)", "-a"},
		},
	},
	NextAfter: {
		Name: "nextafter", Ufunc: "nextafter", Arity: 2, Kinds: dtype.Float, Promotion: Floating, NativeHalf: true,
		Doc:      "The neighbour of the first operand in the direction of the second.",
		Formulas: []Formula{{dtype.Float, "scalar.NextAfter(a, b)", "nextafter_T(a, b)"}},
		Half:     &Formula{dtype.Float, "scalar.NextAfterHalf(a, b)", "next_half_T(a, b)"},
	},
	NotEqual: {
		Name: "not_equal", Ufunc: "not_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true,
		Doc: "Whether the operands differ.",
		Formulas: []Formula{
			{ordered, "a != b", "a != b"},
			{dtype.Complex, "a != b", "a.x != b.x || a.y != b.y"},
		},
	},
	Positive: {
		Name: "positive", Ufunc: "positive", Arity: 1, Kinds: dtype.Numeric, Cheap: true,
		Doc:      "The value itself.",
		Formulas: []Formula{{dtype.Numeric, "a", "a"}},
	},
	Pow: {
		Name: "pow", Ufunc: "power", Arity: 2, Kinds: dtype.Numeric, Promotion: Counting,
		Doc: "The first operand raised to the power of the second.",
		ULP: Bound{Real: 16, Complex: 16, Of: "|result| * (1 + |b| + |b * log(a)|), for complex operands"},
		Formulas: []Formula{
			{dtype.Integer, "scalar.IntegerPow(a, b)", "integer_pow_T(a, b)"},
			{dtype.Float, "T(scalar.Pow(float64(a), float64(b)))", "b == 2 ? a * a : pow(a, b)"},
			{dtype.Complex, "scalar.Narrow[T](scalar.CPow(a.Wide(), b.Wide()))", "cpow_T(a, b)"},
		},
	},
	Real: {
		Name: "real", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true,
		Doc: "The real part.",
		Formulas: []Formula{
			{ordered, "a", "a"},
			{dtype.Complex, "a.Re", "a.x"},
		},
	},
	Reciprocal: {
		Name: "reciprocal", Ufunc: "reciprocal", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting,
		Doc: "One divided by the value.",
		ULP: Bound{Complex: 8},
		Formulas: []Formula{
			{dtype.Signed, "scalar.Choose(a == 1 || a == -1, a, 0)", "a * (a == 1 || a == -1)"},
			{dtype.Unsigned, "scalar.Choose(a == 1, a, 0)", "a == 1"},
			{dtype.Float, "1 / a", "1 / a"},
			{dtype.Complex, "scalar.Pair[T](1, 0).Divide(a)", "cdivide_T((T2)(1, 0), a)"},
		},
	},
	Remainder: {
		Name: "remainder", Ufunc: "remainder", Arity: 2, Kinds: dtype.Real, Promotion: Counting,
		Doc: "What floor division leaves over, with the sign of the divisor.",
		Formulas: []Formula{
			{dtype.Integer, "scalar.FloorResidue(a, b)", "floor_residue_T(a, b)"},
			{dtype.Float, "scalar.Remainder(a, b)", "remainder_T(a, b)"},
		},
	},
	Round: {
		Name: "round", Ufunc: "rint", Arity: 1, Kinds: dtype.Any, Cheap: true,
		Doc: "The nearest integer, the even one on a tie.",
		Formulas: []Formula{
			{whole, "a", "a"},
			{dtype.Float, "scalar.Round(a)", "rint(a)"},
			{dtype.Complex, "scalar.Pair(scalar.Round(a.Re), scalar.Round(a.Im))", "(T2)(rint(a.x), rint(a.y))"},
		},
	},
	Sign: {
		Name: "sign", Ufunc: "sign", Arity: 1, Kinds: dtype.Numeric, Cheap: true,
		Doc: "The value divided by its magnitude, or zero for zero.",
		ULP: Bound{Complex: 12},
		Formulas: []Formula{
			{dtype.Signed, "min(max(a, -1), 1)", "(a > 0) - (a < 0)"},
			{dtype.Unsigned, "min(a, 1)", "a > 0"},
			{dtype.Float, "scalar.Sign(a)", "isnan(a) ? a : (T)((a > 0) - (a < 0))"},
			{dtype.Complex, "scalar.Narrow[T](scalar.CSign(a.Wide()))", "csign_T(a)"},
		},
	},
	Signbit: {
		Name: "signbit", Ufunc: "signbit", Arity: 1, Kinds: dtype.Float, Promotion: Floating, Result: Truth, Cheap: true,
		Doc:      "Whether the sign bit is set.",
		Formulas: []Formula{{dtype.Float, "math.Signbit(float64(a))", "as_U(a) >> (T_BITS - 1)"}},
	},
	Sin: {
		Name: "sin", Ufunc: "sin", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The sine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Sin", "sin"),
	},
	Sinh: {
		Name: "sinh", Ufunc: "sinh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The hyperbolic sine.",
		ULP:      Bound{Real: 4, Complex: 24},
		Formulas: elementary("scalar.Sinh", "sinh"),
	},
	Sqrt: {
		Name: "sqrt", Ufunc: "sqrt", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The square root.",
		ULP:      Bound{Complex: 8},
		Formulas: elementary("math.Sqrt", "sqrt"),
	},
	Square: {
		Name: "square", Ufunc: "square", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting, Cheap: true,
		Doc: "The value times itself.",
		ULP: Bound{Complex: 3},
		Formulas: []Formula{
			{dtype.Integer, "a * a", "(U)a * (U)a"},
			{dtype.Float, "a * a", "a * a"},
			{dtype.Complex, "a.Multiply(a)", "cmultiply_T(a, a)"},
		},
	},
	Subtract: {
		Name: "subtract", Ufunc: "subtract", Arity: 2, Kinds: dtype.Numeric, Cheap: true,
		Doc: "The difference.",
		Formulas: []Formula{
			{dtype.Integer, "a - b", "(U)a - (U)b"},
			{dtype.Float, "a - b", "a - b"},
			{dtype.Complex, "scalar.Pair(a.Re-b.Re, a.Im-b.Im)", "a - b"},
		},
	},
	Tan: {
		Name: "tan", Ufunc: "tan", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The tangent.",
		ULP:      Bound{Real: 5, Complex: 48},
		Formulas: elementary("scalar.Tan", "tan"),
	},
	Tanh: {
		Name: "tanh", Ufunc: "tanh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating,
		Doc:      "The hyperbolic tangent.",
		ULP:      Bound{Real: 5, Complex: 48},
		Formulas: elementary("math.Tanh", "tanh"),
	},
	Trunc: {
		Name: "trunc", Ufunc: "trunc", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true,
		Doc: "The nearest integer that is no further from zero.",
		Formulas: []Formula{
			{whole, "a", "a"},
			{dtype.Float, "T(math.Trunc(float64(a)))", "trunc(a)"},
		},
	},
	Where: {
		Name: "where", Arity: 3, Kinds: dtype.Any, Cheap: true, NativeHalf: true,
		Doc:      "The second operand where the first is true, and the third elsewhere.",
		Formulas: []Formula{{dtype.Any, "scalar.Choose(a != 0, b, c)", "a ? b : c"}},
	},
	Erf: {
		Name: "erf", Arity: 1, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The error function.",
		ULP:      Bound{Real: 16},
		Formulas: []Formula{{dtype.Float, "T(math.Erf(float64(a)))", "erf(a)"}},
	},
	Erfc: {
		Name: "erfc", Arity: 1, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "One minus the error function, accurate for large values.",
		ULP:      Bound{Real: 16},
		Formulas: []Formula{{dtype.Float, "T(math.Erfc(float64(a)))", "erfc(a)"}},
	},
	Expit: {
		Name: "expit", Arity: 1, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The logistic function, 1 / (1 + exp(-x)).",
		ULP:      Bound{Real: 12},
		Formulas: []Formula{{dtype.Float, "T(scalar.Expit(float64(a)))", "expit_T(a)"}},
	},
	Gammaln: {
		Name: "gammaln", Arity: 1, Kinds: dtype.Float, Promotion: Floating,
		Doc: "The logarithm of the absolute value of the gamma function.",
		// OpenCL sets no bound on lgamma, so this one is only what the tests find.
		ULP: Bound{Real: 64, Of: "max(|result|, 1)"},
		// Drivers disagree at -inf, and Mesa's overflows just below zero.
		Formulas: []Formula{{dtype.Float, "T(scalar.Gammaln(float64(a)))", "isinf(a) ? a : fabs(a) < 0x1p-60f ? -log(fabs(a)) : lgamma(a)"}},
	},
	Logit: {
		Name: "logit", Arity: 1, Kinds: dtype.Float, Promotion: Floating,
		Doc:      "The inverse of the logistic function, log(x / (1 - x)).",
		ULP:      Bound{Real: 8},
		Formulas: []Formula{{dtype.Float, "T(scalar.Logit(float64(a)))", "logit_T(a)"}},
	},
}
