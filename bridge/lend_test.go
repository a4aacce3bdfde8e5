package bridge_test

import (
	"errors"
	"slices"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
)

func TestViewSharesMemory(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s := scoped(t)
		a := s.Own(bridge.FromSlice(counting[int64](6), 3, 2)).
			CopyAs(bridge.Spec{Device: d, DType: bridge.Int64, Memory: bridge.SharedMemory}).Add(10)
		earlier := a.Add(0)
		var row []int64
		var err error
		downloads := counted(backend.Downloads, func() { row, err = bridge.View[int64](a.Index(1)) })
		if d != cpu && errors.Is(err, bridge.ErrSharing) {
			t.Skip(err)
		}
		if must(t, err); !slices.Equal(row, []int64{12, 13}) || cap(row) != 2 || downloads != 0 {
			t.Fatalf("got %v with capacity %d, after %d downloads", row, cap(row), downloads)
		}
		row[0] = -1
		later := a.Add(0)
		row[1] = -2
		want(t, earlier, []int64{10, 11, 12, 13, 14, 15})
		want(t, later, []int64{10, 11, -1, 13, 14, 15})
		if must(t, a.Assign(a.Add(100))); !slices.Equal(row, []int64{99, 98}) {
			t.Errorf("the slice holds %v", row)
		}
	})
}

func TestViewRefuses(t *testing.T) {
	s := scoped(t)
	a := s.Own(cpu.Ones(bridge.Float32, 2, 2))
	wantError(t, second(bridge.View[int32](a)), bridge.ErrDType, "AsType")
	wantError(t, second(bridge.View[float32](a.Transpose())), bridge.ErrSharing, "Copy")
	wantError(t, second(bridge.View[float32](a.BroadcastTo(2, 2))), bridge.ErrReadOnly, "ToSlice")
	if empty, err := bridge.View[float32](a.Index(bridge.Span(2, 2))); len(empty) != 0 || err != nil {
		t.Errorf("an empty array gave %v and %v", empty, err)
	}
	wantError(t, second(bridge.View[float32](a.To(openCL(t)))), bridge.ErrSharing, "ToSlice")
}

func TestViewSurvivesTheCollector(t *testing.T) {
	data, err := bridge.View[int](bridge.FromSlice([]int{1, 2, 3}))
	must(t, err)
	collect()
	defer bridge.FromSlice([]int{7, 7, 7}).Release() // would reuse the block
	if !slices.Equal(data, []int{1, 2, 3}) {
		t.Errorf("the slice holds %v", data)
	}
}

func TestReleaseEndsEveryView(t *testing.T) {
	a := scoped(t).Own(bridge.FromSlice(make([]int, 100)))
	alias := a.Ravel()
	for range 2 {
		must(t, second(bridge.View[int](alias)))
	}
	alias.Release()
	if launches := counted(backend.KernelsLaunched, func() { a.Add(1) }); launches != 0 {
		t.Error("the memory still counts as shared")
	}
}
