package parallel

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

func TestWidth(t *testing.T) {
	for loop, want := range map[Loop]int{
		{}:                       1,
		{Chunks: 3, Workers: 8}:  3,
		{Chunks: 30, Workers: 8}: 8,
		{Chunks: 1 << 20}:        runtime.GOMAXPROCS(0),
	} {
		if got := loop.Width(); got != want {
			t.Errorf("%+v has width %d, want %d", loop, got, want)
		}
	}
}

func TestEachChunkRunsOnceOnAWorkerOfItsOwn(t *testing.T) {
	for _, loop := range []Loop{{}, {Chunks: 1}, {Chunks: 1000}, {Chunks: 1000, Workers: 7}} {
		runs, busy := make([]atomic.Int32, loop.Chunks), make([]atomic.Bool, loop.Width())
		err := loop.Run(func(worker, chunk int) error {
			if busy[worker].Swap(true) {
				return errors.New("a worker number is shared")
			}
			defer busy[worker].Store(false)
			runs[chunk].Add(1)
			runtime.Gosched()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for chunk := range runs {
			if n := runs[chunk].Load(); n != 1 {
				t.Fatalf("%+v ran chunk %d %d times", loop, chunk, n)
			}
		}
	}
}

func TestFailureStopsTheLoopAndWaitsForTheOthers(t *testing.T) {
	const workers = 4
	for want, fail := range map[error]func() error{
		io.EOF:        func() error { return io.EOF },
		errs.ErrPanic: func() error { panic("boom") },
	} {
		for failing := range workers {
			synctest.Test(t, func(t *testing.T) {
				var (
					started  sync.WaitGroup
					finished atomic.Int32
				)
				started.Add(workers)
				proceed, result := make(chan struct{}), make(chan error, 1)
				go func() {
					result <- Loop{Chunks: 100, Workers: workers}.Run(func(worker, _ int) error {
						started.Done()
						started.Wait()
						if worker == failing {
							return fail()
						}
						<-proceed
						finished.Add(1)
						return nil
					})
				}()
				if synctest.Wait(); len(result) > 0 {
					t.Error("Run returned while calls were under way")
				}
				close(proceed)
				if err := <-result; !errors.Is(err, want) || finished.Load() != workers-1 {
					t.Errorf("got %v after %d calls, want %v", err, finished.Load(), want)
				}
			})
		}
	}
}

func TestCtrlCStopsOnlyAnInterruptibleLoop(t *testing.T) {
	var yields, done int
	host.Install(host.Hooks{Yield: func() { yields++ }, Interrupted: func() bool { return done >= 3 }})
	defer host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return false }})
	count := func(_, _ int) error {
		done++
		return nil
	}
	err := Loop{Chunks: 10, Workers: 1, Interruptible: true}.Run(count)
	if !errors.Is(err, errs.ErrInterrupted) || done != 3 || yields != 1 {
		t.Errorf("interruptible: got %v after %d chunks and %d yields", err, done, yields)
	}
	if err := (Loop{Chunks: 10, Workers: 1}).Run(count); err != nil || done != 13 {
		t.Errorf("not interruptible: got %v after %d chunks", err, done-3)
	}
}
