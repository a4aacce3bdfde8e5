package bridge_test

import (
	"errors"
	"fmt"

	"ndbridge/bridge"
)

func ExampleSolve() {
	a := bridge.FromSliceOn(bridge.CPU(), []float64{1, 2, 4, 4}, 2, 2)
	b := bridge.FromSliceOn(bridge.CPU(), []float64{5, 12})
	fmt.Printf("%g %g\n", bridge.Solve(a, b), bridge.Det(a))
	fmt.Println(errors.Is(bridge.Cholesky(a).Err(), bridge.ErrSingular))
	// Output:
	// [1 2] -4
	// true
}

func ExampleLU() {
	a := bridge.FromSliceOn(bridge.CPU(), []float64{1, 2, 4, 4}, 2, 2)
	factors, pivots := bridge.LU(a)
	fmt.Printf("%g %d\n", factors.Ravel(), pivots)

	exchanged := bridge.FromSliceOn(bridge.CPU(), []float64{12, 5})
	y := bridge.SolveTriangular(factors, exchanged, bridge.UnitLowerTriangle)
	fmt.Printf("%g\n", bridge.SolveTriangular(factors, y, bridge.UpperTriangle))
	// Output:
	// [4 4 0.25 1] [1 1]
	// [1 2]
}
