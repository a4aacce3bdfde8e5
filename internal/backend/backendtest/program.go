package backendtest

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// view is a strided operand. That of a Position has no buffer.
type view struct {
	*buffer
	layout layout.Layout
}

func (r *rig) newView(t dtype.DType, l layout.Layout, source source) view {
	r.Helper()
	low, high := l.Span()
	return view{r.newBuffer(t, low, high-low, source), l}
}

func (v view) operand() backend.Operand {
	operand := backend.Operand{Offset: v.layout.Offset, Strides: slices.Clone(v.layout.Strides)}
	if v.buffer != nil {
		operand.Memory = v.memory
	}
	return operand
}

// job builds a program together with the arguments of one launch.
type job struct {
	kernel.Program
	shape         []int
	reduced       int
	inputs        []view
	consts        []dtype.Bits
	interruptible bool
}

func (j *job) emit(in kernel.Instr) kernel.Value {
	j.Instrs = append(j.Instrs, in)
	return kernel.Value(len(j.Instrs) - 1)
}

func (j *job) read(in kernel.Instr, v view) kernel.Value {
	in.Slot = uint8(len(j.inputs))
	j.inputs = append(j.inputs, v)
	return j.emit(in)
}

func (j *job) load(v view) kernel.Value {
	return j.read(kernel.Instr{Code: kernel.Load, Type: v.dtype}, v)
}

func (j *job) position(l layout.Layout) kernel.Value {
	return j.read(kernel.Instr{Code: kernel.Position, Type: dtype.Int64}, view{layout: l})
}

func (j *job) gather(v view, by kernel.Value) kernel.Value {
	return j.read(kernel.Instr{Code: kernel.Gather, Type: v.dtype, Args: [3]kernel.Value{by}}, v)
}

func (j *job) constant(t dtype.DType, x dtype.Bits) kernel.Value {
	j.consts = append(j.consts, x)
	return j.emit(kernel.Instr{Code: kernel.Const, Type: t, Slot: uint8(len(j.consts) - 1)})
}

func (j *job) cast(x kernel.Value, to dtype.DType) kernel.Value {
	return j.emit(kernel.Instr{Code: kernel.Cast, Type: to, Args: [3]kernel.Value{x}})
}

func (j *job) apply(o op.Op, args ...kernel.Value) kernel.Value {
	in := kernel.Instr{Code: kernel.Apply, Op: o}
	copy(in.Args[:], args)
	in.Type = o.Yields(j.OperandType(in))
	return j.emit(in)
}

// output returns a poisoned output for the job.
func (r *rig) output(j *job, arrange arrangement) view {
	r.Helper()
	if j.Reduction == kernel.NoReduction {
		return r.newView(j.OutputType(), arrange(j.shape), nil)
	}
	return r.newView(j.OutputType(), arrange(j.shape[:len(j.shape)-j.reduced]), nil)
}

// launch runs a job, then spoils the launch, which the backend may not keep.
func (r *rig) launch(j *job, out view) error {
	compiled := backend.KernelsCompiled.Value()
	prepared, err := r.backend.Prepare(&j.Program)
	if err != nil {
		return err
	}
	if backend.KernelsCompiled.Value() != compiled {
		r.Error("Prepare compiled a kernel before any launch")
	}
	launch := &backend.Launch{
		Scratch: r.scratch, Shape: slices.Clone(j.shape), Reduced: j.reduced,
		Out: out.operand(), Consts: slices.Clone(j.consts), Interruptible: j.interruptible,
	}
	for _, input := range j.inputs {
		launch.Inputs = append(launch.Inputs, input.operand())
	}
	err = prepared.Run(launch)
	for _, operand := range append(launch.Inputs, launch.Out) {
		clear(operand.Strides)
	}
	clear(launch.Shape)
	clear(launch.Consts)
	return err
}

// check runs a job, and compares its output and its inputs with the reference.
func (r *rig) check(j *job, out view) {
	r.Helper()
	r.launches(func() error { return r.launch(j, out) })
	j.interpret(out)
	match := identical
	if j.reduced > 0 {
		match = equal
	}
	r.verify(match, out.buffer)
	for _, input := range j.inputs {
		if input.buffer != nil {
			r.verify(match, input.buffer)
		}
	}
}
