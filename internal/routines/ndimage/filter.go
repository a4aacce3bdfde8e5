package ndimage

import (
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// filter is FilterOptions, checked against an array, with a value for each of its axes.
type filter struct {
	rank          int // of the array
	axes, origins []int
	borders       []Border
	fill          complex128
	result        array.DType
}

// filtered composes a filter, whose result lies in C order.
func filtered(name string, a *array.Array, options FilterOptions, steps func(*array.Array, filter) *array.Array) *array.Array {
	return a.Compose(name, func(a *array.Array) *array.Array {
		f, err := newFilter(a, options)
		if err != nil {
			return array.Failed(err)
		}
		result := steps(a, f)
		if result == a {
			return stored(a, f.result).Copy()
		}
		return result.Dense()
	})
}

func newFilter(a *array.Array, options FilterOptions) (f filter, err error) {
	f.rank, f.fill = a.Rank(), options.Fill
	if f.result, err = resultType(a, options.DType, f.fill); err != nil {
		return f, err
	}
	if f.axes, err = a.AxesOrAll(options.Axes); err != nil {
		return f, err
	}
	if f.origins, err = perAxis("origins", options.Origins, len(f.axes)); err != nil {
		return f, err
	}
	if i := slices.IndexFunc(options.Borders, func(b Border) bool { return b > BorderConstant }); i >= 0 {
		return f, errs.New(errs.ErrValue, "there is no border %d", options.Borders[i])
	}
	f.borders, err = perAxis("borders", options.Borders, len(f.axes))
	return f, err
}

func resultType(a *array.Array, chosen *array.DType, fill complex128) (array.DType, error) {
	t, isComplex := a.DType(), a.DType().Is(dtype.Complex)
	if chosen != nil {
		t = *chosen
	}
	switch {
	case t >= dtype.Count:
		return t, errs.New(errs.ErrDType, "there is no dtype %d", t)
	case isComplex && !t.Is(dtype.Complex):
		return t, errs.New(errs.ErrDType, "the result is complex, and cannot be %s", t)
	case !isComplex && imag(fill) != 0:
		return t, errs.New(errs.ErrValue, "a real array cannot have a complex fill value")
	}
	return t, nil
}

// perAxis makes n values of none, of one or of n.
func perAxis[T any](what string, values []T, n int) ([]T, error) {
	switch len(values) {
	case n:
		return values, nil
	case 0:
		return make([]T, n), nil
	case 1:
		return slices.Repeat(values, n), nil
	}
	return nil, errs.New(errs.ErrShape, "%d %s for %d axes", len(values), what, n)
}

// only keeps the i'th axis.
func (f filter) only(i int) filter {
	f.axes, f.origins, f.borders = f.axes[i:i+1], f.origins[i:i+1], f.borders[i:i+1]
	return f
}

// eachAxis runs a pass along each axis in turn. A pass may return its input.
func (f filter) eachAxis(a *array.Array, pass func(a *array.Array, i int) *array.Array) *array.Array {
	result := a
	for i := range f.axes {
		idle := false
		next := result.Compose("", func(in *array.Array) *array.Array {
			out := pass(in, i)
			idle = out == in
			return out
		})
		if idle {
			next.Release()
			continue
		} else if result != a {
			result.Release()
		}
		result = next
	}
	return result
}

// byParts applies a real linear operation to each part of an array that may be complex.
func byParts(a *array.Array, fill complex128, result array.DType,
	operation func(part *array.Array, fill float64, result array.DType) *array.Array,
) *array.Array {
	if !a.DType().Is(dtype.Complex) {
		return operation(a, real(fill), result)
	}
	part := dtype.Part(result)
	return joinParts(operation(a.RealView(), real(fill), part), operation(a.ImagView(), imag(fill), part), result)
}

func joinParts(re, im *array.Array, t array.DType) *array.Array {
	if err := array.FirstError(re, im); err != nil {
		return array.Failed(err)
	}
	out := re.NewEmpty(t, re.Shape()...)
	if err := out.RealView().Assign(re); err != nil {
		return array.Failed(err)
	}
	return out.OrFail(out.ImagView().Assign(im))
}

// onHost reads a small array of any device. Its copies never touch the caller's scope.
func onHost[T array.Element](a *array.Array) ([]T, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	if err := checkRoom(a.Shape()); err != nil {
		return nil, err
	}
	var temporaries array.Scope
	defer temporaries.Release()
	view := temporaries.Use(a)
	if view.Device() != array.CPU() {
		view = temporaries.Own(view.To(array.CPU()))
	}
	elements, err := array.View[T](view.AsType(array.DTypeOf[T]()).Dense()) // which counts as no download
	return slices.Clone(elements), err
}

// checkRoom refuses a window whose tables would exhaust Go's heap, which ends the process.
func checkRoom(shape []int) error {
	const bytesPerTap = 64
	bytes, err := layout.Bytes(shape, bytesPerTap)
	if err != nil {
		return err
	}
	return array.CheckHostRoom(bytes)
}

// full makes an array of one value, on a's device and in its scope.
func full(a *array.Array, value any, t array.DType, shape []int) *array.Array {
	out := a.NewEmpty(t, shape...)
	return out.OrFail(out.Assign(value))
}
