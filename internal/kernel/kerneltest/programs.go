// Package kerneltest writes the programs that the backends' tests and benchmarks share.
package kerneltest

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// Builder writes a program whose values all have one type.
type Builder struct {
	kernel.Program
	Inputs, Consts uint8
	t              dtype.DType
}

// Build returns a builder that holds what write wrote.
func Build(t dtype.DType, r kernel.Reduction, write func(*Builder)) *Builder {
	b := &Builder{t: t, Program: kernel.Program{Reduction: r}}
	write(b)
	return b
}

func (b *Builder) emit(in kernel.Instr) kernel.Value {
	in.Type = b.t
	b.Instrs = append(b.Instrs, in)
	return kernel.Value(len(b.Instrs) - 1)
}

// Load reads a new input.
func (b *Builder) Load() kernel.Value {
	b.Inputs++
	return b.emit(kernel.Instr{Code: kernel.Load, Slot: b.Inputs - 1})
}

// Constant reads a new constant.
func (b *Builder) Constant() kernel.Value {
	b.Consts++
	return b.emit(kernel.Instr{Code: kernel.Const, Slot: b.Consts - 1})
}

// Apply applies an operation to earlier values.
func (b *Builder) Apply(o op.Op, args ...kernel.Value) kernel.Value {
	in := kernel.Instr{Code: kernel.Apply, Op: o}
	copy(in.Args[:], args)
	return b.emit(in)
}

// Copy is x.
func Copy(b *Builder) { b.Load() }

// Add is x + y.
func Add(b *Builder) { b.Apply(op.Add, b.Load(), b.Load()) }

// SquaredDifference is (x - y) * (x - y).
func SquaredDifference(b *Builder) {
	difference := b.Apply(op.Subtract, b.Load(), b.Load())
	b.Apply(op.Multiply, difference, difference)
}

// Chain is exp(-(x*x + y*y)/j)*z + k, for constants j and k.
func Chain(b *Builder) {
	x, y := b.Load(), b.Load()
	sum := b.Apply(op.Add, b.Apply(op.Multiply, x, x), b.Apply(op.Multiply, y, y))
	bell := b.Apply(op.Exp, b.Apply(op.Divide, b.Apply(op.Negative, sum), b.Constant()))
	b.Apply(op.Add, b.Apply(op.Multiply, bell, b.Load()), b.Constant())
}
