package op_test

import (
	"bytes"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// run computes jobs in one launch, and returns the results of each. Their
// operands lie end to end, beside an input that says whose each element is. If
// there are several, their results pass through type common.
func run(t *testing.T, hardware backend.Backend, common dtype.DType, jobs []*job) [][]dtype.Bits {
	t.Helper()
	var owners []byte
	for i, j := range jobs {
		owners = append(owners, bytes.Repeat([]byte{byte(i)}, len(j.want))...)
	}
	if len(jobs) == 1 {
		common = jobs[0].instr.Type
	}

	var b builder
	var results []kernel.Value
	at := 0
	for _, j := range jobs {
		instr := j.instr
		for i, typ := range j.types {
			in := b.input(i, typ, len(owners))
			copy(in.data[at*typ.Size():], pack(typ, j.operands[i]))
			instr.Args[i] = in.value
		}
		results = append(results, b.cast(b.add(instr), common))
		at += len(j.want)
	}
	if len(jobs) > 1 {
		in := b.input(-1, dtype.Uint8, len(owners))
		copy(in.data, owners)
		b.choose(in.value, results)
	}

	// Bool and the parts of a complex type survive the way there, and this way back.
	all := unpack(common, b.launch(t, hardware, len(owners)))
	var each [][]dtype.Bits
	for _, j := range jobs {
		own := all[:len(j.want)]
		if j.instr.Type == dtype.Bool && common.Is(dtype.Inexact) {
			for i := range own {
				own[i] = dtype.FromInt(dtype.Uint8, int64(real(number(common, own[i]))))
			}
		}
		each, all = append(each, own), all[len(own):]
	}
	return each
}

type input struct {
	position int
	typ      dtype.DType
	value    kernel.Value
	data     []byte
}

type builder struct {
	program kernel.Program
	inputs  []input
	consts  []dtype.Bits
}

func (b *builder) add(instr kernel.Instr) kernel.Value {
	b.program.Instrs = append(b.program.Instrs, instr)
	return kernel.Value(len(b.program.Instrs) - 1)
}

func (b *builder) apply(o op.Op, result dtype.DType, args [3]kernel.Value) kernel.Value {
	return b.add(kernel.Instr{Code: kernel.Apply, Op: o, Type: result, Args: args})
}

func (b *builder) cast(v kernel.Value, to dtype.DType) kernel.Value {
	if b.program.Instrs[v].Type == to {
		return v
	}
	return b.add(kernel.Instr{Code: kernel.Cast, Type: to, Args: [3]kernel.Value{v}})
}

// input returns the input that all operands of one position and type share.
func (b *builder) input(position int, typ dtype.DType, n int) input {
	slot := slices.IndexFunc(b.inputs, func(in input) bool { return in.position == position && in.typ == typ })
	if slot < 0 {
		slot = len(b.inputs)
		load := b.add(kernel.Instr{Code: kernel.Load, Type: typ, Slot: uint8(slot)})
		b.inputs = append(b.inputs, input{position, typ, load, make([]byte, n*typ.Size())})
	}
	return b.inputs[slot]
}

// choose ends the program with values[index], halving the list on each bit.
func (b *builder) choose(index kernel.Value, values []kernel.Value) {
	typ := b.program.Instrs[values[0]].Type
	for bit := uint64(1); len(values) > 1; bit *= 2 {
		mask := b.add(kernel.Instr{Code: kernel.Const, Type: dtype.Uint8, Slot: uint8(len(b.consts))})
		b.consts = append(b.consts, dtype.Bits{bit})
		isSet := b.cast(b.apply(op.BitwiseAnd, dtype.Uint8, [3]kernel.Value{index, mask}), dtype.Bool)
		var winners []kernel.Value
		for pair := range slices.Chunk(values, 2) {
			winners = append(winners, b.apply(op.Where, typ, [3]kernel.Value{isSet, pair[len(pair)-1], pair[0]}))
		}
		values = winners
	}
}

func (b *builder) launch(t *testing.T, hardware backend.Backend, n int) []byte {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	upload := func(data []byte) backend.Operand {
		memory, err := hardware.Alloc(len(data), backend.Plain)
		check(err)
		t.Cleanup(func() { hardware.Free(memory) })
		check(hardware.Upload(memory, 0, data))
		return backend.Operand{Memory: memory, Strides: []int{1}}
	}
	out := make([]byte, n*b.program.OutputType().Size())
	launch := backend.Launch{Scratch: backend.Scratch{Pool: hardware}, Shape: []int{n}, Out: upload(out), Consts: b.consts}
	for _, in := range b.inputs {
		launch.Inputs = append(launch.Inputs, upload(in.data))
	}
	prepared, err := hardware.Prepare(&b.program)
	check(err)
	check(prepared.Run(&launch))
	check(hardware.Download(out, launch.Out.Memory, 0))
	return out
}
