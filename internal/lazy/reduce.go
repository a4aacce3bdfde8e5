package lazy

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

// maxPendingReductions bounds those of an engine. It keeps the device fed, and
// the graph shallow.
const maxPendingReductions = 8

// Reduction says how to combine values, and over which axes.
type Reduction struct {
	Kind kernel.Reduction
	Axes []int
}

// Reduce makes the reduction over some axes of an array that is not empty,
// converted to a type. The result is C-ordered, with any shape that has one
// element for each kept index. It stays pending as the result of Defer does.
func (e *Engine) Reduce(out, a *Array, as dtype.DType, how Reduction, result []int) error {
	given, t, shape := Identity(a, as), as, a.Shape
	if how.Kind == kernel.ArgMin || how.Kind == kernel.ArgMax {
		t = dtype.Int64
	}
	if how.Kind == kernel.Prod && !slices.IsSorted(how.Axes) { // whether it stays in range depends on the order
		order := layout.Axes(a.Rank())
		for i, place := range slices.Sorted(slices.Values(how.Axes)) {
			order[place] = how.Axes[i]
		}
		ordered := a.Permute(order)
		given.Args[0].Part, shape = &ordered, ordered.Shape
	}
	var resultDims, spreadDims layout.Dims
	dense, spread := resultDims.Dense(result, nil), spreadDims.Dense(shape, nil)
	var reduced uint64
	stride := 1
	for axis, extent := range slices.Backward(shape) {
		if spread.Strides[axis] = 0; slices.Contains(how.Axes, axis) {
			reduced |= 1 << axis
		} else {
			spread.Strides[axis], stride = stride, stride*extent
		}
	}
	now := fusionOff.Load() || e.stepper.Stepper != nil && a.Size() <= backend.MaxStep
	return e.create(out, t, &dense, backend.Plain, func(s *storage) error {
		now, err := e.admitReduction(now)
		if err != nil {
			return err
		}
		x, err := e.describe(&given, &spread)
		if err != nil {
			return err
		}
		if how.Kind == kernel.ArgMin || how.Kind == kernel.ArgMax {
			if b, fits := (Bounds{0, a.Size()/dense.Size() - 1}).within(t); fits {
				s.facts = facts{of: t, Bounds: b}
			}
		}
		x.Type, x.Reduction, x.Axes = t, how.Kind, reduced
		return e.define(s, x, now)
	})
}

// admitReduction makes room for one more that is pending, or says that it cannot wait.
func (e *Engine) admitReduction(urgent bool) (now bool, err error) {
	if urgent || len(e.reductions) < maxPendingReductions {
		return urgent, nil
	}
	stored, err := e.storeWhatFits([]*storage{storageOf(e.reductions[0])})
	return !stored, err
}

// reductionTarget restates, in the index space of a reduction, a write that
// copies all of its result. It fails if the write also reshapes that, or if the
// reduction is long: Ctrl-C cannot stop a write, and the copy costs it little.
func reductionTarget(x *schedule.Expr, read *schedule.Operand, to *target, dims *layout.Dims) (target, bool) {
	const longest = 1 << 24
	if x.Layout.Size() > longest {
		return target{}, false
	}
	spread := dims.Copy(&x.Layout)
	spread.Offset = to.layout.Offset
	for axis, stride := range x.Layout.Strides {
		if stride == 0 {
			continue
		}
		written := slices.Index(read.Strides, stride)
		if written < 0 || to.layout.Shape[written] != spread.Shape[axis] {
			return target{}, false
		}
		spread.Strides[axis] = to.layout.Strides[written]
	}
	return target{storage: to.storage, layout: spread, dtype: to.dtype}, true
}
