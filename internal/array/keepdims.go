package array //bridge:export

import "cmp"

// KeepDims gives the array's reductions in a form that keeps each reduced axis,
// with one element, so that the result broadcasts against the array:
//
//	centred := x.Subtract(x.KeepDims().Mean(1))
func (a *Array) KeepDims() Reducer { return Reducer{a} }

// Reducer is the result of [Array.KeepDims].
type Reducer struct{ array *Array }

// Reduce applies any reduction over axes, such as (*Array).NaNMean or one of the
// caller's own.
func (r Reducer) Reduce(reduction func(a *Array, axes ...int) *Array, axes ...int) *Array {
	if err := r.array.Err(); err != nil {
		return Failed(err)
	}
	if reduction == nil {
		return Failf("keepdims", ErrValue, "the reduction is nil")
	}
	reduced := reduction(r.array, axes...)
	if reduced != r.array {
		defer reduced.Release()
	}
	kept, err := r.array.AxesOrAll(axes)
	if err := cmp.Or(reduced.Err(), err); err != nil {
		return Failed(err)
	}
	return reduced.ExpandDims(kept...)
}

// Sum is [Array.Sum], keeping the axes.
func (r Reducer) Sum(axes ...int) *Array { return r.Reduce((*Array).Sum, axes...) }

// Prod is [Array.Prod], keeping the axes.
func (r Reducer) Prod(axes ...int) *Array { return r.Reduce((*Array).Prod, axes...) }

// Min is [Array.Min], keeping the axes.
func (r Reducer) Min(axes ...int) *Array { return r.Reduce((*Array).Min, axes...) }

// Max is [Array.Max], keeping the axes.
func (r Reducer) Max(axes ...int) *Array { return r.Reduce((*Array).Max, axes...) }

// ArgMin is [Array.ArgMin], keeping the axes.
func (r Reducer) ArgMin(axes ...int) *Array { return r.Reduce((*Array).ArgMin, axes...) }

// ArgMax is [Array.ArgMax], keeping the axes.
func (r Reducer) ArgMax(axes ...int) *Array { return r.Reduce((*Array).ArgMax, axes...) }

// All is [Array.All], keeping the axes.
func (r Reducer) All(axes ...int) *Array { return r.Reduce((*Array).All, axes...) }

// Any is [Array.Any], keeping the axes.
func (r Reducer) Any(axes ...int) *Array { return r.Reduce((*Array).Any, axes...) }

// CountNonzero is [Array.CountNonzero], keeping the axes.
func (r Reducer) CountNonzero(axes ...int) *Array { return r.Reduce((*Array).CountNonzero, axes...) }

// Mean is [Array.Mean], keeping the axes.
func (r Reducer) Mean(axes ...int) *Array { return r.Reduce((*Array).Mean, axes...) }

// PopVar is [Array.PopVar], keeping the axes.
func (r Reducer) PopVar(axes ...int) *Array { return r.Reduce((*Array).PopVar, axes...) }

// PopStd is [Array.PopStd], keeping the axes.
func (r Reducer) PopStd(axes ...int) *Array { return r.Reduce((*Array).PopStd, axes...) }

// SampleVar is [Array.SampleVar], keeping the axes.
func (r Reducer) SampleVar(axes ...int) *Array { return r.Reduce((*Array).SampleVar, axes...) }

// SampleStd is [Array.SampleStd], keeping the axes.
func (r Reducer) SampleStd(axes ...int) *Array { return r.Reduce((*Array).SampleStd, axes...) }

// Median is [Array.Median], keeping the axes.
func (r Reducer) Median(axes ...int) *Array { return r.Reduce((*Array).Median, axes...) }
