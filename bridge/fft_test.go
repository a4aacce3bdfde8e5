package bridge_test

import (
	"fmt"

	"ndbridge/bridge"
)

func ExampleRFFT() {
	signal := bridge.FromSliceOn(bridge.CPU(), []float64{3, 1, -1, 1})
	spectrum := bridge.RFFT(signal, bridge.FFTOptions{})
	fmt.Printf("%.0f\n", spectrum.Abs())
	fmt.Printf("%.0f\n", bridge.IRFFT(spectrum, bridge.FFTOptions{}))
	// Output:
	// [4 4 0]
	// [3 1 -1 1]
}
