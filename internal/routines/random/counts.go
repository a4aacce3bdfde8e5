package random //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
)

// Poisson draws int64 counts with a mean.
func (g *Generator) Poisson(mean any, shape ...int) *array.Array {
	return g.draw("poisson", shape, []any{mean}, func(d *draw) *array.Array {
		mean := d.parameter(mean, d.real)
		d.refuse(mean.GreaterEqual(0).LogicalNot(), errs.ErrValue, "lam < 0 or lam is NaN")
		d.refuse(mean.Greater(greatestMean), errs.ErrValue, "lam is too large for int64 counts")
		mean = d.onDevice(mean)
		return d.counts(mean, mean, mean.Floor(), nil, func(k, mean *array.Array, _ []*array.Array) *array.Array {
			return logPoisson(k, mean, k.Subtract(mean))
		})
	})
}

// Binomial draws, as int64, the successes in n trials that each succeed with probability p.
func (g *Generator) Binomial(n, p any, shape ...int) *array.Array {
	return g.draw("binomial", shape, []any{n, p}, func(d *draw) *array.Array {
		trials, p := d.integers(n), d.parameter(p, d.real)
		d.refuse(trials.Less(0), errs.ErrValue, "n < 0")
		d.refuse(p.GreaterEqual(0).LogicalAnd(p.LessEqual(1)).LogicalNot(), errs.ErrValue, "p < 0, p > 1 or p is NaN")
		p = d.onDevice(p)
		n, rare := trials.As(d.real), p.Minimum(array.Subtract(1, p))
		mean := n.Multiply(rare)
		variance, mode := mean.Multiply(array.Subtract(1, rare)), mean.Add(rare).Floor().Minimum(n)
		// But for a constant, the law is that of two Poisson counts which add up to n.
		counts := d.counts(mean, variance, mode, []*array.Array{n}, func(k, mean *array.Array, n []*array.Array) *array.Array {
			excess := k.Subtract(mean)
			return logPoisson(k, mean, excess).Add(logPoisson(n[0].Subtract(k), n[0].Subtract(mean), excess.Negative()))
		}).Reshape(d.shape...)
		return array.Where(p.Greater(0.5), trials.Subtract(counts), counts)
	})
}

const (
	greatestMean = math.MaxInt64 - 10*3.04e9 // ten deviations short of overflow
	longestTable = 4096
)

// logMass gives the logarithm of each count's probability, but for a constant.
type logMass func(k, mean *array.Array, others []*array.Array) *array.Array

// counts draws from a log-concave law on the whole numbers.
func (d *draw) counts(mean, variance, mode *array.Array, others []*array.Array, mass logMass) *array.Array {
	if d.real == array.Float32 {
		d.refuse(mean.Greater(1<<23), errs.ErrUnsupported, "a mean above 2^23 needs a device with float64")
	}
	peak := array.Compose("draw", append([]*array.Array{mode, mean}, others...), func(in []*array.Array) *array.Array {
		return mass(in[0], in[1], in[2:])
	})
	if mean.Rank() == 0 {
		if length := d.number(mean.Add(variance.Sqrt().Multiply(10))) + 40; length <= longestTable {
			masses := mass(mean.Iota(int(length)).As(d.real), mean, others).Subtract(peak).Exp()
			return d.invert(masses)
		}
	}
	// Stadlober's ratio of uniforms, whose hat covers the law for any mean.
	width := variance.Add(0.5).Multiply(8 / math.E).Sqrt().Add(3 - 2*math.Sqrt(3/math.E))
	parameters := append([]*array.Array{mean, width, peak}, others...)
	return d.untilAccepted(parameters, func(a *attempt) (values, rejected *array.Array) {
		mean, width, peak := a.parameters[0], a.parameters[1], a.parameters[2]
		u, whole := d.openUnit(a.words()), mean.Floor()
		offset := d.unit(a.words()).Subtract(0.5).Multiply(width).Divide(u)
		k := offset.Add(mean.Subtract(whole).Add(0.5)).Floor().Add(whole)
		accepted := u.Log().Multiply(2).LessEqual(mass(k, mean, a.parameters[3:]).Subtract(peak))
		return array.Where(accepted, k, 0).As(array.Int64), accepted.LogicalNot()
	})
}

// logPoisson returns the logarithm of the Poisson probability of k, given also
// how far k exceeds the mean. Large terms that would cancel are never formed.
func logPoisson(k, mean, excess *array.Array) *array.Array {
	// Stirling's formula for k!, in x = k + 1, with Stieltjes's continued fraction.
	x := k.Add(1)
	fraction := x
	for _, c := range []float64{22999.0 / 22737, 195.0 / 371, 53.0 / 210, 1.0 / 30} {
		fraction = array.Divide(c, fraction).Add(x)
	}
	correction := array.Divide(1.0/12, fraction)
	for small := 1.0; small <= 4; small++ {
		exact, _ := math.Lgamma(small)
		exact -= (small-0.5)*math.Log(small) - small + math.Log(2*math.Pi)/2
		correction = array.Where(x.Equal(small), exact, correction)
	}
	gap := excess.Add(1)
	ratio := mean.Divide(x)
	logRatio := array.Where(ratio.Less(0.5), ratio.Log(), gap.Divide(x).Negative().Log1p())
	power := array.Where(k.Equal(0), 0, logRatio.Multiply(k))
	logarithm := power.Add(gap).Subtract(x.Multiply(2 * math.Pi).Log().Multiply(0.5)).Subtract(correction)
	return array.Where(k.Less(0), math.Inf(-1), logarithm)
}
