package bridge_test

import (
	"fmt"
	"log"

	"ndbridge/bridge"
)

// fit returns the weights that bring x.MatMul(weights) closest to y.
func fit(x, y *bridge.Array) *bridge.Array {
	var scope bridge.Scope
	defer scope.Release()
	transposed := scope.Use(x).Transpose()
	return scope.Keep(bridge.Solve(transposed.MatMul(x), transposed.MatMul(y)))
}

func Example_leastSquares() {
	device, err := bridge.DefaultDevice()
	if err != nil {
		log.Fatal(err)
	}
	random := bridge.NewGenerator(device, 1)
	x := random.StandardNormal(bridge.Float32, 100_000, 3)
	noise := random.StandardNormal(bridge.Float32, 100_000).Multiply(0.1)
	y := x.MatMul(bridge.FromSlice([]float32{2, -1, 0.5})).Add(noise)

	weights, err := bridge.ToSlice[float32](fit(x, y))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", weights)
	// Output: [2.00 -1.00 0.50]
}
