package array //bridge:export

import (
	"math"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// accumulator is the type in which backends add and multiply t.
func accumulator(t DType) DType {
	switch {
	case t.Is(dtype.Boolean | dtype.Signed):
		return Int64
	case t.Is(dtype.Unsigned):
		return Uint64
	}
	return max(t, Float32)
}

// totalType is the type of a sum or product of t.
func totalType(t DType) DType {
	if t == Float16 {
		return t
	}
	return accumulator(t)
}

// ordered is the type in which backends compare t.
func ordered(t DType) DType {
	if t == Float16 {
		return Float32
	}
	return t
}

// reduce combines the elements, converted to t. empty is the result over no
// elements, or nil if there is none.
func (a *Array) reduce(name string, how kernel.Reduction, t DType, empty any, axes []int) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	axes, err := a.AxesOrAll(axes)
	if err != nil {
		return Failed(WithOpName(name, err))
	}
	shape := a.view.Permute(otherAxes(axes, a.Rank())).Shape
	if _, err := layout.Bytes(shape, Complex128.Size()); err != nil {
		return Failed(WithOpName(name, err))
	}
	if a.Size() > 0 {
		if t.Is(dtype.Complex) && empty == nil {
			return a.Compose(name, func(a *Array) *Array { return a.complexExtreme(how, axes, shape) })
		}
		if how == kernel.Prod {
			axes = a.inMemoryOrder(axes)
		}
		out := a.device.blank()
		err := a.engine().Reduce(&out.view, &a.view, t, lazy.Reduction{Kind: how, Axes: axes}, shape)
		return out.finish(name, a.scope.Load(), err)
	}
	if empty == nil {
		if slices.Contains(a.view.Permute(axes).Shape, 0) {
			return Failf(name, ErrValue, "cannot reduce a zero-size axis: there is no identity")
		}
		if empty = 0; how == kernel.ArgMin || how == kernel.ArgMax {
			t = Int64
		}
	}
	return a.scope.Load().Own(a.device.Full(empty, t, shape...))
}

// inMemoryOrder sorts axes as NumPy walks them, the slowest in memory first.
func (a *Array) inMemoryOrder(axes []int) []int {
	order := a.view.Order()
	if order == nil {
		order = layout.Axes(a.Rank())
	}
	return slices.DeleteFunc(order, func(axis int) bool { return !slices.Contains(axes, axis) })
}

// complexExtreme finds a minimum or a maximum, or its position, which backends
// do only for real numbers. The first NaN wins, then the real part decides.
func (a *Array) complexExtreme(how kernel.Reduction, axes, shape []int) *Array {
	order := slices.Concat(otherAxes(axes, a.Rank()), slices.Sorted(slices.Values(axes)))
	rows := a.WithLayout(a.view.Permute(order)).Reshape(layout.Size(shape), -1)
	keys := rows
	if how == kernel.Max || how == kernel.ArgMax {
		keys = rows.Negative()
	}
	best := keys.IsNaN().Any(1).ExpandDims(1).LogicalNot()
	for _, part := range []*Array{keys.Real(), keys.Imag()} {
		best = best.LogicalAnd(part.Equal(Where(best, part, math.Inf(1)).Min(1).ExpandDims(1)))
	}
	found := best.LogicalOr(keys.IsNaN()).ArgMax(1)
	if how == kernel.Min || how == kernel.Max {
		found = rows.TakeAlongAxis(found.ExpandDims(1), 1)
	}
	return found.Reshape(shape...)
}

// narrowedTo converts a result that was computed in a wider type.
func (a *Array) narrowedTo(t DType) *Array {
	if a.DType() == t {
		return a
	}
	defer a.Release()
	return a.AsType(t)
}

// Sum adds the elements over the given axes, or over all if none are given. It
// widens integers to 64 bits. The result is as accurate as a pairwise sum, and
// the same from run to run.
func (a *Array) Sum(axes ...int) *Array {
	return a.reduce("sum", kernel.Sum, accumulator(a.DType()), 0, axes).narrowedTo(totalType(a.DType()))
}

// Prod multiplies the elements over axes, as [Array.Sum] adds them.
func (a *Array) Prod(axes ...int) *Array {
	return a.reduce("prod", kernel.Prod, accumulator(a.DType()), 1, axes).narrowedTo(totalType(a.DType()))
}

// Min returns the least element over axes, or NaN if there is one. Complex
// numbers go by their real part first. An axis of no elements is [ErrValue].
func (a *Array) Min(axes ...int) *Array {
	return a.reduce("min", kernel.Min, ordered(a.DType()), nil, axes).narrowedTo(a.DType())
}

// Max returns the greatest element over axes, as [Array.Min] does the least.
func (a *Array) Max(axes ...int) *Array {
	return a.reduce("max", kernel.Max, ordered(a.DType()), nil, axes).narrowedTo(a.DType())
}

