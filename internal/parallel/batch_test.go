package parallel

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

func TestConcurrentBatchesRunEachChunkOnce(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 3 {
		callers.Go(func() {
			for round := range 200 {
				b := Batch{Chunks: round % 23, Workers: 1 + (round+caller)%5, Brief: round%2 == 0}
				runs, busy := make([]int, b.Chunks), make([]atomic.Bool, b.Workers)
				err := b.Run(func(worker, chunk int) {
					if busy[worker].Swap(true) {
						panic("a worker number is shared")
					}
					runs[chunk]++
					runtime.Gosched()
					busy[worker].Store(false)
				})
				for chunk, n := range runs {
					if err != nil || n != 1 {
						t.Errorf("%+v ran chunk %d %d times: %v", b, chunk, n, err)
						return
					}
				}
			}
		})
	}
	callers.Wait()
	for deadline := time.Now().Add(time.Minute); watching.Load() != 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d helpers linger on", watching.Load())
		}
	}
}

// Every worker must arrive for any to go on, whether it lingered or is new.
func TestABatchGetsItsHelpersAndOutlastsThem(t *testing.T) {
	const workers = 4
	for failing := range workers {
		var started sync.WaitGroup
		var finished atomic.Int32
		started.Add(workers)
		err := Batch{Chunks: workers, Workers: workers}.Run(func(worker, _ int) {
			started.Done()
			if started.Wait(); worker == failing {
				panic("boom")
			}
			time.Sleep(time.Duration(worker) * 4 * patience)
			finished.Add(1)
		})
		if !errors.Is(err, errs.ErrPanic) || finished.Load() != workers-1 {
			t.Errorf("got %v after %d calls", err, finished.Load())
		}
	}
}

func TestCtrlCStopsOnlyALongInterruptibleBatch(t *testing.T) {
	var done int
	host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return done >= 3 }})
	defer host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return false }})
	for b, want := range map[Batch]int{
		{Chunks: 10, Workers: 1, Interruptible: true}:              3,
		{Chunks: 10, Workers: 1, Interruptible: true, Brief: true}: 10,
		{Chunks: 10, Workers: 1}:                                   10,
	} {
		done = 0
		if err := b.Run(func(_, _ int) { done++ }); done != want || errors.Is(err, errs.ErrInterrupted) != (want == 3) {
			t.Errorf("%+v: got %v after %d chunks", b, err, done)
		}
	}
}
