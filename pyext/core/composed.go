package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/routines/einsum"
	"ndbridge/internal/routines/linalg"
)

func init() { register(composedFunctions) }

// composedFunctions are NumPy's functions beyond the Array API standard, and the norms.
var composedFunctions = map[string]any{
	"einsum": func(first *array.Array, subscripts string, path [][]int, others []*array.Array) *array.Array {
		return einsum.EinsumWithPath(subscripts, path, append([]*array.Array{first}, others...)...)
	},
	"einsum_plan": einsum.Describe,
	"vector_norm": linalg.VectorNorm,
	"matrix_norm": linalg.SumNorm,
	"cholesky":    linalg.Cholesky,
	"solve":       linalg.Solve,
	"inv":         linalg.Inv,
	"det":         linalg.Det,
	"slogdet": func(a *array.Array) ([]*array.Array, error) {
		sign, logarithm := linalg.LogDet(a)
		return array.Checked([]*array.Array{sign, logarithm})
	},

	"median":            (*array.Array).Median,
	"bincount_weighted": (*array.Array).BincountWeighted,
	"mean_where":        (*array.Array).MeanWhere,
	"var_where":         (*array.Array).VarWhere,
	"std_where":         (*array.Array).StdWhere,

	"replace_nan": (*array.Array).ReplaceNaN,
	"nanmin":      (*array.Array).NaNMin,
	"nanmax":      (*array.Array).NaNMax,
	"nanargmin":   (*array.Array).NaNArgMin,
	"nanargmax":   (*array.Array).NaNArgMax,
	"nanmean":     (*array.Array).NaNMean,
	"nanvar":      array.NaNVariance,
	"nanstd":      array.NaNDeviation,
	"nanmedian":   (*array.Array).NaNMedian,

	"pad": func(a *array.Array, widths [][]int, mode array.PadMode) *array.Array {
		return a.Pad(mode, paddings(widths)...)
	},
	// There is a pair of values for each axis.
	"pad_with": func(a *array.Array, widths [][]int, values [][]any) *array.Array {
		return a.PadBy(paddings(widths), func(lines *array.Array, axis, end, width int) error {
			return lines.SliceAxis(axis, 0, width).Assign(operand(values[axis][end]))
		})
	},
}

func paddings(widths [][]int) []array.Padding {
	all := make([]array.Padding, len(widths))
	for axis, pair := range widths {
		all[axis] = array.Padding{Before: pair[0], After: pair[1]}
	}
	return all
}
