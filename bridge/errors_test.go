package bridge_test

import (
	"errors"
	"math"
	"testing"

	"ndbridge/bridge"
	cpubackend "ndbridge/internal/cpu"
	"ndbridge/internal/device"
	"ndbridge/internal/device/devicetest"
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

// Each step of each operation fails in turn. The failure must be reported, leak
// nothing, and leave the operands fit for another try.
func TestDriverFailures(t *testing.T) {
	type A = *bridge.Array
	for name, operation := range map[string]func(m, v A) (A, error){
		"std":      func(m, _ A) (A, error) { return m.Std(0, 1), nil },
		"pow":      func(m, v A) (A, error) { return m.Pow(v), nil },
		"compare":  func(m, v A) (A, error) { return m.AsType(bridge.Uint64).Less(v), nil },
		"reshape":  func(m, _ A) (A, error) { return m.Transpose().Ravel(), nil },
		"picks":    func(m, v A) (A, error) { return m.Index(v.Minimum(1), v), nil },
		"mask":     func(m, _ A) (A, error) { return m.Index(m.Greater(2)), nil },
		"concat":   func(m, _ A) (A, error) { return bridge.Stack(0, m, m.Roll(1, 0)), nil },
		"tile":     func(m, _ A) (A, error) { return m.Tile(2, 2, 2), nil },
		"repeat":   func(m, v A) (A, error) { return m.RepeatEach(v, 1), nil },
		"sort":     func(m, _ A) (A, error) { return m.Sort(0, bridge.Descending).CumSum(0), nil },
		"complex":  func(m, v A) (A, error) { return m.Multiply(1i).IsIn(v), nil },
		"isin":     func(m, v A) (A, error) { return m.IsIn(v), nil },
		"unique":   func(m, _ A) (A, error) { return m.Unique().Bincount(0), nil },
		"products": func(m, v A) (A, error) { return m.TensorDot(m, []int{0}, []int{0}).MatMul(v), nil },
		"move":     func(m, _ A) (A, error) { return m.Transpose().To(cpu).To(m.Device()), nil },
		"overlap":  func(m, _ A) (A, error) { return m, m.Assign(m.Flip()) },
		"scatter":  func(m, v A) (A, error) { return m, m.SetIndex(m.Index(0, v), 0, v) },
	} {
		t.Run(name, func(t *testing.T) {
			noLeaks(t)
			backend := devicetest.Rig(cpubackend.New(), 1<<30)
			backend.Claims.MemoryBytes = 0 // no cache, so that every allocation is a step
			d := bridge.DeviceOver(backend)
			try := func(failing int) error {
				var s bridge.Scope
				defer s.Release()
				m, v := s.Own(bridge.FromSliceOn(d, []int{2, 0, 3, 0, 4, 8}, 2, 3)).Add(1), s.Own(bridge.FromSliceOn(d, []int{2, 0, 1}))
				backend.FailStep(failing)
				a, err := operation(m, v)
				if err == nil {
					_, err = bridge.ToSlice[int](a.AsType(bridge.Int64))
				}
				if backend.FailStep(0); err != nil {
					want(t, m.Sum(), []int{23})
				}
				return err
			}
			err := try(0)
			must(t, err)
			const setUp = 4 // an allocation and an upload for each operand
			steps := int(backend.Steps.Load()) - setUp
			for step := 1; step <= steps; step++ {
				if leaked := counted(device.LiveBuffers, func() { err = try(step) }); leaked != 0 {
					t.Errorf("step %d leaked %d buffers", step, leaked)
				}
				wantError(t, err, bridge.ErrDriver, "rigged")
			}
		})
	}
}
