// Package normalize is a Go step for a PyTorch pipeline.
package normalize

import "ndbridge/bridge"

// Normalize gives each row a mean of zero and a variance of one, on x's own device.
func Normalize(x *bridge.Array) *bridge.Array {
	centered := x.Subtract(x.KeepDims().Mean(-1))
	variance := centered.Square().KeepDims().Mean(-1)
	return centered.Divide(variance.Add(1e-5).Sqrt())
}
