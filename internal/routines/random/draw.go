package random

import (
	"math"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// draw is one call of a generator's method. It owns the temporaries, and a copy
// of the state.
type draw struct {
	state
	device *array.Device
	scope  array.Scope
	shape  []int
	size   int
	// real is the type of the arithmetic: the device's widest, unless a method lowers it.
	real array.DType
	err  error
}

// draw runs steps, whose result may have any shape of the right size, and moves
// the generator on if they succeed.
func (g *Generator) draw(name string, shape []int, parameters []any, steps func(*draw) *array.Array) *array.Array {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	d := &draw{state: g.state, device: g.device, real: array.Float64}
	defer d.scope.Release()
	if d.err = d.prepare(shape, parameters); d.err == nil {
		result := steps(d).Reshape(d.shape...)
		if d.fail(result.Err()); d.err == nil {
			g.state = d.state
			return d.scope.Keep(result)
		}
	}
	return array.Failed(array.WithOpName(name, d.err))
}

func (d *draw) prepare(shape []int, parameters []any) (err error) {
	if d.Stream.Increment.Low&1 == 0 {
		return errs.New(errs.ErrValue, "the generator has no seed: make it with NewGenerator")
	}
	if d.device == nil {
		if d.device, err = array.DefaultDevice(); err != nil {
			return err
		}
	}
	if !d.device.FP64() {
		d.real = array.Float32
	}
	if err := array.FirstError(parameters...); err != nil {
		return err
	}
	d.shape = shape
	for _, parameter := range parameters {
		a, isArray := parameter.(*array.Array)
		switch {
		case !isArray:
		case a.Device() != d.device:
			err = errs.New(errs.ErrDevice, "a parameter is on %s, and the generator on %s: move it first", a.Device(), d.device)
		case shape == nil:
			d.shape, err = layout.BroadcastShapes(d.shape, a.Shape())
		default:
			_, err = a.Lazy().Broadcast(shape)
		}
		if err != nil {
			return err
		}
	}
	d.size, err = layout.Bytes(d.shape, 1)
	return err
}

// fail keeps the first error. The steps that follow it give failed arrays.
func (d *draw) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// computeIn chooses the type of a result that must be float32 or float64.
func (d *draw) computeIn(t array.DType) {
	if t != array.Float32 && t != array.Float64 {
		d.fail(errs.New(errs.ErrDType, "the type must be float32 or float64, not %s", t))
	}
	d.real = t
}

// parameter returns an array of type t. A number stays on the host, so that it
// is checked with no wait for the device.
func (d *draw) parameter(value any, t array.DType) *array.Array {
	if given, err := array.ResultType(array.CPU(), []any{value, array.Bool}); err != nil || given.Is(dtype.Complex) {
		d.fail(err)
		return array.Invalid(errs.ErrDType, "a parameter must be real, not %s", given)
	}
	if a, isArray := value.(*array.Array); isArray {
		return d.scope.Use(a).As(t)
	}
	return d.scope.Own(array.CPU().Full(value, t))
}

// operand lets a real parameter enter a kernel, as a constant if it is one number.
func (d *draw) operand(parameter *array.Array) any {
	if parameter.Rank() > 0 || parameter.Device() != array.CPU() {
		return parameter
	}
	return d.number(parameter)
}

// onDevice moves a real parameter to the device.
func (d *draw) onDevice(parameter *array.Array) *array.Array {
	if parameter.Err() != nil || parameter.Device() == d.device {
		return parameter
	}
	return d.scope.Own(d.device.Full(d.number(parameter), parameter.DType()))
}

// number reads a real array of one element.
func (d *draw) number(a *array.Array) float64 {
	if a.DType() == array.Float64 {
		return read[float64](d, a)
	}
	return float64(read[float32](d, a))
}

func read[T array.Element](d *draw, a *array.Array) T {
	value, err := array.Item[T](a)
	d.fail(err)
	return value
}

// refuse fails the draw if any element of a mask is true.
func (d *draw) refuse(mask *array.Array, kind error, message string) {
	if read[bool](d, mask.Any()) {
		d.fail(errs.New(kind, "%s", message))
	}
}

// words returns the next words of the stream.
func (d *draw) words(count int) *array.Array {
	if d.err != nil {
		return array.Failed(d.err)
	}
	words := d.scope.Own(d.device.RandomWords(d.Stream, count))
	d.Stream = d.Stream.Skip(count)
	return words
}

// unit turns the leading bits of unsigned integers into multiples of the real
// type's precision, in [0, 1).
func (d *draw) unit(bits *array.Array) *array.Array {
	width, precision := 8*bits.DType().Size(), d.precision()
	signed := dtype.Of(dtype.Signed, bits.DType().Size()) // converts faster
	return bits.BitwiseRightShift(width - precision).As(signed).As(d.real).Multiply(math.Ldexp(1, -precision))
}

// openUnit turns words into numbers in (0, 1), which are dense near zero, where a
// logarithm makes a distribution's tail of them.
func (d *draw) openUnit(words *array.Array) *array.Array {
	odd := words.BitwiseRightShift(1).BitwiseOr(1).As(array.Int64)
	return odd.As(d.real).Multiply(0x1p-63).Minimum(1 - math.Ldexp(1, -d.precision()))
}

func (d *draw) precision() int {
	if d.real == array.Float64 {
		return 53
	}
	return 24
}
