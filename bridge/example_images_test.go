package bridge_test

import (
	"cmp"
	"fmt"
	"log"

	"ndbridge/bridge"
)

// This smooths an image, turns it, and finds the centre of each bright spot.
func ExampleLabel() {
	var scope bridge.Scope
	defer scope.Release()
	image := scope.Own(bridge.CPU().Zeros(bridge.Float32, 20, 30))
	if err := cmp.Or(image.SetIndex(9, 5, 6), image.SetIndex(9, 14, 22)); err != nil {
		log.Print(err)
		return
	}

	smooth := bridge.GaussianFilter(image, bridge.Gaussian{Sigmas: []float64{1}}, bridge.FilterOptions{})
	turned := bridge.Rotate(smooth, bridge.Rotation{Degrees: 90, Expand: true}, bridge.SplineOptions{Order: 1})
	labels, count, err := bridge.Label(turned.Greater(0.5), nil)
	if err != nil {
		log.Print(err)
		return
	}
	index := scope.Own(bridge.CPU().Arange(1, count+1, 1, bridge.Int32))
	centres, err := bridge.ToSlice[float64](bridge.CenterOfMass(turned, bridge.Regions{Labels: labels, Index: index}))
	fmt.Printf("%d spots at %.1f, %v\n", count, centres, err)
	// Output: 2 spots at [7.0 14.0 23.0 5.0], <nil>
}

// The window is one element high and three wide, so each row is filtered by itself.
func ExampleMedianFilter() {
	var scope bridge.Scope
	defer scope.Release()
	image := scope.Own(bridge.FromSliceOn(bridge.CPU(), []uint8{1, 2, 200, 4, 5, 9, 0, 7, 6, 5}, 2, 5))
	window, options := bridge.Window{Size: []int{3}}, bridge.FilterOptions{Axes: []int{1}, Borders: []bridge.Border{bridge.BorderNearest}}
	fmt.Println(bridge.ToSlice[uint8](bridge.MedianFilter(image, window, options)))
	fmt.Println(bridge.ToSlice[uint8](bridge.PercentileFilter(image, 100, window, options)))
	// Output:
	// [1 2 4 5 5 9 7 6 6 5] <nil>
	// [2 200 200 200 5 9 9 7 7 6] <nil>
}
