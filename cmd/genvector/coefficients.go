package main

import (
	"math/big"

	"ndbridge/internal/dtype"
)

// Coefficients are derived here, in exact rational arithmetic so that every
// machine generates the same bits. A Taylor series of far more terms than
// float64 can tell apart is economized: its top term is cancelled with a
// multiple of a Chebyshev polynomial, again and again. What remains is close to
// the minimax polynomial of its degree.

const (
	taylorTerms = 34

	ln2Digits      = "0.6931471805599453094172321214581765680755"
	log2EDigits    = "1.4426950408889634073599246810018921374266"
	log10EDigits   = "0.4342944819032518276511289189166050822944"
	log10Of2Digits = "0.3010299956639811952137388947244930267682"
	halfPiDigits   = "1.570796326794896619231321691639751442098584699687552910487"
)

// series gives the coefficient of the k-th power.
type series func(k int64) *big.Rat

// expSeries is (exp(r) - 1 - r) / r², in r.
func expSeries(k int64) *big.Rat { return overFactorial(1, k+2) }

// sinSeries is (sin(r) - r) / r³, in r².
func sinSeries(k int64) *big.Rat { return overFactorial(k%2*2-1, 2*k+3) }

// cosSeries is (cos(r) - 1) / r², in r².
func cosSeries(k int64) *big.Rat { return overFactorial(k%2*2-1, 2*k+2) }

// logSeries is (log((1+s) / (1-s)) - 2s) / s³, in s².
func logSeries(k int64) *big.Rat { return big.NewRat(2, 2*k+3) }

// logRestSeries is logSeries after its first term.
func logRestSeries(k int64) *big.Rat { return logSeries(k + 1) }

// atanSeries is (atan(t) - t) / t³, in t².
func atanSeries(k int64) *big.Rat { return big.NewRat(k%2*2-1, 2*k+3) }

// asinSeries is (asin(s) - s) / s³, in s².
func asinSeries(k int64) *big.Rat {
	return new(big.Rat).SetFrac(new(big.Int).Binomial(2*k+2, k+1), new(big.Int).Lsh(big.NewInt(2*k+3), uint(2*k+2)))
}

func overFactorial(sign, n int64) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(sign), new(big.Int).MulRange(1, n))
}

// economize fits a polynomial to s on [low, high]. The constant term comes first.
func economize(s series, low, high float64, degree int) []float64 {
	terms := make([]*big.Rat, taylorTerms)
	for k := range terms {
		terms[k] = s(int64(k))
	}
	basis := chebyshev(low, high)
	for top := taylorTerms - 1; top > degree; top-- {
		addScaled(terms, basis[top], new(big.Rat).Neg(new(big.Rat).Quo(terms[top], basis[top][top])))
	}
	fit := make([]float64, degree+1)
	for k := range fit {
		fit[k], _ = terms[k].Float64()
	}
	return fit
}

// bases keeps what chebyshev returns, which is slow to work out.
var bases = map[[2]float64][][]*big.Rat{}

// chebyshev returns the Chebyshev polynomials of [low, high], by degree.
func chebyshev(low, high float64) [][]*big.Rat {
	if basis := bases[[2]float64{low, high}]; basis != nil {
		return basis
	}
	// u = slope·x + offset maps the interval to [-1, 1].
	slope := new(big.Rat).SetFloat64(float64(float32(2 / (high - low))))
	offset := new(big.Rat).SetFloat64((low + high) / (low - high))
	basis := [][]*big.Rat{{big.NewRat(1, 1)}, {offset, slope}}
	for n := 2; n < taylorTerms; n++ {
		// T(n) = 2u·T(n-1) - T(n-2)
		next := make([]*big.Rat, n+1)
		for k := range next {
			next[k] = new(big.Rat)
		}
		addScaled(next[1:], basis[n-1], new(big.Rat).Add(slope, slope))
		addScaled(next, basis[n-1], new(big.Rat).Add(offset, offset))
		addScaled(next, basis[n-2], big.NewRat(-1, 1))
		basis = append(basis, next)
	}
	bases[[2]float64{low, high}] = basis
	return basis
}

func addScaled(sum, terms []*big.Rat, factor *big.Rat) {
	for k, term := range terms {
		sum[k].Add(sum[k], new(big.Rat).Mul(term, factor))
	}
}

// split writes a decimal number as a sum of count values of type t, largest first.
func split(digits string, t dtype.DType, count int) []float64 {
	rest, _ := new(big.Rat).SetString(digits)
	parts := make([]float64, count)
	for i := range parts {
		parts[i], _ = rest.Float64()
		if t == dtype.Float32 {
			parts[i] = float64(float32(parts[i]))
		}
		rest.Sub(rest, new(big.Rat).SetFloat64(parts[i]))
	}
	return parts
}
