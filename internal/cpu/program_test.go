package cpu_test

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"ndbridge/internal/cpu"
	"ndbridge/internal/cpu/strided"
	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// program builds float32 programs.
type program struct {
	kernel.Program
	inputs, consts uint8
}

func (p *program) add(in kernel.Instr) kernel.Value {
	in.Type = dtype.Float32
	p.Instrs = append(p.Instrs, in)
	return kernel.Value(len(p.Instrs) - 1)
}

func (p *program) load() kernel.Value {
	p.inputs++
	return p.add(kernel.Instr{Code: kernel.Load, Slot: p.inputs - 1})
}

func (p *program) constant() kernel.Value {
	p.consts++
	return p.add(kernel.Instr{Code: kernel.Const, Slot: p.consts - 1})
}

func (p *program) apply(o op.Op, args ...kernel.Value) kernel.Value {
	in := kernel.Instr{Code: kernel.Apply, Op: o}
	copy(in.Args[:], args)
	return p.add(in)
}

func identity(p *program) { p.load() }
func add(p *program)      { p.apply(op.Add, p.load(), p.load()) }
func exp(p *program)      { p.apply(op.Exp, p.load()) }

func distance(p *program) {
	difference := p.apply(op.Subtract, p.load(), p.load())
	p.apply(op.Multiply, difference, difference)
}

// chain is exp(-(a*a + b*b)/k)*c + k.
func chain(p *program) {
	a, b := p.load(), p.load()
	squares := p.apply(op.Add, p.apply(op.Multiply, a, a), p.apply(op.Multiply, b, b))
	bell := p.apply(op.Exp, p.apply(op.Divide, p.apply(op.Negative, squares), p.constant()))
	p.apply(op.Add, p.apply(op.Multiply, bell, p.load()), p.constant())
}

// launch describes a run of a program on random inputs, into a dense output.
type launch struct {
	name      string
	build     func(*program)
	reduction kernel.Reduction // of the last axis
	shape     []int
	strides   [][]int // by input; those left out are dense
}

func (l launch) prepare(t testing.TB, d *cpu.Device) (device.Kernel, *device.Launch) {
	p := program{Program: kernel.Program{Reduction: l.reduction}}
	l.build(&p)
	k, err := d.Prepare(&p.Program)
	if err != nil {
		t.Fatal(err)
	}
	request := &device.Launch{Shape: l.shape}
	if l.reduction != kernel.NoReduction {
		request.Reduced = 1
	}
	for range p.consts {
		request.Consts = append(request.Consts, dtype.FromInt(dtype.Float32, 2))
	}
	for slot := range int(p.inputs) {
		strides, size := denseStrides(l.shape)
		if slot < len(l.strides) {
			strides, size = l.strides[slot], 1
			for axis, stride := range strides {
				size += (l.shape[axis] - 1) * stride
			}
		}
		request.Inputs = append(request.Inputs, device.Operand{Memory: random[float32](t, d, size), Strides: strides})
	}
	strides, size := denseStrides(l.shape[:len(l.shape)-request.Reduced])
	request.Out = device.Operand{Memory: alloc(t, d, size*p.OutputType().Size()), Strides: strides}
	return k, request
}

func denseStrides(shape []int) (strides []int, size int) {
	strides, size = make([]int, len(shape)), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis], size = size, size*shape[axis]
	}
	return strides, size
}

func alloc(t testing.TB, d *cpu.Device, bytes int) device.Memory {
	m, err := d.Alloc(bytes, device.Plain)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Free(m) })
	return m
}

// random returns n normal deviates, the same ones every time.
func random[T float32 | float64](t testing.TB, d *cpu.Device, n int) device.Memory {
	m := alloc(t, d, n*int(unsafe.Sizeof(T(0))))
	source, values := rand.New(rand.NewPCG(1, 2)), strided.Slice[T](m.Host, n)
	for i := range values {
		values[i] = T(source.NormFloat64())
	}
	return m
}
