package scalar

import (
	"math"
	"math/cmplx"
)

var (
	Atan2 = math.Atan2
	Pow   = math.Pow
	CPow  = cmplx.Pow
)

func LogAddExp(a, b float64) float64 { return math.Log(math.Exp(a) + math.Exp(b)) }
func CSign(z complex128) complex128  { return z / complex(cmplx.Abs(z), 0) }
func CExpm1(z complex128) complex128 { return cmplx.Exp(z) - 1 }
func CLog1p(z complex128) complex128 { return cmplx.Log(z + 1) }
func CLog2(z complex128) complex128  { return cmplx.Log(z) / math.Ln2 }

var Acos = math.Acos
var Asin = math.Asin
var Cos = math.Cos
var Cosh = math.Cosh
var Exp = math.Exp
var Log = math.Log
var Log10 = math.Log10
var Log2 = math.Log2
var Sin = math.Sin
var Sinh = math.Sinh
var Tan = math.Tan
var CAcos = cmplx.Acos
var CAcosh = cmplx.Acosh
var CAsin = cmplx.Asin
var CAsinh = cmplx.Asinh
var CAtan = cmplx.Atan
var CAtanh = cmplx.Atanh
var CCos = cmplx.Cos
var CCosh = cmplx.Cosh
var CExp = cmplx.Exp
var CLog = cmplx.Log
var CLog10 = cmplx.Log10
var CSin = cmplx.Sin
var CSinh = cmplx.Sinh
var CSqrt = cmplx.Sqrt
var CTan = cmplx.Tan
var CTanh = cmplx.Tanh
