// Package mandelbrot counts the steps until each point escapes. Every point
// stops at a step of its own, so the loop does not vectorise.
package mandelbrot

import (
	"fmt"

	"ndbridge/bridge"
)

// Escape writes to steps how long the orbit of each point stays within radius 2,
// up to limit.
func Escape(steps []int32, points []complex128, limit int32) error {
	if len(steps) != len(points) {
		return fmt.Errorf("there are %d points, and room for %d counts", len(points), len(steps))
	}
	return bridge.Parallel(len(points), func(i int) {
		z, step := points[i], int32(0)
		for ; step < limit && real(z)*real(z)+imag(z)*imag(z) <= 4; step++ {
			z = z*z + points[i]
		}
		steps[i] = step
	})
}
