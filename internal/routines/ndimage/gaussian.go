package ndimage

import (
	"cmp"
	"math"
	"slices"

	"ndbridge/internal/errs"
)

const (
	// mostRadius is beyond any memory, and keeps sums of radii from overflowing.
	mostRadius = 1 << 40
	// mostDerivative is past the order at which the weights overflow.
	mostDerivative = 1000
)

// forAxes gives the Gaussian a value of each kind for each of n axes.
func (g Gaussian) forAxes(n int) (Gaussian, error) {
	if len(g.Sigmas) == 0 && n > 0 || slices.ContainsFunc(g.Sigmas, math.IsNaN) {
		return g, errs.New(errs.ErrValue, "the standard deviations must be numbers, not %v", g.Sigmas)
	}
	sigmas, badSigmas := perAxis("standard deviations", g.Sigmas, n)
	orders, badOrders := perAxis("orders", g.Orders, n)
	radii, badRadii := perAxis("radii", g.Radii, n)
	if len(g.Radii) == 0 {
		for i, sigma := range sigmas {
			radii[i] = int(min(4*sigma+0.5, mostRadius))
		}
	}
	return Gaussian{sigmas, orders, radii}, cmp.Or(badSigmas, badOrders, badRadii)
}

// gaussianWeights samples a derivative of the Gaussian whose samples add up to 1, reflected
// for a correlation.
func gaussianWeights(sigma float64, order, radius int) ([]float64, error) {
	if order < 0 || order > mostDerivative {
		return nil, errs.New(errs.ErrValue, "the order must be from 0 to %d, not %d", mostDerivative, order)
	} else if radius < 0 {
		return nil, errs.New(errs.ErrValue, "the radius must not be negative")
	} else if err := checkRoom([]int{2*min(radius, mostRadius) + 1}); err != nil {
		return nil, err
	}
	// In a flat region of an integer image, the weights' last bits decide between two
	// results. So they are rounded and summed as NumPy does it for SciPy.
	weights, variance := make([]float64, 2*radius+1), sigma*sigma
	for i := range radius + 1 {
		x := float64(i)
		weights[radius+i] = nearestExp(-0.5 / variance * (x * x))
		weights[radius-i] = weights[radius+i]
	}
	sum := pairwiseSum(weights)
	for i := range weights {
		// Each derivative follows from the two before it, as Hermite's polynomials do.
		x, previous, factor := float64(radius-i), 0.0, 1.0
		for k := range order {
			previous, factor = factor, -(x*factor+float64(k)*previous)/variance
		}
		weights[i] = weights[i] / sum * factor
	}
	return weights, nil
}

// nearestExp rounds the exponential of x ≤ 0 to the nearest float, but for a rare case,
// which math.Exp often does not. It squares that of a small fraction, in twice the precision.
func nearestExp(x float64) float64 {
	const halvings = 16
	if !(x > -40) { // too small to matter
		return math.Exp(x)
	}
	r := x / (1 << halvings)
	high := 1 + r
	low := r - (high - 1) + r*r*(1./2+r*(1./6+r*(1./24+r/120)))
	for range halvings {
		square := float64(high * high)
		rest := math.FMA(high, high, -square) + low*(2*high+low)
		high = square + rest
		low = rest - (high - square)
	}
	return high
}

// pairwiseSum adds in NumPy's order.
func pairwiseSum(values []float64) (sum float64) {
	const lanes, block = 8, 128
	if len(values) > block {
		half := len(values) / 2 &^ (lanes - 1)
		return pairwiseSum(values[:half]) + pairwiseSum(values[half:])
	}
	var s [lanes]float64
	whole := len(values) &^ (lanes - 1)
	for i, x := range values[:whole] {
		s[i%lanes] += x
	}
	sum = (s[0] + s[1]) + (s[2] + s[3]) + ((s[4] + s[5]) + (s[6] + s[7]))
	for _, x := range values[whole:] {
		sum += x
	}
	return sum
}
