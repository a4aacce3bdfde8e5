package array //bridge:export

import (
	"ndbridge/internal/backend"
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
	if err := s.Device.checkDType(s.DType); err != nil {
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
	a := s.Device.blank()
	if err == nil {
		err = engine.Empty(&a.view, s.DType, dense, backend.Kind(s.Memory))
	}
	return a.finish("empty", nil, err)
}

// Full makes the array and assigns it a number, or an array that broadcasts.
func (s Spec) Full(value any) *Array {
	if err := FirstError(value); err != nil {
		return Failed(err)
	}
	a := s.Empty()
	if err := a.Assign(value); err != nil {
		a.Release()
		return Failed(WithOpName("full", err))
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
