package main

import (
	"sync"

	"ndbridge/bridge"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func init() { offer(operationFunctions) }

// operationFunctions compute, index and rearrange.
var operationFunctions = map[string]any{
	"apply": func(args []any) (any, error) {
		return private.Apply(op.Op(args[0].(int64)), operands(args[1:])), nil
	},
	"apply_into": func(args []any) (any, error) {
		return nil, private.ApplyInto(args[1].(*bridge.Array), op.Op(args[0].(int64)), operands(args[2:]))
	},
	"version":  func(a *bridge.Array) int { return private.Unwrap(a).Version() },
	"evaluate": evaluate,
	"index": func(args []any) (any, error) {
		return args[0].(*bridge.Array).Index(indexItems(args[1])...), nil
	},
	"set_index": func(args []any) (any, error) {
		return nil, args[0].(*bridge.Array).SetIndex(operand(args[2]), indexItems(args[1])...)
	},
	"result_type":      func(d *bridge.Device, operands []any) (bridge.DType, error) { return private.ResultType(d, operands) },
	"broadcast_shapes": broadcastShapes,

	"reshape":      (*bridge.Array).Reshape,
	"reshape_view": reshapeView,
	"transpose":    (*bridge.Array).Transpose,
	"moveaxis":     (*bridge.Array).MoveAxes,
	"swapaxes":     (*bridge.Array).SwapAxes,
	"expand_dims":  (*bridge.Array).ExpandDims,
	"squeeze":      (*bridge.Array).Squeeze,
	"flip":         (*bridge.Array).Flip,
	"broadcast_to": (*bridge.Array).BroadcastTo,
	"diagonal":     (*bridge.Array).Diagonal,
	"windows":      (*bridge.Array).Windows,
	"real_view":    (*bridge.Array).RealView,
	"imag_view":    (*bridge.Array).ImagView,
	"reinterpret":  (*bridge.Array).Reinterpret,

	"concat":          bridge.Concat,
	"stack":           bridge.Stack,
	"roll":            (*bridge.Array).Roll,
	"tile":            (*bridge.Array).Tile,
	"repeat":          (*bridge.Array).Repeat,
	"repeat_each":     (*bridge.Array).RepeatEach,
	"tril":            (*bridge.Array).Tril,
	"triu":            (*bridge.Array).Triu,
	"diff":            (*bridge.Array).Diff,
	"clip":            (*bridge.Array).Clip,
	"take":            (*bridge.Array).Take,
	"take_along_axis": (*bridge.Array).TakeAlongAxis,

	"sum":           (*bridge.Array).Sum,
	"prod":          (*bridge.Array).Prod,
	"min":           (*bridge.Array).Min,
	"max":           (*bridge.Array).Max,
	"argmin":        (*bridge.Array).ArgMin,
	"argmax":        (*bridge.Array).ArgMax,
	"all":           (*bridge.Array).All,
	"any":           (*bridge.Array).Any,
	"count_nonzero": (*bridge.Array).CountNonzero,
	"mean":          (*bridge.Array).Mean,
	"var":           (*bridge.Array).Var,
	"std":           (*bridge.Array).Std,
	"cumsum":        (*bridge.Array).CumSum,
	"cumprod":       (*bridge.Array).CumProd,

	"sort":         (*bridge.Array).Sort,
	"argsort":      (*bridge.Array).ArgSort,
	"searchsorted": (*bridge.Array).SearchSorted,
	"nonzero":      (*bridge.Array).Nonzero,
	"isin":         (*bridge.Array).IsIn,
	"bincount":     (*bridge.Array).Bincount,
	"unique":       (*bridge.Array).Unique,
	"unique_all": func(a *bridge.Array) ([]*bridge.Array, error) {
		u, err := a.UniqueAll()
		return []*bridge.Array{u.Values, u.Indices, u.Inverse, u.Counts}, err
	},

	"matmul":    (*bridge.Array).MatMul,
	"tensordot": (*bridge.Array).TensorDot,
	"vecdot":    (*bridge.Array).VecDot,

	"run_kernel": runKernel,
}

func operands(args []any) []any {
	for i := range args {
		args[i] = operand(args[i])
	}
	return args
}

func evaluate(args []any) (any, error) {
	arrays := make([]*bridge.Array, 0, 4)
	for _, arg := range args {
		a, isArray := arg.(*bridge.Array)
		if !isArray {
			return nil, errs.New(errs.ErrDType, "evaluate: takes only ndbridge arrays")
		}
		arrays = append(arrays, a)
	}
	return nil, bridge.Evaluate(arrays...)
}

func indexItems(key any) []any {
	items, isTuple := key.([]any)
	if !isTuple {
		items = []any{key}
	}
	for i := range items {
		if items[i] == nil {
			items[i] = bridge.NewAxis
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

func reshapeView(a *bridge.Array, shape []int) (*bridge.Array, error) {
	shape, err := layout.InferShape(shape, a.Size(), a.DType().Size())
	if err != nil {
		return nil, err
	}
	if _, isView := private.Unwrap(a).Reshape(shape); !isView {
		return nil, errs.New(errs.ErrValue, "reshape: shape %s needs a copy, and copy=False", layout.Format(shape))
	}
	return a.Reshape(shape...), nil
}

type kernelKey struct {
	device       *bridge.Device
	source, name string
}

// kernels spares Python a handle, which a fork would spoil.
var kernels sync.Map

func runKernel(d *bridge.Device, source, name string, global, local []int, args []any) error {
	key := kernelKey{d, source, name}
	k, built := kernels.Load(key)
	if !built {
		var err error
		if k, err = d.Compile(source, name); err != nil {
			return err
		}
		kernels.Store(key, k)
	}
	return k.(*bridge.Kernel).RunInGroups(global, local, args...)
}
