package main

import (
	"sync"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func init() { register(operationFunctions) }

// operationFunctions compute, index and rearrange.
var operationFunctions = map[string]any{
	"apply": func(args []any) (any, error) {
		return array.Apply(op.Op(args[0].(int64)), operands(args[1:])...), nil
	},
	"apply_into": func(args []any) (any, error) {
		return nil, array.ApplyInto(args[1].(*array.Array), op.Op(args[0].(int64)), operands(args[2:]))
	},
	"version":   func(a *array.Array) int { return a.Lazy().Version() },
	"evaluate":  evaluate,
	"lease":     func(a *array.Array) bool { return a.Lazy().Lease() },
	"end_lease": func(a *array.Array) error { return a.Lazy().EndLease() },
	"index": func(args []any) (any, error) {
		return args[0].(*array.Array).Index(indexItems(args[1])...), nil
	},
	"set_index": func(args []any) (any, error) {
		return nil, args[0].(*array.Array).SetIndex(operand(args[2]), indexItems(args[1])...)
	},
	"result_type":      array.ResultType,
	"broadcast_shapes": broadcastShapes,

	"reshape":      (*array.Array).Reshape,
	"reshape_view": reshapeView,
	"transpose":    (*array.Array).Transpose,
	"moveaxis":     (*array.Array).MoveAxes,
	"swapaxes":     (*array.Array).SwapAxes,
	"expand_dims":  (*array.Array).ExpandDims,
	"squeeze":      (*array.Array).Squeeze,
	"flip":         (*array.Array).Flip,
	"broadcast_to": (*array.Array).BroadcastTo,
	"diagonal":     (*array.Array).Diagonal,
	"windows":      (*array.Array).Windows,
	"strided":      (*array.Array).Strided,
	"real_view":    (*array.Array).RealView,
	"imag_view":    (*array.Array).ImagView,
	"reinterpret":  (*array.Array).Reinterpret,

	"concat":          array.Concat,
	"stack":           array.Stack,
	"roll":            (*array.Array).Roll,
	"tile":            (*array.Array).Tile,
	"repeat":          (*array.Array).Repeat,
	"repeat_each":     (*array.Array).RepeatEach,
	"tril":            (*array.Array).Tril,
	"triu":            (*array.Array).Triu,
	"diff":            (*array.Array).Diff,
	"clip":            (*array.Array).Clip,
	"take":            (*array.Array).Take,
	"take_along_axis": (*array.Array).TakeAlongAxis,

	"sum":           (*array.Array).Sum,
	"prod":          (*array.Array).Prod,
	"min":           (*array.Array).Min,
	"max":           (*array.Array).Max,
	"argmin":        (*array.Array).ArgMin,
	"argmax":        (*array.Array).ArgMax,
	"all":           (*array.Array).All,
	"any":           (*array.Array).Any,
	"count_nonzero": (*array.Array).CountNonzero,
	"mean":          (*array.Array).Mean,
	"var":           array.Variance,
	"std":           array.Deviation,
	"cumsum":        (*array.Array).CumSum,
	"cumprod":       (*array.Array).CumProd,

	"sort":         (*array.Array).Sort,
	"argsort":      (*array.Array).ArgSort,
	"searchsorted": (*array.Array).SearchSorted,
	"nonzero":      (*array.Array).Nonzero,
	"isin":         (*array.Array).IsIn,
	"bincount":     (*array.Array).Bincount,
	"unique":       (*array.Array).Unique,
	"unique_all": func(a *array.Array) ([]*array.Array, error) {
		u, err := a.UniqueAll()
		return []*array.Array{u.Values, u.Indices, u.Inverse, u.Counts}, err
	},

	"matmul":    (*array.Array).MatMul,
	"tensordot": (*array.Array).TensorDot,
	"vecdot":    (*array.Array).VecDot,

	"run_kernel": runKernel,
}

func operands(args []any) []any {
	for i := range args {
		args[i] = operand(args[i])
	}
	return args
}

func evaluate(args []any) (any, error) {
	arrays := make([]*array.Array, 0, 4)
	for _, arg := range args {
		a, isArray := arg.(*array.Array)
		if !isArray {
			return nil, errs.New(errs.ErrDType, "evaluate: takes only ndbridge arrays")
		}
		arrays = append(arrays, a)
	}
	return nil, array.Evaluate(arrays...)
}

func indexItems(key any) []any {
	items, isTuple := key.([]any)
	if !isTuple {
		items = []any{key}
	}
	return withNewAxes(items)
}

// withNewAxes reads each None of an index.
func withNewAxes(items []any) []any {
	for i := range items {
		if items[i] == nil {
			items[i] = array.NewAxis
		}
	}
	return items
}

func broadcastShapes(shapes [][]int) (common []int, err error) {
	for _, shape := range shapes {
		if _, err = layout.Bytes(shape, 1); err == nil {
			common, err = layout.BroadcastShapes(common, shape)
		}
		if err != nil {
			return nil, err
		}
	}
	return common, nil
}

func reshapeView(a *array.Array, shape []int) (*array.Array, error) {
	shape, err := layout.InferShape(shape, a.Size(), a.DType().Size())
	if err != nil {
		return nil, err
	}
	if _, isView := a.Lazy().Reshape(shape); !isView {
		return nil, errs.New(errs.ErrValue, "reshape: shape %s needs a copy, and copy=False", layout.Format(shape))
	}
	return a.Reshape(shape...), nil
}

type kernelKey struct {
	device       *array.Device
	source, name string
}

// kernels spares Python a handle, which a fork would spoil.
var kernels sync.Map

func runKernel(d *array.Device, source, name string, global, local []int, args []any) error {
	key := kernelKey{d, source, name}
	k, built := kernels.Load(key)
	if !built {
		var err error
		if k, err = d.Compile(source, name); err != nil {
			return err
		}
		kernels.Store(key, k)
	}
	return k.(*array.Kernel).RunInGroups(global, local, args...)
}
