package main

import (
	"math"
	"math/big"
)

const twoOverRootPiDigits = "1.128379167095512573896158903121545171688101258657997713688"

// expit never overflows on the way to a tiny result.
func expit(x *value) *value {
	small := exp(x.or(x.f.signBit()))
	return x.choose(small, 1).div(small.add(1))
}

// logit is ±log1p(|2p - 1| / min(p, 1 - p)), which is accurate near a half.
func logit(p *value) *value {
	excess := p.mulSub(2, 1)
	ratio := excess.abs().div(p.atMost(p.f.number(1).sub(p)))
	p.f.leave(ratio.is(notLess, math.Inf(1)).or(ratio.is(less, 0)))
	return log1p(ratio).or(excess.sign())
}

// erfNearZero is for arguments below 1.
func erfNearZero(x *value) *value {
	return x.mul(x).polynomial(economize(erfSeries, 0, 1, x.f.erfDegree)).mulAdd(x, x)
}

func erf(x *value) *value {
	const saturated = 6 // erf rounds to 1 from here on
	size := x.abs()
	return size.is(less, 1).choose(erfNearZero(size), x.f.number(1).sub(erfcOfSize(size.atMost(saturated)))).or(x.sign())
}

func erfc(x *value) *value {
	size := x.abs().atMost(x.f.erfcReach)
	tail := size.is(less, 0.5).choose(x.f.number(1).sub(erfNearZero(size)), erfcOfSize(size))
	return x.choose(x.f.number(2).sub(tail), tail)
}

// erfcPivot is the argument that erfcOfSize maps to zero.
const erfcPivot = 4

// erfcOfSize is exp(-x²) · (1 + p(t)) / (1 + 2x), where t = (x - pivot) / (x + pivot) takes
// the positive numbers to [-1, 1), on which p is smooth (Shepherd and Laframboise).
func erfcOfSize(x *value) *value {
	f, sum := x.f, x.add(erfcPivot)
	// What rounding takes from t is made good, since p is steep at -1.
	inverse := f.number(1).div(sum)
	t := x.sub(erfcPivot).mul(inverse)
	t = t.subFrom(x, t.add(1).subFrom(erfcPivot, x)).mulAdd(inverse, t)
	p := t.polynomial(erfcFit(f.erfcReach, f.erfcDegree))
	square, squareLow := exactProduct(x, x)
	// exp(-x²) is exp(-square) · (1 - squareLow).
	scaled := p.add(1).subFrom(squareLow, p).add(1).div(x.mulAdd(2, 1))
	return scaled.mul(exp(square.negated()))
}

// erfSeries is erf(x) / x - 1, in x².
func erfSeries(k int64) *big.Rat {
	term, _ := new(big.Rat).SetString(twoOverRootPiDigits)
	if term.Mul(term, overFactorial(1-k%2*2, k)).Quo(term, big.NewRat(2*k+1, 1)); k == 0 {
		term.Sub(term, big.NewRat(1, 1))
	}
	return term
}

func precise(x float64) *big.Float { return big.NewFloat(x).SetPrec(192) }

// scaledErfc is exp(x²) · erfc(x): a power series below 3, and a continued fraction from there.
func scaledErfc(x *big.Float) *big.Float {
	const terms = 200
	factor, _ := precise(0).SetString(twoOverRootPiDigits)
	total := precise(0)
	if x.Cmp(precise(3)) >= 0 {
		for k := float64(terms); k > 0; k-- {
			total.Quo(precise(k/2), total.Add(total, x))
		}
		return total.Quo(factor, total.Add(total, x).Add(total, total))
	}
	square, even, odd := precise(0).Mul(x, x), precise(1), factor.Mul(factor, x)
	for k := 1.0; k < terms; k++ {
		total.Add(total, even).Sub(total, odd)
		even.Mul(even, square).Quo(even, precise(k))
		odd.Mul(odd, square).Quo(odd, precise(k+0.5))
	}
	return total
}

// erfcFit interpolates erfcOfSize's p at Chebyshev's nodes.
func erfcFit(reach float64, degree int) []float64 {
	last := (reach - erfcPivot) / (reach + erfcPivot)
	nodes, terms := make([]*big.Float, degree+1), make([]*big.Float, degree+1)
	for i := range nodes {
		// Rounded, a node is the same on every machine.
		t := math.Round(0x1p16*((1-math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1)))/2*(last+1)-1)) / 0x1p16
		x := precise(0).Quo(precise(erfcPivot*(1+t)), precise(1-t))
		y := scaledErfc(x)
		nodes[i], terms[i] = precise(t), y.Mul(y, x.Add(x, x).Add(x, precise(1))).Sub(y, precise(1))
	}
	// Newton's divided differences, and then his form multiplied out.
	for gap := 1; gap <= degree; gap++ {
		for i := degree; i >= gap; i-- {
			terms[i].Sub(terms[i], terms[i-1]).Quo(terms[i], precise(0).Sub(nodes[i], nodes[i-gap]))
		}
	}
	fit := make([]float64, degree+1)
	for k := degree - 1; k >= 0; k-- {
		for i := k; i < degree; i++ {
			terms[i].Sub(terms[i], precise(0).Mul(nodes[k], terms[i+1]))
		}
	}
	for i, term := range terms {
		fit[i], _ = term.Float64()
	}
	return fit
}
