package bridge_test

import (
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	cpubackend "ndbridge/internal/backend/cpu"
)

func TestScope(t *testing.T) {
	noLeaks(t)
	var s, other bridge.Scope
	input := bridge.FromSlice([]int{3, 1, 2})
	defer input.Release()
	for range 2 {
		temporary := s.Use(input).Sort(0, bridge.Ascending)
		second := bridge.Add(input, temporary)
		kept, moved := s.Keep(temporary.Multiply(2)), other.Own(temporary.Flip())
		s.Release()
		wantError(t, temporary.Err(), bridge.ErrReleased, "")
		wantError(t, second.Err(), bridge.ErrReleased, "")
		want(t, input, []int{3, 1, 2})
		want(t, kept, []int{2, 4, 6})
		want(t, moved, []int{3, 2, 1})
		kept.Release()
		other.Release()
	}
}

func TestAViewOutlivesItsBase(t *testing.T) {
	noLeaks(t)
	base := bridge.FromSlice([]int{1, 2, 3})
	view := base.Flip()
	defer view.Release()
	base.Release()
	base.Release()
	collect()
	defer bridge.FromSlice([]int{7, 7, 7}).Release()
	want(t, view, []int{3, 2, 1})
}

func heapInUse() int {
	collect()
	runtime.GC() // for what the cleanups held until they ran
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAChainWithNoReleaseKeepsMemoryFlat(t *testing.T) {
	const steps, length = 100_000, 64
	heap, bytes, peak := heapInUse(), backend.LiveBytes.Value(), 0
	// Collect as often as a new process would, whatever earlier tests have left.
	defer debug.SetGCPercent(debug.SetGCPercent(min(100, 1+100*(2<<20)/heap)))
	a := cpu.Zeros(bridge.Float32, length)
	// Each kernel fills one buffer.
	allocated := 4 * length * counted(backend.KernelsLaunched, func() {
		for range steps {
			a = a.Add(1)
			peak = max(peak, backend.LiveBytes.Value()-bytes)
		}
	})
	want(t, a, slices.Repeat([]float32{steps}, length))
	if grown := heapInUse() - heap; grown > 1<<20 || peak > allocated/2 {
		t.Errorf("the Go heap grew by %d bytes, and array memory peaked at %d of %d", grown, peak, allocated)
	}
	if left := backend.LiveBytes.Value() - bytes; left != 4*length {
		t.Errorf("%d bytes are left, want those of one array", left)
	}
	runtime.KeepAlive(a)
}

// litter drops arrays of 8 MiB with Go's own pacing off, and lists the bytes of
// garbage after each.
func litter(t *testing.T, d *bridge.Device, arrays int) (garbage []int) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	before := backend.LiveBytes.Value()
	for range arrays {
		must(t, d.Empty(bridge.Uint8, 8<<20).Err())
		garbage = append(garbage, backend.LiveBytes.Value()-before)
	}
	return garbage
}

func wantGarbageWithin(t *testing.T, garbage []int, limit int) {
	t.Helper()
	if peak := slices.Max(garbage); peak > limit {
		t.Errorf("%d bytes of garbage, want at most %d", peak, limit)
	}
}

func TestArrayMemoryPacesTheCollector(t *testing.T) {
	collect()
	wantGarbageWithin(t, litter(t, bridge.DeviceOver(cpubackend.New()), 200), 256<<20)
}

func forcedCollections() uint32 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.NumForcedGC
}

func TestGrowingMemoryIsCollectedOnlyAsItDoubles(t *testing.T) {
	d := bridge.DeviceOver(cpubackend.New())
	var s bridge.Scope
	defer s.Release()
	before := forcedCollections()
	for range 128 {
		must(t, s.Own(d.Empty(bridge.Uint8, 8<<20)).Err())
	}
	if count := forcedCollections() - before; count != 4 {
		t.Errorf("%d collections on the way to 1 GiB, want one past each of 64, 128, 256 and 512 MiB", count)
	}

	// Once that is released, memory need not double again.
	s.Release()
	wantGarbageWithin(t, litter(t, d, 128), 768<<20)
}

func TestALoopThatReleasesItsArraysStopsCollecting(t *testing.T) {
	d := bridge.DeviceOver(cpubackend.New())
	round := func() {
		var s bridge.Scope
		defer s.Release()
		for range 4 {
			must(t, s.Own(d.Empty(bridge.Uint8, 48<<20)).Err())
		}
	}
	round()
	round()
	before := forcedCollections()
	for range 20 {
		round()
	}
	if count := forcedCollections() - before; count != 0 {
		t.Errorf("%d collections in 20 rounds that left no garbage", count)
	}

	// Garbage may then reach the loop's size, but only once.
	garbage := litter(t, d, 100)
	wantGarbageWithin(t, garbage[:50], (4*48+64+16)<<20)
	wantGarbageWithin(t, garbage[50:], (64+16)<<20)
}

func TestGarbageIsCollectedBeforeMemoryRunsOut(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const block = 1 << 16
	d := bridge.DeviceOver(backendtest.Rig(cpubackend.New(), 4*block))
	input := bridge.FromSliceOn(d, slices.Repeat([]uint8{1}, block))
	for range 8 {
		must(t, bridge.Evaluate(input.Add(1)))
	}
	held := []*bridge.Array{input.Copy(), input.Copy(), input.Copy()}
	must(t, bridge.Evaluate(held...))

	pending := input.Add(2)
	wantError(t, bridge.Evaluate(pending), bridge.ErrOutOfMemory, "")
	held[0].Release()
	want(t, pending, slices.Repeat([]uint8{3}, block))
	runtime.KeepAlive(held)
}

// Workers share arrays that any of them may replace and release at any time.
// Each array holds one value throughout, so a torn or freed one shows.
func TestConcurrentUseAndRelease(t *testing.T) {
	noLeaks(t)
	const length = 48
	var slots [3]atomic.Pointer[bridge.Array]
	for i := range slots {
		slots[i].Store(cpu.Full(i, bridge.Int64, length))
		defer func() { slots[i].Load().Release() }()
	}
	var successes atomic.Int64
	var workers sync.WaitGroup
	for worker := range 6 {
		workers.Go(func() {
			for i := range 400 {
				a, b := slots[(i+worker)%3].Load(), slots[i/3%3].Load()
				var s bridge.Scope
				next := a
				var err error
				switch (i + worker) % 7 {
				case 0:
					err = a.Assign(s.Use(b).Flip().Add(1))
				case 1:
					next = s.Own(a.Add(b))
				case 2:
					next = s.Own(a.Sort(0, bridge.Ascending))
				case 3:
					next = s.Own(bridge.Concat(0, a, b)).Index(bridge.Span(0, length))
				case 4:
					_, err = bridge.View[int](a)
				case 5:
					next = s.Own(a.Take(s.Own(cpu.Zeros(bridge.Int8, length)), 0))
				default:
					next = s.Own(a.Max()).BroadcastTo(length).Copy()
				}
				values, readErr := bridge.ToSlice[int](next)
				if err = errors.Join(err, readErr); err != nil {
					wantError(t, err, bridge.ErrReleased, "")
				} else if successes.Add(1); len(slices.Compact(values)) != 1 {
					t.Errorf("a torn array: %v", values)
				} else if next != a {
					slots[i%3].Swap(s.Keep(next)).Release()
				}
				s.Release()
			}
		})
	}
	if workers.Wait(); successes.Load() == 0 {
		t.Error("no operation succeeded")
	}
}
