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
	weights, variance, sum := make([]float64, 2*radius+1), sigma*sigma, 0.0
	for i := range weights {
		x := float64(radius - i)
		weights[i] = math.Exp(-0.5 / variance * (x * x))
		sum += weights[i]
	}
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
