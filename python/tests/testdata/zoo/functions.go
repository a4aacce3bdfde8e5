package zoo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
)

func Apply(x []float64, f func(float64) float64) {
	for i := range x {
		x[i] = f(x[i])
	}
}

func Parallel(n int, f func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { f(i) })
	}
	group.Wait()
}

func Fill(f func(out, in []float64, at Point) (string, int)) ([]float64, string, int) {
	out := make([]float64, 2)
	text, n := f(out, []float64{1, 2}, Point{5, 6})
	return out, text, n
}

// Try hides its callback's error in text, unless that is ErrMissing.
func Try(f func() error) (missing bool, err error) {
	if err = f(); err == nil || errors.Is(err, ErrMissing) {
		return err != nil, nil
	}
	return false, fmt.Errorf("tried: %v", err.Error())
}

// Forever goes on calling back after it has returned.
func Forever(f func()) {
	go func() {
		for {
			f()
		}
	}()
}

func Adder(n int) func(int) int { return func(x int) int { return x + n } }

var running atomic.Int32

func Running() int32 { return running.Load() }

func Naturals() iter.Seq[int] {
	return func(yield func(int) bool) {
		running.Add(1)
		defer running.Add(-1)
		for n := 0; yield(n); n++ {
		}
	}
}

func Broken() iter.Seq[int] { return func(yield func(int) bool) { yield(1); panic("broken") } }

func Collect(s iter.Seq[string]) []string { return slices.Collect(s) }

func FirstTwo(s iter.Seq[int]) (int, int) {
	next, stop := iter.Pull(s)
	defer stop()
	a, _ := next()
	b, _ := next()
	return a, b
}

func Produce(ctx context.Context, n int) <-chan int {
	numbers := make(chan int)
	running.Add(1)
	go func() {
		defer running.Add(-1)
		defer close(numbers)
		for i := range n {
			select {
			case numbers <- i:
			case <-ctx.Done():
				return
			}
		}
	}()
	return numbers
}

func Block(ctx context.Context, started []int32) error {
	atomic.StoreInt32(&started[0], 1)
	<-ctx.Done()
	return ctx.Err()
}

func Copy(w io.Writer, r io.Reader) (int64, error) { return io.Copy(w, r) }

var registered func(int)

func Register(f func(int)) { registered = f }
func Notify()              { Parallel(1, registered) }

// Background calls f while somebody else is in Wait, which waits for that.
func Background(f func()) {
	go func() {
		<-waiting
		f()
		waiting <- true
	}()
}

var waiting = make(chan bool)

func Wait() {
	waiting <- true
	<-waiting
}

func Mapped(f func(int) int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := range Naturals() {
			if !yield(f(n)) {
				return
			}
		}
	}
}
