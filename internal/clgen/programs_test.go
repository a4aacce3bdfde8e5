package clgen_test

import (
	"slices"

	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// builder writes a program whose values all have one type.
type builder struct {
	kernel.Program
	t              dtype.DType
	inputs, consts uint8
}

func (b *builder) emit(in kernel.Instr) kernel.Value {
	in.Type = b.t
	b.Instrs = append(b.Instrs, in)
	return kernel.Value(len(b.Instrs) - 1)
}

func (b *builder) load() kernel.Value {
	b.inputs++
	return b.emit(kernel.Instr{Code: kernel.Load, Slot: b.inputs - 1})
}

func (b *builder) constant() kernel.Value {
	b.consts++
	return b.emit(kernel.Instr{Code: kernel.Const, Slot: b.consts - 1})
}

func (b *builder) apply(o op.Op, args ...kernel.Value) kernel.Value {
	in := kernel.Instr{Code: kernel.Apply, Op: o}
	copy(in.Args[:], args)
	return b.emit(in)
}

func program(t dtype.DType, r kernel.Reduction, write func(*builder)) *kernel.Program {
	b := builder{t: t, Program: kernel.Program{Reduction: r}}
	write(&b)
	return &b.Program
}

func copied(b *builder) { b.load() }
func added(b *builder)  { b.apply(op.Add, b.load(), b.load()) }
func scaled(b *builder) { b.apply(op.Multiply, b.load(), b.constant()) }

func squaredDifference(b *builder) {
	difference := b.apply(op.Subtract, b.load(), b.load())
	b.apply(op.Multiply, difference, difference)
}

// chain is exp(-(x*x + y*y)/2)*z + 1.
func chain(b *builder) {
	x, y := b.load(), b.load()
	sum := b.apply(op.Add, b.apply(op.Multiply, x, x), b.apply(op.Multiply, y, y))
	bell := b.apply(op.Exp, b.apply(op.Divide, b.apply(op.Negative, sum), b.constant()))
	b.apply(op.Add, b.apply(op.Multiply, bell, b.load()), b.constant())
}

// largest has every input and constant that a program may.
func largest(b *builder) {
	total := b.load()
	for b.inputs < kernel.MaxInputs {
		total = b.apply(op.Add, total, b.load())
	}
	for b.consts < kernel.MaxConsts {
		total = b.apply(op.Add, total, b.constant())
	}
}

func cOrder(shape ...int) []int {
	strides, stride := make([]int, len(shape)), 1
	for d, extent := range slices.Backward(shape) {
		strides[d], stride = stride, stride*extent
	}
	return strides
}

// launchOf gives a program a C-order output, and inputs with no memory yet. The
// last strides serve all the inputs that remain.
func launchOf(p *kernel.Program, pool device.Allocator, shape []int, strides ...[]int) *device.Launch {
	l := &device.Launch{Scratch: device.Scratch{Pool: pool}, Shape: shape}
	if p.Reduction != kernel.NoReduction {
		l.Reduced = 1
	}
	l.Out.Strides = cOrder(shape[:len(shape)-l.Reduced]...)
	if strides == nil {
		strides = [][]int{cOrder(shape...)}
	}
	for _, in := range p.Instrs {
		switch in.Code {
		case kernel.Load:
			l.Inputs = append(l.Inputs, device.Operand{Strides: strides[min(len(l.Inputs), len(strides)-1)]})
		case kernel.Const:
			l.Consts = append(l.Consts, dtype.FromInt(in.Type, 2))
		}
	}
	return l
}
