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
	// Count bounds a table indexed by Op.
	Count
)

var table = [Count]Row{
	Abs:               {Name: "abs", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true},
	Acos:              {Name: "acos", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Acosh:             {Name: "acosh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Add:               {Name: "add", Arity: 2, Kinds: dtype.Any, Cheap: true},
	Asin:              {Name: "asin", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Asinh:             {Name: "asinh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Atan:              {Name: "atan", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Atan2:             {Name: "atan2", Arity: 2, Kinds: dtype.Float, Promotion: Floating},
	Atanh:             {Name: "atanh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	BitwiseAnd:        {Name: "bitwise_and", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true},
	BitwiseInvert:     {Name: "bitwise_invert", Arity: 1, Kinds: dtype.Boolean | dtype.Integer, Cheap: true},
	BitwiseLeftShift:  {Name: "bitwise_left_shift", Arity: 2, Kinds: dtype.Integer, Promotion: Counting, Cheap: true},
	BitwiseOr:         {Name: "bitwise_or", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true},
	BitwiseRightShift: {Name: "bitwise_right_shift", Arity: 2, Kinds: dtype.Integer, Promotion: Counting, Cheap: true},
	BitwiseXor:        {Name: "bitwise_xor", Arity: 2, Kinds: dtype.Boolean | dtype.Integer, Cheap: true},
	Ceil:              {Name: "ceil", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true},
	Conj:              {Name: "conj", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting, Cheap: true},
	Copysign:          {Name: "copysign", Arity: 2, Kinds: dtype.Float, Promotion: Floating, Cheap: true},
	Cos:               {Name: "cos", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Cosh:              {Name: "cosh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Divide:            {Name: "divide", Arity: 2, Kinds: dtype.Inexact, Promotion: Dividing},
	Equal:             {Name: "equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	Exp:               {Name: "exp", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Expm1:             {Name: "expm1", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Floor:             {Name: "floor", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true},
	FloorDivide:       {Name: "floor_divide", Arity: 2, Kinds: dtype.Real, Promotion: Counting},
	Greater:           {Name: "greater", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	GreaterEqual:      {Name: "greater_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	Hypot:             {Name: "hypot", Arity: 2, Kinds: dtype.Float, Promotion: Floating},
	Imag:              {Name: "imag", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true},
	IsFinite:          {Name: "isfinite", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true},
	IsInf:             {Name: "isinf", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true},
	IsNaN:             {Name: "isnan", Arity: 1, Kinds: dtype.Any, Result: Truth, Cheap: true},
	Less:              {Name: "less", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	LessEqual:         {Name: "less_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	Log:               {Name: "log", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Log10:             {Name: "log10", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Log1p:             {Name: "log1p", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Log2:              {Name: "log2", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	LogAddExp:         {Name: "logaddexp", Arity: 2, Kinds: dtype.Float, Promotion: Floating},
	LogicalAnd:        {Name: "logical_and", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true},
	LogicalNot:        {Name: "logical_not", Arity: 1, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true},
	LogicalOr:         {Name: "logical_or", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true},
	LogicalXor:        {Name: "logical_xor", Arity: 2, Kinds: dtype.Boolean, Promotion: Logical, Result: Truth, Cheap: true},
	Maximum:           {Name: "maximum", Arity: 2, Kinds: dtype.Any, Cheap: true},
	Minimum:           {Name: "minimum", Arity: 2, Kinds: dtype.Any, Cheap: true},
	Multiply:          {Name: "multiply", Arity: 2, Kinds: dtype.Any, Cheap: true},
	Negative:          {Name: "negative", Arity: 1, Kinds: dtype.Numeric, Cheap: true},
	NextAfter:         {Name: "nextafter", Arity: 2, Kinds: dtype.Float, Promotion: Floating, NativeHalf: true},
	NotEqual:          {Name: "not_equal", Arity: 2, Kinds: dtype.Any, Result: Truth, Cheap: true},
	Positive:          {Name: "positive", Arity: 1, Kinds: dtype.Numeric, Cheap: true},
	Pow:               {Name: "pow", Arity: 2, Kinds: dtype.Numeric, Promotion: Counting},
	Real:              {Name: "real", Arity: 1, Kinds: dtype.Any, Result: Part, Cheap: true},
	Reciprocal:        {Name: "reciprocal", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting},
	Remainder:         {Name: "remainder", Arity: 2, Kinds: dtype.Real, Promotion: Counting},
	Round:             {Name: "round", Arity: 1, Kinds: dtype.Any, Cheap: true},
	Sign:              {Name: "sign", Arity: 1, Kinds: dtype.Numeric, Cheap: true},
	Signbit:           {Name: "signbit", Arity: 1, Kinds: dtype.Float, Promotion: Floating, Result: Truth, Cheap: true},
	Sin:               {Name: "sin", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Sinh:              {Name: "sinh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Sqrt:              {Name: "sqrt", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Square:            {Name: "square", Arity: 1, Kinds: dtype.Numeric, Promotion: Counting, Cheap: true},
	Subtract:          {Name: "subtract", Arity: 2, Kinds: dtype.Numeric, Cheap: true},
	Tan:               {Name: "tan", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Tanh:              {Name: "tanh", Arity: 1, Kinds: dtype.Inexact, Promotion: Floating},
	Trunc:             {Name: "trunc", Arity: 1, Kinds: dtype.Boolean | dtype.Real, Cheap: true},
	Where:             {Name: "where", Arity: 3, Kinds: dtype.Any, Cheap: true, NativeHalf: true},
}
