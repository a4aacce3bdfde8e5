//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"ndbridge/internal/backend/cpu/loops"
)

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasF16C {
		installLoops()
		folds32 = folds[float32]{sumVectorsFloat32, minVectorsFloat32, maxVectorsFloat32}
		folds64 = folds[float64]{sumVectorsFloat64, minVectorsFloat64, maxVectorsFloat64}
	}
}

// finished completes a float32 sine or cosine loop that passes huge arguments on
// unchanged. No result lies outside [-1, 1], so they can be told apart in out,
// even where it has replaced the operand.
func finished(start func(n int, out, a, b, c unsafe.Pointer) bool, f func(float64) float64) loops.Loop {
	return func(n int, out, a, b, c unsafe.Pointer) {
		if !start(n, out, a, b, c) {
			return
		}
		results := unsafe.Slice((*float32)(out), n)
		for i, x := range results {
			if x < -1 || x > 1 {
				results[i] = float32(f(float64(x)))
			}
		}
	}
}
