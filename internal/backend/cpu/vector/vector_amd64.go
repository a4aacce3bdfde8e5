//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasF16C {
		installLoops()
		folds32 = folds[float32]{sumVectorsFloat32, minVectorsFloat32, maxVectorsFloat32}
		folds64 = folds[float64]{sumVectorsFloat64, minVectorsFloat64, maxVectorsFloat64}
	}
}

// completed gives a plain loop each element at which a vector loop stops, such as
// an argument too large for its formula.
func completed(fast func(n int, out, a, b, c unsafe.Pointer) int, o op.Op, t dtype.DType) loops.Loop {
	plain, size, resultSize := loops.Apply(o, t), t.Size(), o.Yields(t).Size()
	// Such elements come in runs. Where both loops are exact, the plain one takes the run.
	run := 1
	if o == op.Remainder || o == op.FloorDivide || o == op.Divide {
		run = 32
	}
	return func(n int, out, a, b, _ unsafe.Pointer) {
		if b == nil {
			b = a
		}
		for i := fast(n, out, a, b, nil); i < n; {
			plain(min(run, n-i), unsafe.Add(out, i*resultSize), unsafe.Add(a, i*size), unsafe.Add(b, i*size), nil)
			if i += run; i < n {
				i += fast(n-i, unsafe.Add(out, i*resultSize), unsafe.Add(a, i*size), unsafe.Add(b, i*size), nil)
			}
		}
	}
}
