package random //bridge:export

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
)

// Random draws float32 or float64 numbers evenly from [0, 1).
func (g *Generator) Random(t array.DType, shape ...int) *array.Array {
	return g.draw("random", shape, nil, func(d *draw) *array.Array {
		if d.computeIn(t); t == array.Float32 && d.size > 0 {
			return d.unit(d.halfWords(d.size))
		}
		return d.unit(d.words(d.size))
	})
}

// Uniform draws evenly from [low, high). Like each method that takes no type, it
// gives float64, or float32 on a device without that.
func (g *Generator) Uniform(low, high any, shape ...int) *array.Array {
	return g.draw("uniform", shape, []any{low, high}, func(d *draw) *array.Array {
		start, end := d.parameter(low, d.real), d.parameter(high, d.real)
		if start.Device() != end.Device() {
			start, end = d.onDevice(start), d.onDevice(end)
		}
		width := end.Subtract(start)
		d.refuse(width.IsFinite().LogicalNot(), errs.ErrOverflow, "high - low is not finite")
		d.refuse(width.Less(0), errs.ErrValue, "high - low < 0")
		return d.unit(d.words(d.size)).Reshape(d.shape...).Multiply(d.operand(width)).Add(d.operand(start))
	})
}

// StandardNormal draws float32 or float64 numbers with mean 0 and variance 1.
func (g *Generator) StandardNormal(t array.DType, shape ...int) *array.Array {
	return g.draw("standard_normal", shape, nil, func(d *draw) *array.Array {
		d.computeIn(t)
		return d.normal()
	})
}

// Normal draws from a normal distribution.
func (g *Generator) Normal(mean, deviation any, shape ...int) *array.Array {
	return g.draw("normal", shape, []any{mean, deviation}, func(d *draw) *array.Array {
		scale := d.scale(deviation)
		return d.normal().Multiply(scale).Add(d.operand(d.parameter(mean, d.real)))
	})
}

// Exponential draws from the exponential distribution whose mean is scale.
func (g *Generator) Exponential(scale any, shape ...int) *array.Array {
	return g.draw("exponential", shape, []any{scale}, func(d *draw) *array.Array {
		scale := d.scale(scale)
		return d.openUnit(d.words(d.size)).Log().Negative().Reshape(d.shape...).Multiply(scale)
	})
}

// Gamma draws from the gamma distribution whose mean is k times scale.
func (g *Generator) Gamma(k, scale any, shape ...int) *array.Array {
	return g.draw("gamma", shape, []any{k, scale}, func(d *draw) *array.Array {
		k, scale := d.parameter(k, d.real), d.scale(scale)
		d.refuse(k.Less(0), errs.ErrValue, "shape < 0")
		value, logFactor := d.gamma(k)
		return value.Multiply(logFactor.Exp()).Multiply(scale)
	})
}

// Beta draws from the beta distribution whose mean is a / (a + b).
func (g *Generator) Beta(a, b any, shape ...int) *array.Array {
	return g.draw("beta", shape, []any{a, b}, func(d *draw) *array.Array {
		a, b := d.parameter(a, d.real), d.parameter(b, d.real)
		d.refuse(a.LessEqual(0), errs.ErrValue, "a <= 0")
		d.refuse(b.LessEqual(0), errs.ErrValue, "b <= 0")
		x, xLogFactor := d.gamma(a)
		y, yLogFactor := d.gamma(b)
		// This is X / (X + Y), where tiny parameters would make both underflow.
		return y.Divide(x).Multiply(yLogFactor.Subtract(xLogFactor).Exp()).Add(1).Reciprocal()
	})
}

func (d *draw) scale(value any) any {
	scale := d.parameter(value, d.real)
	d.refuse(scale.Less(0), errs.ErrValue, "scale < 0")
	return d.operand(scale)
}

// halfWords returns uint32 elements as NumPy draws them: any spare one, and then
// the low half of each word before its high half.
func (d *draw) halfWords(count int) *array.Array {
	var parts []*array.Array
	if d.HasSpare {
		parts, count = append(parts, d.scope.Own(d.device.Full(d.Spare, array.Uint32, 1))), count-1
	}
	if d.HasSpare = count%2 == 1; count > 0 {
		var last [1]uint64
		d.Stream.Skip((count - 1) / 2).Fill(last[:])
		d.Spare = uint32(last[0] >> 32)
	}
	halves := d.words(count/2+count%2).Reinterpret(array.Uint32).SliceAxis(0, 0, count)
	if parts == nil {
		return halves
	}
	return array.Concat(0, append(parts, halves)...)
}

// polar returns a point of the standard normal distribution in the plane (Box and Muller).
func (d *draw) polar(first, second *array.Array) (radius, angle *array.Array) {
	return d.openUnit(first).Log().Multiply(-2).Sqrt(), d.unit(second).Multiply(2 * math.Pi)
}

func (d *draw) normal() *array.Array {
	pairs := d.size/2 + d.size%2
	if d.err == nil {
		if drawn := d.device.RandomNormals(d.Stream, d.real, d.size); drawn != nil {
			d.Stream = d.Stream.Skip(pairs).Skip(pairs)
			return d.scope.Own(drawn).Reshape(d.shape...)
		}
	}
	radius, angle := d.polar(d.words(pairs), d.words(pairs))
	x, y := radius.Multiply(angle.Cos()), radius.Multiply(angle.Sin())
	d.fail(array.Evaluate(x, y))
	return array.Concat(0, x, y.SliceAxis(0, 0, d.size-pairs)).Reshape(d.shape...)
}

// gamma follows Marsaglia and Tsang. Their method needs k >= 1, so for less it
// draws for k + 1, and also returns the logarithm of a factor that corrects that.
func (d *draw) gamma(k *array.Array) (value, logFactor *array.Array) {
	k = d.onDevice(k)
	small := k.Less(1)
	centre := array.Where(small, k.Add(1), k).Subtract(1.0 / 3)
	value = d.untilAccepted([]*array.Array{centre}, func(a *attempt) (values, rejected *array.Array) {
		centre := a.parameters[0]
		radius, angle := d.polar(a.words(), a.words())
		root := radius.Multiply(angle.Cos()).Divide(centre.Multiply(9).Sqrt()).Add(1)
		// Their test, with the terms that cancel taken out: log(1+y) - y + y²/2 - y³/3.
		y := root.Subtract(1)
		remainder := root.Log().Subtract(y.Multiply(y.Multiply(y.Multiply(1.0 / 3).Subtract(0.5)).Add(1)))
		unlucky := d.openUnit(a.words()).Log().Greater(remainder.Multiply(centre).Multiply(3))
		return root.Square().Multiply(root).Multiply(centre), unlucky.LogicalOr(root.LessEqual(0))
	})
	if !read[bool](d, small.Any()) {
		return value.Reshape(d.shape...), d.scope.Own(d.device.Zeros(d.real))
	}
	logUniform := d.openUnit(d.words(d.size)).Log().Reshape(d.shape...)
	return value.Reshape(d.shape...), array.Where(small, logUniform.Divide(k.Abs()), 0)
}
