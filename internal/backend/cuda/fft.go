package cuda

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

var (
	cufft                  cuapi.Library
	cufftCreate            = cufft.Func("cufftCreate")
	cufftDestroy           = cufft.Func("cufftDestroy")
	cufftSetAutoAllocation = cufft.Func("cufftSetAutoAllocation")
	cufftMakePlan          = cufft.Func("cufftMakePlanMany64")
	cufftSetWorkArea       = cufft.Func("cufftSetWorkArea")
	cufftExec              = cufft.Func("cufftXtExec")
	openCUFFT              = sync.OnceValue(func() error { return openVendor(&cufft, "cufft", 1) })

	// transformTypes holds the cufftType for each type of input.
	transformTypes = map[dtype.DType]uintptr{
		dtype.Complex64: 0x29, dtype.Complex128: 0x69, dtype.Float32: 0x2a, dtype.Float64: 0x6a,
	}
)

const (
	forward, inverse = math.MaxUint32, 1 // -1 and 1
	// maxPlans are kept, since each holds tables on the card.
	maxPlans = 16
	// maxSlabs bounds the calls of one transform along a middle axis.
	maxSlabs = 32
)

// lines are the signals of one call: count of them, whose samples lie stride apart.
// With a stride of one they lie end to end, and otherwise side by side.
type lines struct {
	input                 dtype.DType
	length, stride, count int
}

// plan is a cufftHandle, which works in room from our pool.
type plan struct {
	lines
	handle    int32
	roomBytes int
}

// planFor reports false if cuFFT is not installed, or does not take the lines.
func (d *Device) planFor(l lines) (plan, bool) {
	if openCUFFT() != nil {
		return plan{}, false
	}
	if i := slices.IndexFunc(d.plans, func(p plan) bool { return p.lines == l }); i >= 0 {
		p := d.plans[i]
		d.plans = append(slices.Delete(d.plans, i, i+1), p)
		return p, true
	}
	host.Yield()
	context, p := d.driver.context, plan{lines: l}
	if len(d.plans) == maxPlans {
		_ = d.driver.Finish() // a failure shows at the next command
		_ = context.Call(cufftDestroy, uintptr(d.plans[0].handle))
		d.plans = slices.Delete(d.plans, 0, 1)
	}
	if context.Call(cufftCreate, uintptr(unsafe.Pointer(&p.handle))) != nil {
		return p, false
	}
	inLength, outLength := l.length, l.length
	if l.input.Is(dtype.Float) {
		outLength = l.length/2 + 1
	}
	inGap, outGap := inLength, outLength
	if l.stride > 1 {
		inGap, outGap = 1, 1
	}
	err := cmp.Or(context.Call(cufftSetAutoAllocation, uintptr(p.handle), 0),
		context.Call(cufftMakePlan, uintptr(p.handle), 1, uintptr(unsafe.Pointer(&inLength)),
			uintptr(unsafe.Pointer(&inLength)), uintptr(l.stride), uintptr(inGap),
			uintptr(unsafe.Pointer(&outLength)), uintptr(l.stride), uintptr(outGap),
			transformTypes[l.input], uintptr(l.count), uintptr(unsafe.Pointer(&p.roomBytes))))
	if err != nil {
		_ = context.Call(cufftDestroy, uintptr(p.handle))
		return p, false
	}
	d.plans = append(d.plans, p)
	return p, true
}

// execute runs a plan on slabs of so many elements each.
func (d *Device) execute(p plan, pool backend.Allocator, out, in uintptr, slabs, elements int, direction uintptr) error {
	room, err := pool.Alloc(max(p.roomBytes, 1), backend.Plain)
	if err != nil {
		return err
	}
	defer pool.Free(room)
	err = d.driver.context.Call(cufftSetWorkArea, uintptr(p.handle), room.Handle)
	for i := 0; err == nil && i < slabs; i++ {
		at := uintptr(i * elements * p.input.Size())
		if err = d.driver.context.Call(cufftExec, uintptr(p.handle), in+at, out+at, direction); err == nil {
			err = d.Launched()
		}
	}
	return d.driver.Explain(err)
}

// scale multiplies complex numbers by a real one, which cuFFT does not.
func (d *Device) scale(s backend.Scratch, t dtype.DType, numbers backend.Dense, count int, factor float64) error {
	if factor == 1 {
		return nil
	}
	part := dtype.Part(t)
	numbers.Offset *= 2
	return d.runFlat(s, []kernel.Instr{
		{Code: kernel.Load, Type: part},
		{Code: kernel.Const, Type: part},
		{Code: kernel.Apply, Type: part, Op: op.Multiply, Args: [3]kernel.Value{0, 1}},
	}, []dtype.Bits{dtype.FromComplex(part, complex(factor, 0))}, numbers, numbers, 2*count)
}

// FFT uses cuFFT where it can.
func (d *Device) FFT(r backend.FFT) error {
	l, slabs := lines{r.Type, r.Length, r.Inner, r.Inner}, r.Outer
	if r.Inner == 1 {
		l.count, slabs = r.Outer, 1
	}
	if slabs > maxSlabs {
		return d.Device.FFT(r)
	}
	p, planned := d.planFor(l)
	if !planned {
		return d.Device.FFT(r)
	}
	direction := uintptr(forward)
	if r.Inverse {
		direction = inverse
	}
	if err := d.execute(p, r.Pool, addressOf(r.Out, r.Type), addressOf(r.In, r.Type), slabs, r.Length*r.Inner, direction); err != nil {
		return err
	}
	return d.scale(r.Scratch, r.Type, r.Out, r.Outer*r.Length*r.Inner, r.Scale)
}

var _ backend.RealTransformer = (*Device)(nil)

// TransformsReals reports whether cuFFT is installed.
func (d *Device) TransformsReals() bool { return openCUFFT() == nil }

// RealFFT does nothing if cuFFT does not take the sizes.
func (d *Device) RealFFT(r backend.RealFFT) (done bool, err error) {
	part := dtype.Part(r.Type)
	p, planned := d.planFor(lines{part, r.Length, 1, r.Rows})
	if !planned {
		return false, nil
	}
	if err := d.execute(p, r.Pool, addressOf(r.Out, r.Type), addressOf(r.In, part), 1, 0, forward); err != nil {
		return false, err
	}
	return true, d.scale(r.Scratch, r.Type, r.Out, r.Rows*(r.Length/2+1), r.Scale)
}