// ArgMin returns the position of the first element that [Array.Min] would give,
// counted in row-major order over the given axes.
func (a *Array) ArgMin(axes ...int) *Array {
	return a.reduce("argmin", kernel.ArgMin, ordered(a.DType()), nil, axes)
}

// ArgMax returns the position of the first greatest element, as ArgMin does.
func (a *Array) ArgMax(axes ...int) *Array {
	return a.reduce("argmax", kernel.ArgMax, ordered(a.DType()), nil, axes)
}

// All reports whether every element over axes is not zero.
func (a *Array) All(axes ...int) *Array { return a.reduce("all", kernel.Min, Bool, true, axes) }

// Any reports whether some element over axes is not zero.
func (a *Array) Any(axes ...int) *Array { return a.reduce("any", kernel.Max, Bool, false, axes) }

// CountNonzero counts the elements over axes that are not zero.
func (a *Array) CountNonzero(axes ...int) *Array {
	return a.Compose("count_nonzero", func(a *Array) *Array { return a.As(Bool).Sum(axes...) })
}

// statistic computes a floating-point result over axes, in float32 at least.
func (a *Array) statistic(name string, axes []int, f func(x *Array, axes []int, count int) *Array) *Array {
	return a.Compose(name, func(a *Array) *Array {
		axes, err := a.AxesOrAll(axes)
		if err != nil {
			return Failed(err)
		}
		t := a.DType()
		if !t.Is(dtype.Inexact) {
			t = a.device.narrow(Float64)
		}
		result := f(a.As(accumulator(t)), axes, a.view.Permute(axes).Size())
		if t == Float16 {
			return result.AsType(t)
		}
		return result
	})
}

// Mean averages the elements over axes.
func (a *Array) Mean(axes ...int) *Array {
	return a.statistic("mean", axes, func(x *Array, axes []int, count int) *Array {
		return x.sumOver(axes, float64(count), count)
	})
}

// sumOver divides the sum over axes, which have count elements. A plain mean is
// one reduction, with no step after it.
func (a *Array) sumOver(axes []int, divisor float64, count int) *Array {
	if a.Size() > 0 && divisor == float64(count) && a.DType().Is(dtype.Float) {
		return a.reduce("mean", kernel.Mean, a.DType(), 0, axes)
	}
	return a.Sum(axes...).Divide(divisor)
}

// PopVar returns the variance of a population over axes, as NumPy's var does:
// the divisor is the count.
func (a *Array) PopVar(axes ...int) *Array { return Variance(a, 0, axes...) }

// SampleVar returns the variance of a sample over axes: the divisor is the count
// less one.
func (a *Array) SampleVar(axes ...int) *Array { return Variance(a, 1, axes...) }

// PopStd returns the square root of [Array.PopVar].
func (a *Array) PopStd(axes ...int) *Array { return Deviation(a, 0, axes...) }

// SampleStd returns the square root of [Array.SampleVar].
func (a *Array) SampleStd(axes ...int) *Array { return Deviation(a, 1, axes...) }

// Var returns the variance over axes. The divisor is the count less correction.
//
// Deprecated: x.Var(1) reads as if 1 were an axis. Use [Array.PopVar] or
// [Array.SampleVar].
func (a *Array) Var(correction float64, axes ...int) *Array { return Variance(a, correction, axes...) }

// Std returns the square root of [Array.Var].
//
// Deprecated: x.Std(1) reads as if 1 were an axis. Use [Array.PopStd] or
// [Array.SampleStd].
func (a *Array) Std(correction float64, axes ...int) *Array { return Deviation(a, correction, axes...) }

// CumSum returns the running sums along an axis, typed as [Array.Sum] is.
func (a *Array) CumSum(axis int) *Array { return a.scan("cumulative_sum", kernel.Sum, axis) }

// CumProd returns the running products along an axis.
func (a *Array) CumProd(axis int) *Array { return a.scan("cumulative_prod", kernel.Prod, axis) }

func (a *Array) scan(name string, how kernel.Reduction, axis int) *Array {
	return a.ComposeAlong(name, axis, func(a *Array, axis int) *Array {
		t, shape := accumulator(a.DType()), a.view.Shape
		in := a.As(t).Dense()
		return a.RunPrimitive(t, shape, []*Array{in}, func(b backend.Backend, s backend.Scratch, out backend.Dense) error {
			return backend.Scan{
				Scratch: s, Reduction: how, Type: t, Out: out, In: in.view.Dense(),
				Outer: layout.Size(shape[:axis]), Length: shape[axis], Inner: layout.Size(shape[axis+1:]),
			}.Run(b)
		}).As(totalType(a.DType()))
	})
}
