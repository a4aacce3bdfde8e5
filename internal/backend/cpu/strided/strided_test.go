package strided

import (
	"testing"
	"unsafe"
)

func checkRuns[T uint32 | uint64](t *testing.T) {
	t.Helper()
	source := make([]T, 200)
	for i := range source {
		source[i] = T(i + 1)
	}
	for _, step := range []int{-2, -1, 2, 3} {
		for n := range 33 {
			got := make([]T, n+1)
			CopyRun(int(unsafe.Sizeof(source[0])), unsafe.Pointer(&got[0]), unsafe.Pointer(&source[99]), Axis{N: n, Dst: 1, Src: step})
			for i, x := range got {
				if i < n && x != source[99+i*step] || i == n && x != 0 {
					t.Fatalf("%d elements, %d apart: got %v", n, step, got)
				}
			}
		}
	}
}

func TestSpacedRunsOfEveryLength(t *testing.T) {
	checkRuns[uint32](t)
	checkRuns[uint64](t)
}
