package codegen_test

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func program(t dtype.DType, r kernel.Reduction, write func(*kerneltest.Builder)) *kernel.Program {
	return &kerneltest.Build(t, r, write).Program
}

func scaled(b *kerneltest.Builder) { b.Apply(op.Multiply, b.Load(), b.Constant()) }

// largest has every input and constant that a program may.
func largest(b *kerneltest.Builder) {
	total := b.Load()
	for b.Inputs < kernel.MaxInputs {
		total = b.Apply(op.Add, total, b.Load())
	}
	for b.Consts < kernel.MaxConsts {
		total = b.Apply(op.Add, total, b.Constant())
	}
}

// launchOf gives a program a C-order output, and inputs with no memory yet. The
// last strides serve all the inputs that remain.
func launchOf(p *kernel.Program, pool backend.Allocator, shape []int, strides ...[]int) *backend.Launch {
	l := &backend.Launch{Scratch: backend.Scratch{Pool: pool}, Shape: shape}
	if p.Reduction != kernel.NoReduction {
		l.Reduced = 1
	}
	l.Out.Strides = layout.Dense(shape[:len(shape)-l.Reduced], nil).Strides
	if strides == nil {
		strides = [][]int{layout.Dense(shape, nil).Strides}
	}
	for _, in := range p.Instrs {
		switch in.Code {
		case kernel.Load:
			l.Inputs = append(l.Inputs, backend.Operand{Strides: strides[min(len(l.Inputs), len(strides)-1)]})
		case kernel.Const:
			l.Consts = append(l.Consts, dtype.FromInt(in.Type, 2))
		}
	}
	return l
}
