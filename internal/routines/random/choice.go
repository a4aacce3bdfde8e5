package random //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// Integers draws int64 numbers evenly from [low, high).
func (g *Generator) Integers(low, high int64, shape ...int) *array.Array {
	return g.draw("integers", shape, nil, func(d *draw) *array.Array {
		if low >= high {
			return array.Invalid(errs.ErrValue, "low >= high")
		}
		return d.upTo(uint64(high - low - 1)).As(array.Int64).Add(low)
	})
}

// Permutation returns 0, 1, ..., n-1 in a random order, as int64.
func (g *Generator) Permutation(n int) *array.Array {
	return g.draw("permutation", []int{n}, nil, func(d *draw) *array.Array {
		return d.words(n).ArgSort(0, array.Ascending)
	})
}

// Shuffle reorders an array along an axis, in place.
func (g *Generator) Shuffle(a *array.Array, axis int) error {
	done := g.draw("shuffle", a.Shape(), []any{a}, func(d *draw) *array.Array {
		a := d.scope.Use(a)
		axis, err := a.Axis(axis)
		if err != nil {
			return array.Failed(err)
		}
		shuffled := a.Take(d.words(a.Shape()[axis]).ArgSort(0, array.Ascending), axis)
		return shuffled.OrFail(a.Assign(shuffled))
	})
	defer done.Release()
	return done.Err()
}

// Choice draws int64 positions along the one axis of weights, each with a
// probability in proportion to its weight.
func (g *Generator) Choice(weights *array.Array, shape ...int) *array.Array {
	return g.draw("choice", shape, nil, func(d *draw) *array.Array { return d.invert(d.weights(weights)) })
}

// DistinctChoice is [Generator.Choice] without replacement.
func (g *Generator) DistinctChoice(weights *array.Array, shape ...int) *array.Array {
	return g.draw("choice", shape, nil, func(d *draw) *array.Array {
		weights := d.weights(weights)
		d.refuse(weights.CountNonzero().Less(d.size), errs.ErrValue, "too few weights are above zero to choose without replacement")
		// The first to arrive, where each comes after an exponential wait (Efraimidis and Spirakis).
		logWaits := d.openUnit(d.words(weights.Size())).Log().Negative().Log().Subtract(weights.Log())
		return logWaits.ArgSort(0, array.Ascending).SliceAxis(0, 0, d.size).Copy()
	})
}

// DistinctIntegers draws int64 numbers evenly from [0, n), without replacement.
func (g *Generator) DistinctIntegers(n int, shape ...int) *array.Array {
	return g.draw("choice", shape, nil, func(d *draw) *array.Array {
		var order *array.Array
		switch {
		case d.size > n:
			return array.Invalid(errs.ErrValue, "cannot take %d of %d numbers without replacement", d.size, n)
		case d.size > n/8:
			order = d.words(n).ArgSort(0, array.Ascending)
		default:
			order = d.firstDistinct(n)
		}
		return order.SliceAxis(0, 0, d.size).Copy()
	})
}

// firstDistinct draws with replacement and drops the repeats, so that a few of
// very many positions cost little. It returns at least the draw's size of them.
func (d *draw) firstDistinct(n int) *array.Array {
	wanted := d.size
	defer func() { d.size = wanted }()
	for d.size += d.size/4 + 8; ; d.size *= 2 {
		drawn := d.upTo(uint64(max(n, 1) - 1)).As(array.Int64)
		uniques, err := drawn.UniqueAll()
		if err != nil {
			return array.Failed(err)
		}
		if uniques.Indices.Size() >= wanted {
			return drawn.Take(uniques.Indices.Sort(0, array.Ascending), 0)
		}
	}
}

func (d *draw) weights(given *array.Array) *array.Array {
	weights := d.parameter(given, d.real)
	switch {
	case weights.Err() != nil:
		return weights
	case weights.Device() != d.device:
		return array.Invalid(errs.ErrDevice, "the weights are on %s, and the generator on %s: move them first", weights.Device(), d.device)
	case weights.Rank() != 1:
		return array.Invalid(errs.ErrShape, "the weights must have one axis, not %d", weights.Rank())
	}
	total := weights.Sum()
	d.refuse(weights.Less(0), errs.ErrValue, "a weight is negative")
	d.refuse(total.IsFinite().LogicalNot().LogicalOr(total.Equal(0)), errs.ErrValue, "the weights' sum is zero or not finite")
	return weights
}

// invert draws positions in proportion to their masses. It adds whole numbers,
// whose running total never falls, in whatever order a device adds them.
func (d *draw) invert(masses *array.Array) *array.Array {
	ends := masses.Divide(masses.Sum()).Multiply(0x1p62).As(array.Int64).CumSum(0)
	total := read[int64](d, ends.Index(-1))
	points := multiplyHigh(d.words(d.size), uint64(total))
	return ends.SearchSorted(points.As(array.Int64), array.Right)
}

// upTo draws uint64 numbers evenly from [0, last], where last is a uint64 or an array of them.
func (d *draw) upTo(last any) *array.Array {
	bound, isArray := last.(*array.Array)
	switch n, _ := last.(uint64); {
	case isArray:
		bound = d.scope.Use(bound)
	case n < math.MaxUint32:
		// No value is more likely than another by more than one part in 2^32.
		return multiplyHigh(d.words(d.size), n+1)
	default:
		bound = d.scope.Own(d.device.Full(n, array.Uint64))
	}
	return d.untilAccepted([]*array.Array{bound}, func(a *attempt) (values, rejected *array.Array) {
		last, words := a.parameters[0], a.words()
		count := last.Add(1) // zero for all 2^64
		values = array.Where(count.Equal(0), words, words.Remainder(count))
		// The last, incomplete run of values would favour the small ones.
		return values, words.Subtract(values).Greater(last.BitwiseInvert())
	})
}

// multiplyHigh scales words to [0, n): it is the high half of their product with
// n, or at most one less where n has more than 32 bits.
func multiplyHigh(words *array.Array, n uint64) *array.Array {
	high, low := words.BitwiseRightShift(32), words.BitwiseAnd(math.MaxUint32)
	nHigh, nLow := n>>32, n&math.MaxUint32
	product := high.Multiply(nLow).Add(low.Multiply(nLow).BitwiseRightShift(32)).BitwiseRightShift(32)
	if nHigh == 0 {
		return product
	}
	return product.Add(high.Multiply(nHigh)).Add(low.Multiply(nHigh).BitwiseRightShift(32))
}

// integers returns a parameter as int64 on the device.
func (d *draw) integers(value any) *array.Array {
	if given, err := array.ResultType(array.CPU(), []any{value, array.Int8}); err != nil || !given.Is(dtype.Integer) {
		d.fail(err)
		return array.Invalid(errs.ErrDType, "n must be an integer, not %s", given)
	}
	if a, isArray := value.(*array.Array); isArray {
		return d.scope.Use(a).As(array.Int64)
	}
	return d.scope.Own(d.device.Full(value, array.Int64))
}
