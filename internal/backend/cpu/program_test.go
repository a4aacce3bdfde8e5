package cpu_test

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func exp(b *kerneltest.Builder) { b.Apply(op.Exp, b.Load()) }

// launch describes a run of a program on random inputs, into a dense output.
type launch struct {
	name      string
	build     func(*kerneltest.Builder)
	reduction kernel.Reduction // of the last axis
	shape     []int
	strides   [][]int // by input; those left out are dense
}

func (l launch) prepare(t testing.TB, d *cpu.Device) (backend.Kernel, *backend.Launch) {
	p := kerneltest.Build(dtype.Float32, l.reduction, l.build)
	k, err := d.Prepare(&p.Program)
	if err != nil {
		t.Fatal(err)
	}
	request := &backend.Launch{Shape: l.shape}
	if l.reduction != kernel.NoReduction {
		request.Reduced = 1
	}
	for range p.Consts {
		request.Consts = append(request.Consts, dtype.FromInt(dtype.Float32, 2))
	}
	for slot := range int(p.Inputs) {
		in := layout.Dense(l.shape, nil)
		if slot < len(l.strides) {
			in.Strides = l.strides[slot]
		}
		_, size := in.Span()
		request.Inputs = append(request.Inputs, backend.Operand{Memory: random[float32](t, d, size), Strides: in.Strides})
	}
	out := layout.Dense(l.shape[:len(l.shape)-request.Reduced], nil)
	request.Out = backend.Operand{Memory: alloc(t, d, out.Size()*p.OutputType().Size()), Strides: out.Strides}
	return k, request
}

func alloc(t testing.TB, d *cpu.Device, bytes int) backend.Memory {
	m, err := d.Alloc(bytes, backend.Plain)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Free(m) })
	return m
}

// random returns n normal deviates, the same ones every time.
func random[T float32 | float64](t testing.TB, d *cpu.Device, n int) backend.Memory {
	m := alloc(t, d, n*int(unsafe.Sizeof(T(0))))
	source, values := rand.New(rand.NewPCG(1, 2)), strided.Slice[T](m.Host, n)
	for i := range values {
		values[i] = T(source.NormFloat64())
	}
	return m
}
