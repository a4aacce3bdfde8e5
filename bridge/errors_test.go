package bridge_test

import (
	"errors"
	"math"
	"testing"

	"ndbridge/bridge"
)

func second[T any](_ T, err error) error { return err }

func TestErrorsNameTheirCause(t *testing.T) {
	s := scoped(t)
	m, single := s.Own(cpu.Ones(bridge.Int8, 2, 3)), cpu.WithoutFP64()
	released := m.Copy()
	released.Release()
	for _, c := range []struct {
		got, kind error
		text      string
	}{
		{m.Add(m.Transpose()).Err(), bridge.ErrShape, "add: "},
		{m.MatMul(m).Err(), bridge.ErrShape, "matmul: "},
		{bridge.FromSlice([]int{1, 2, 3}, 2, 2).Err(), bridge.ErrShape, "2, 2"},
		{cpu.Empty(bridge.Int8, make([]int, 65)...).Err(), bridge.ErrShape, "64"},
		{second(bridge.Item[int8](m)), bridge.ErrShape, "6 elements"},
		{m.Mean(2).Err(), bridge.ErrAxis, "mean: "},
		{m.Index(0, 3).Err(), bridge.ErrIndex, "out of bounds"},
		{m.Take(m.Add(2), 1).Err(), bridge.ErrIndex, "take: index 3"},
		{second(bridge.ToSlice[uint8](m)), bridge.ErrDType, "int8, not uint8"},
		{m.Add("1").Err(), bridge.ErrDType, "string"},
		{m.Pow(-1).Err(), bridge.ErrValue, "negative"},
		{m.Add(128).Err(), bridge.ErrOverflow, "128"},
		{m.BroadcastTo(2, 2, 3).Assign(0), bridge.ErrReadOnly, "read-only"},
		{released.Abs().Err(), bridge.ErrReleased, "released"},
		{m.Add(m.To(single)).Err(), bridge.ErrDevice, "different devices"},
		{second(bridge.FindDevice("opencl:99")), bridge.ErrDevice, "present: cpu"},
		{single.Zeros(bridge.Float64, 1).Err(), bridge.ErrUnsupported, "use float32"},
		{second(cpu.Compile("", "f")), bridge.ErrUnsupported, "OpenCL"},
		{cpu.Empty(bridge.Int8, math.MaxInt/2).Err(), bridge.ErrOutOfMemory, "limit"},
		{second(bridge.ToSlice[int8](m.BroadcastTo(1<<50, 2, 3))), bridge.ErrOutOfMemory, "limit"},
	} {
		wantError(t, c.got, c.kind, c.text)
	}
}

func TestTheFirstErrorIsCarried(t *testing.T) {
	m := scoped(t).Own(cpu.Ones(bridge.Float32, 2, 3))
	first := m.Reshape(4)
	last := bridge.Concat(0, m, m.Add(first.Exp()).Sum(9).Sort(0, bridge.Ascending)).MatMul(m).Index(0).Clip(0, 1)
	for _, err := range []error{last.Err(), m.Assign(last), bridge.Evaluate(m, last), second(bridge.Item[bool](last))} {
		if !errors.Is(err, first.Err()) {
			t.Errorf("got %v, want %v", err, first.Err())
		}
	}
}

func TestTheDefaultDeviceMustExist(t *testing.T) {
	t.Setenv("NDBRIDGE_DEVICE", "abacus")
	wantError(t, bridge.FromSlice([]int{1}).Err(), bridge.ErrDevice, `no device "abacus"`)
}
