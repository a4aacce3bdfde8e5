package bridge

import (
	"ndbridge/internal/device"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// Spec describes an array to make, for when the short forms such as
// [Device.Zeros] do not say enough.
type Spec struct {
	Device *Device // nil means the default device
	DType  DType
	Shape  []int
	// Order lists the axes from the slowest in memory to the fastest. nil is
	// row-major order.
	Order  []int
	Memory MemoryKind
}

func (s *Spec) open() (*lazy.Engine, layout.Layout, error) {
	var err error
	if s.Device, err = s.Device.orDefault(); err != nil {
		return nil, layout.Layout{}, err
	}
	if err := s.Device.admit(s.DType); err != nil {
		return nil, layout.Layout{}, err
	}
	if s.Memory > HostMemory {
		return nil, layout.Layout{}, errs.New(ErrValue, "%d is not a memory kind", s.Memory)
	}
	if _, err := layout.Bytes(s.Shape, s.DType.Size()); err != nil {
		return nil, layout.Layout{}, err
	}
	if s.Order != nil {
		if s.Order, err = permutation(s.Order, len(s.Shape)); err != nil {
			return nil, layout.Layout{}, err
		}
	}
	engine, err := s.Device.engine()
	return engine, layout.Dense(s.Shape, s.Order), err
}

// Empty makes the array, with any contents.
func (s Spec) Empty() *Array {
	engine, dense, err := s.open()
	a := &Array{device: s.Device}
	if err == nil {
		err = engine.Empty(&a.view, s.DType, dense, device.Kind(s.Memory))
	}
	return a.made("empty", nil, err)
}

// Full makes the array and assigns it a number, or an array that broadcasts.
func (s Spec) Full(value any) *Array {
	if err := firstError(value); err != nil {
		return failed(err)
	}
	a := s.Empty()
	if err := a.Assign(value); err != nil {
		a.Release()
		return failed(during("full", err))
	}
	return a
}

// Spec describes the array, so that another can be made like it.
func (a *Array) Spec() Spec {
	if a == nil {
		return Spec{}
	}
	return Spec{Device: a.device, DType: a.DType(), Shape: a.Shape(), Order: a.view.Order(), Memory: a.MemoryKind()}
}

// Empty makes an array with any contents.
func (d *Device) Empty(t DType, shape ...int) *Array {
	return Spec{Device: d, DType: t, Shape: shape}.Empty()
}

// Full makes an array with one value throughout.
func (d *Device) Full(value any, t DType, shape ...int) *Array {
	return Spec{Device: d, DType: t, Shape: shape}.Full(value)
}

// Zeros makes an array of zeros.
func (d *Device) Zeros(t DType, shape ...int) *Array { return d.Full(0, t, shape...) }

// Ones makes an array of ones.
func (d *Device) Ones(t DType, shape ...int) *Array { return d.Full(1, t, shape...) }

// sibling makes an empty array on a's device and in its scope.
func (a *Array) sibling(t DType, shape ...int) *Array {
	if err := a.Err(); err != nil {
		return failed(err)
	}
	return a.scope.Load().Own(a.device.Empty(t, shape...))
}

// produce makes a sibling and has a backend fill it from some inputs.
func (a *Array) produce(t DType, shape []int, inputs []*Array,
	fill func(b device.Backend, s device.Scratch, out device.Dense) error,
) *Array {
	if err := firstError(inputs...); err != nil {
		return failed(err)
	}
	out := a.sibling(t, shape...)
	if out.Size() == 0 {
		return out
	}
	reads := make([]*lazy.Array, len(inputs))
	for i, input := range inputs {
		reads[i] = &input.view
	}
	return out.unless(a.engine().Use(reads, []*lazy.Array{&out.view}, func(b device.Backend, s device.Scratch) error {
		return fill(b, s, out.view.Dense())
	}))
}
