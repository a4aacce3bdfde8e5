// Package sample is what the tests of nd.go call.
package sample

import (
	"errors"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"ndbridge/bridge"
)

// Sum adds up "x", in `order`.
func Sum(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

func Scale(x []float32, k float32) {
	for i := range x {
		x[i] *= k
	}
}

func CopyInto(dst, src []float64) { copy(dst, src) }

func Address(x []float64) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(x)))) }

func Slices(a []bool, b []int8, c []int16, d []int32, e []int64, f []uint8, g []uint16, h []uint32,
	i []uint64, j []float32, k []float64, l []complex64, m []complex128, n []int,
) ([]bool, []int8, []int16, []int32, []int64, []uint8, []uint16, []uint32,
	[]uint64, []float32, []float64, []complex64, []complex128, []int,
) {
	return a, b, c, d, e, f, g, h, i, j, k, l, m, n
}

func AreNil(w []float64, x *bridge.Array) (bool, bool) { return w == nil, x == nil }

type Metres float64

func Scalars(b bool, i int8, u uint64, f float32, c complex128, s string, lambda Metres) (
	bool, int8, uint64, float32, complex128, string, Metres, error,
) {
	return b, i, u, f, c, s, lambda, nil
}

func Same(x *bridge.Array) *bridge.Array { return x }
func Nothing() *bridge.Array             { return nil }
func Fill(x *bridge.Array, v int) error  { return x.Assign(v) }
func Centre(x *bridge.Array) *bridge.Array {
	return x.Subtract(x.Reshape(-1).Mean())
}
func Twins(x *bridge.Array) (*bridge.Array, []int, *bridge.Array, error) {
	y := x.Copy()
	return y, nil, y, nil
}
func Misshape(x *bridge.Array) (*bridge.Array, *bridge.Array) { return x.Copy(), x.Reshape(7, 7) }
func Download(x *bridge.Array) ([]float32, error)             { return bridge.ToSlice[float32](x) }
func Make() *bridge.Array                                     { return bridge.FromSlice([]float32{1, 2}) }

var (
	kept, keptView *bridge.Array
	early          = bridge.FromSliceOn(bridge.CPU(), []int64{7})
)

func Keep(x *bridge.Array)    { kept, keptView = x, x.Index(bridge.Ellipsis) }
func Kept() *bridge.Array     { return kept }
func KeptView() *bridge.Array { return keptView }
func Early() *bridge.Array    { return early }

func Fail() (int, error)            { return 1, errors.New("it went wrong") }
func FailWith(text string) error    { return errors.New(text) }
func At(x []float64, i int) float64 { return x[i] }

var nowhere *int

func Fault() int             { return *nowhere }
func FaultInParallel() error { return bridge.Parallel(64, func(int) { *nowhere = 1 }) }

func BreakPipe() (bool, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer w.Close()
	r.Close()
	_, err = w.Write([]byte{1})
	return errors.Is(err, syscall.EPIPE), nil
}

// Await returns once somebody else has set the flag.
func Await(flag []int32) {
	atomic.StoreInt32(&flag[1], 1)
	for atomic.LoadInt32(&flag[0]) == 0 {
		time.Sleep(time.Millisecond)
	}
}

// Preempt collects while a goroutine spins, and so returns only if SIGURG arrives.
func Preempt() {
	var state atomic.Int32
	go func() {
		for state.Store(1); state.Load() == 1; {
		}
	}()
	for state.Load() == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	state.Store(2)
}

// Toil works until an operation fails.
func Toil(started []int32) (err error) {
	x := bridge.CPU().Empty(bridge.Float64, 1<<22)
	defer x.Release()
	for err = x.Assign(1); err == nil; {
		y := x.Exp()
		err = bridge.Evaluate(y)
		y.Release()
		atomic.StoreInt32(&started[0], 1)
	}
	return err
}

var garbage atomic.Pointer[[]byte]

func Churn(megabytes int) error {
	return bridge.Parallel(16*megabytes, func(int) { garbage.Store(new(make([]byte, 1<<16))) })
}

func unexported()      {}
func (Metres) Method() {}
