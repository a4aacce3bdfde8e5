package scalar

import "math"

// Expit is 1 / (1 + exp(-x)), with no overflow on the way to a tiny result.
func Expit(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	return [2]float64{1, small}[math.Float64bits(x)>>63] / (1 + small) // with no branch on the sign
}

// Logit is log(p / (1 - p)), accurate near a half.
func Logit(p float64) float64 {
	if p < 0.25 {
		return Log(p / (1 - p))
	}
	return math.Log1p((2*p - 1) / (1 - p))
}

// Gammaln is math.Lgamma, which misreads subnormals.
func Gammaln(x float64) float64 {
	if size := math.Abs(x); size < 0x1p-1022 {
		return -Log(size)
	}
	result, _ := math.Lgamma(x)
	return result
}
