package bridge

import (
	"runtime"
	"sync/atomic"

	"ndbridge/internal/errs"
	"ndbridge/internal/parallel"
)

// batchesPerCore is enough to even out calls of very different lengths, and few
// enough that handing them out costs nothing beside the shortest.
const batchesPerCore = 64

// Parallel calls body(0) to body(n-1) on all cores, in any order, and waits.
//
// A panic in a goroutine of your own ends the process, and so any Python program
// that called it. A panic in body only stops the loop early, and is returned as
// an [ErrPanic] that carries its stack.
func Parallel(n int, body func(i int)) error {
	switch {
	case n < 0:
		return errs.New(ErrValue, "parallel: cannot loop %d times", n)
	case body == nil:
		return errs.New(ErrValue, "parallel: the body is nil")
	case n == 0:
		return nil
	}
	length := (n-1)/(batchesPerCore*runtime.GOMAXPROCS(0)) + 1
	var done atomic.Int64
	err := parallel.Loop{Chunks: (n-1)/length + 1}.Run(func(_, batch int) error {
		start := batch * length
		count := min(length, n-start)
		for i := start; i < start+count; i++ {
			body(i)
		}
		done.Add(int64(count))
		return nil
	})
	if err == nil && done.Load() != int64(n) {
		return errs.New(ErrPanic, "parallel: the body called runtime.Goexit")
	}
	return err
}
