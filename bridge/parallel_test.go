package bridge_test

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"ndbridge/bridge"
)

func TestParallelCallsEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 127, 128, 129, 10_007} {
		calls := make([]int, n)
		must(t, bridge.Parallel(n, func(i int) { calls[i]++ }))
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("n = %d: the calls were %v", n, calls)
		}
	}
}

func TestParallelNestsAndMayUseArrays(t *testing.T) {
	a := scoped(t).Own(cpu.Zeros(bridge.Int64, 3, 4))
	var failures atomic.Int64
	count := func(err error) {
		if err != nil {
			failures.Add(1)
		}
	}
	count(bridge.Parallel(3, func(i int) { count(bridge.Parallel(4, func(j int) { count(a.SetIndex(4*i+j, i, j)) })) }))
	if want(t, a, counting[int64](12)); failures.Load() != 0 {
		t.Errorf("%d calls failed", failures.Load())
	}
}

func TestParallelReturnsAPanic(t *testing.T) {
	var short []int
	err := bridge.Parallel(math.MaxInt, func(i int) { short[i]++ })
	wantError(t, err, bridge.ErrPanic, "index out of range")
	wantError(t, err, bridge.ErrPanic, "TestParallelReturnsAPanic")
	wantError(t, bridge.Parallel(-1, func(int) {}), bridge.ErrValue, "-1")
}
