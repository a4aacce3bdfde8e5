package array //bridge:export

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
)

// AsType converts the elements as NumPy's astype does, into a new array.
func (a *Array) AsType(t DType) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	out := a.device.blank()
	err := a.device.checkDType(t)
	if err == nil {
		_, err = layout.Bytes(a.view.Shape, t.Size())
	}
	if err == nil {
		x := lazy.Identity(&a.view, t)
		var dims layout.Dims
		err = a.engine().Defer(&out.view, &x, dims.Dense(a.view.Shape, a.view.Order()), a.view.Kind())
	}
	return out.finish("astype", a.scope.Load(), err)
}

// Copy returns a row-major copy on the same device.
func (a *Array) Copy() *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	return a.CopyAs(Spec{Device: a.device, DType: a.DType(), Memory: a.MemoryKind()})
}

// To returns a copy on a device, laid out in the same order.
func (a *Array) To(d *Device) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	spec := a.Spec()
	spec.Device = d
	return a.CopyAs(spec)
}

// CopyAs returns a copy with the device, dtype, order and memory kind of a
// Spec. It keeps the array's shape, whatever the Spec's is.
func (a *Array) CopyAs(spec Spec) *Array {
	if err := a.Err(); err != nil {
		return Failed(err)
	}
	spec.Shape = a.view.Shape
	engine, dense, err := spec.open()
	if err == nil && engine != a.engine() {
		return a.Compose("copy", func(a *Array) *Array { return a.transferTo(spec) })
	}
	out := spec.Device.blank()
	if err == nil {
		x := lazy.Identity(&a.view, spec.DType)
		err = engine.Compute(&out.view, &x, dense, backend.Kind(spec.Memory))
	}
	return out.finish("copy", a.scope.Load(), err)
}

// Assign writes a number, or an array that broadcasts, into every element. It
// converts as NumPy's a[...] = value does, and the two may overlap.
func (a *Array) Assign(value any) error {
	if err := FirstError[any](a, value); err != nil {
		return err
	}
	return WithOpName("assign", a.assign(a.view.Layout, value))
}

// assign writes to the part of the array's storage that a layout names.
func (a *Array) assign(part layout.Layout, value any) error {
	if err := a.checkWritable(); err != nil {
		return err
	}
	source, isArray := value.(*Array)
	if !isArray {
		x := lazy.Expr{Code: kernel.Cast, Args: [3]lazy.Arg{{As: a.DType()}}}
		if number := (Operand{}); !number.from(value) || !number.convert(&x.Args[0], a.DType()) {
			s, err := scalarOf(value)
			if err == nil {
				x.Args[0].Bits, err = s.encode(a.DType())
			}
			if err != nil {
				return err
			}
		}
		return a.engine().AssignPart(&a.view, part, &x)
	}
	if err := a.device.checkSameDevice(source); err != nil {
		return err
	}
	if source.Rank() > part.Rank() {
		source = source.withoutLeadingOnes(part.Shape)
		defer source.Release()
		if err := source.Err(); err != nil {
			return err
		}
	}
	x := lazy.Identity(&source.view, a.DType())
	return a.engine().AssignPart(&a.view, part, &x)
}

// withoutLeadingOnes drops the axes of a value that its destination lacks.
func (a *Array) withoutLeadingOnes(destination []int) *Array {
	extra := max(a.Rank()-len(destination), 0)
	if slices.ContainsFunc(a.view.Shape[:extra], func(extent int) bool { return extent != 1 }) {
		return Failed(errs.New(ErrShape, "shape %s does not broadcast to %s",
			layout.Format(a.view.Shape), layout.Format(destination)))
	}
	return a.Reshape(a.view.Shape[extra:]...)
}
