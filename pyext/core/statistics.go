package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/op"
	"ndbridge/internal/routines/statistics"
)

func init() { register(statisticsFunctions) }

var statisticsFunctions = map[string]any{
	"histogram":          statistics.HistogramND,
	"weighted_histogram": statistics.WeightedHistogram,
	"digitize":           statistics.Digitize,
	"quantiles":          statistics.Quantiles,
	"nanquantiles":       statistics.NaNQuantiles,
	"cov":                statistics.Covariance,
	"weighted_cov":       statistics.WeightedCovariance,
	"corrcoef":           statistics.CorrCoef,
	"interp":             statistics.Interp,
	"convolve":           statistics.Convolve,
	"correlate":          statistics.Correlate,
	"argpartition":       (*array.Array).ArgPartition,
	"partition":          (*array.Array).Partition,
	"apply_at": func(args []any) (any, error) {
		return nil, args[0].(*array.Array).ApplyAt(op.Op(args[1].(int64)), operand(args[3]), indexItems(args[2]))
	},
}
