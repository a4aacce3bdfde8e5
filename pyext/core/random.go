package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/internal/routines/random"
)

func init() { register(map[string]any{"draw": draw}) }

// draw runs a generator's method from a state that Python holds, and moves that on.
func draw(d *array.Device, state writable, method string, t array.DType, shape []int, p []any) (*array.Array, error) {
	g := random.NewGenerator(d, 0)
	if err := g.UnmarshalBinary(state); err != nil {
		return nil, err
	}
	p = operands(p)
	var result *array.Array
	switch method {
	case "random":
		result = g.Random(t, shape...)
	case "standard_normal":
		result = g.StandardNormal(t, shape...)
	case "uniform":
		result = g.Uniform(p[0], p[1], shape...)
	case "normal":
		result = g.Normal(p[0], p[1], shape...)
	case "exponential":
		result = g.Exponential(p[0], shape...)
	case "gamma":
		result = g.Gamma(p[0], p[1], shape...)
	case "beta":
		result = g.Beta(p[0], p[1], shape...)
	case "poisson":
		result = g.Poisson(p[0], shape...)
	case "binomial":
		result = g.Binomial(p[0], p[1], shape...)
	case "up_to":
		if bits, isNumber := p[0].(int64); isNumber {
			p[0] = uint64(bits)
		}
		result = random.UpTo(g, p[0], shape)
	case "permutation":
		result = g.Permutation(shape[0])
	case "choice":
		result = g.Choice(p[0].(*array.Array), shape...)
	case "distinct_choice":
		result = g.DistinctChoice(p[0].(*array.Array), shape...)
	case "distinct_integers":
		result = g.DistinctIntegers(int(p[0].(int64)), shape...)
	default:
		return nil, errs.New(errs.ErrValue, "a generator has no method %s", method)
	}
	next, err := g.MarshalBinary()
	copy(state, next)
	return result, err
}
