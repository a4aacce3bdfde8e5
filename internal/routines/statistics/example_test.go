package statistics_test

import (
	"fmt"

	"ndbridge/internal/array"
	"ndbridge/internal/routines/statistics"
)

func vector(values ...float64) *array.Array { return array.FromSliceOn(array.CPU(), values) }

func show(a *array.Array) { fmt.Println(array.ToSlice[float64](a.AsType(array.Float64))) }

func ExampleHistogram() {
	show(statistics.Histogram(vector(1, 2, 2, 4, 5), vector(1, 2, 3, 4)))
	// Output: [1 2 1] <nil>
}

func ExampleQuantiles() {
	show(statistics.Quantiles(vector(5, 1, 3, 2), []float64{0.5, 1}, statistics.QuantileLinear))
	// Output: [2.5 5] <nil>
}

func ExampleCovariance() {
	show(statistics.Covariance(vector(0, 1, 2, 4, 2, 0).Reshape(2, 3), 1))
	// Output: [1 -2 -2 4] <nil>
}

func ExampleInterp() {
	show(statistics.Interp(vector(-1, 0.5, 9), vector(0, 1), vector(10, 20), 0, nil))
	// Output: [0 15 20] <nil>
}

func ExampleConvolve() {
	show(statistics.Convolve(vector(1, 2, 3), vector(1, -1), statistics.OverlapFull))
	// Output: [1 1 1 -3] <nil>
}
