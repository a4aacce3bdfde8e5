package interp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// drawProgram makes a program of one type and its bools, from the operations that have links.
func drawProgram(random *rand.Rand, t dtype.DType) (p kernel.Program, consts int) {
	values, slots := map[dtype.DType][]kernel.Value{}, 0
	add := func(in kernel.Instr) {
		if in.Code == kernel.Load || in.Code == kernel.Store {
			in.Slot, slots = uint8(slots), slots+1
		}
		if in.Code != kernel.Store {
			values[in.Type] = append(values[in.Type], kernel.Value(len(p.Instrs)))
		}
		p.Instrs = append(p.Instrs, in)
	}
	pick := func(of dtype.DType) kernel.Value {
		return values[of][max(0, len(values[of])-1-int(2*random.ExpFloat64()))]
	}
	add(kernel.Instr{Code: kernel.Load, Type: dtype.Bool})
	add(kernel.Instr{Code: kernel.Load, Type: t})
	for length := 3 + random.IntN(20); len(p.Instrs) < length || p.Instrs[len(p.Instrs)-1].Code == kernel.Store; {
		o, of := op.Op(random.IntN(int(op.Count))), []dtype.DType{t, t, t, dtype.Bool}[random.IntN(4)]
		links, _ := vector.Links(o, of)
		_, logical := onTruths[o]
		switch choice := random.IntN(40); {
		case choice < 2 && slots < kernel.MaxInputs:
			add(kernel.Instr{Code: kernel.Load, Type: t})
		case choice == 2 && slots < kernel.MaxInputs:
			add(kernel.Instr{Code: kernel.Store, Type: of, Args: [3]kernel.Value{pick(of)}})
		case choice == 3:
			add(kernel.Instr{Code: kernel.Const, Type: t, Slot: uint8(consts)})
			consts++
		case choice == 4:
			add(kernel.Instr{Code: kernel.Apply, Op: op.Where, Type: of, Args: [3]kernel.Value{pick(dtype.Bool), pick(of), pick(of)}})
		case links[vector.Dense] != 0 || of == dtype.Bool && logical:
			add(kernel.Instr{Code: kernel.Apply, Op: o, Type: o.Yields(of), Args: [3]kernel.Value{pick(of), pick(of)}})
		}
	}
	return p, consts
}

func drawElement(random *rand.Rand, t dtype.DType) dtype.Bits {
	if t.Is(dtype.Float) && random.IntN(8) > 0 {
		return dtype.FromComplex(t, complex(random.NormFloat64(), 0))
	}
	return dtype.FromInt(t, random.Int64N(7)-3)
}

// drawOperand lays out rows with gaps, and repeats or reverses some axes of an input.
func drawOperand(random *rand.Rand, t dtype.DType, shape []int, input bool) backend.Operand {
	l, step := layout.Layout{Shape: shape, Strides: make([]int, len(shape))}, 1
	for axis := range slices.Backward(shape) {
		l.Strides[axis] = step
		if input && t != dtype.Bool && random.IntN(4) == 0 {
			l.Strides[axis] = 0
		} else if axis < len(shape)-1 && random.IntN(4) == 0 {
			l.Strides[axis], l.Offset = -step, l.Offset+step*(shape[axis]-1)
		}
		step = step*shape[axis] + random.IntN(3)
	}
	var data []byte
	for range step + 70 {
		element := drawElement(random, t)
		data = append(data, element.Bytes(t)...)
	}
	return backend.Operand{Memory: backend.Memory{Host: unsafe.Pointer(&data[0]), Bytes: len(data)}, Offset: l.Offset, Strides: l.Strides}
}

func TestChainsStoreWhatBoxesDo(t *testing.T) {
	if !vector.Chains() {
		t.Skip("no AVX-512")
	}
	shapes := [][]int{{1}, {33}, {64}, {9000}, {9, 3}, {6, 37}, {5, 128}, {3, 4100}, {3, 7, 11}, {2, 3, 4, 17}, {150, 70}}
	for seed := range uint64(600) {
		var results [2][]backend.Operand
		var types []dtype.DType
		for i := range results {
			random := rand.New(rand.NewPCG(seed, 1))
			of := []dtype.DType{dtype.Float32, dtype.Float64, dtype.Int32, dtype.Int64, dtype.Uint64}[seed%5]
			program, consts := drawProgram(random, of)
			l := backend.Launch{Shape: shapes[random.IntN(len(shapes))]}
			types = nil
			for _, in := range program.Instrs {
				if in.Code == kernel.Load || in.Code == kernel.Store {
					l.Inputs, types = append(l.Inputs, drawOperand(random, in.Type, l.Shape, in.Code == kernel.Load)), append(types, in.Type)
				}
			}
			for range consts {
				l.Consts = append(l.Consts, drawElement(random, of))
			}
			l.Out, types = drawOperand(random, program.ValueType(), l.Shape, false), append(types, program.ValueType())
			p, err := compile(&program)
			if i == 0 && err == nil {
				p.chain = nil
			}
			var e Engine
			if err != nil || (&prepared{&e, p}).Run(&l) != nil || e.job.chained != (i == 1) {
				t.Fatalf("seed %d: %v, chained %v", seed, err, e.job.chained)
			}
			results[i] = append(l.Inputs, l.Out)
		}
		for slot, of := range types {
			want, got := results[0][slot].Memory.HostBytes(), results[1][slot].Memory.HostBytes()
			for at := 0; at < len(want); at += of.Size() {
				if x, y := want[at:at+of.Size()], got[at:at+of.Size()]; !slices.Equal(x, y) && (!isNaN(x, of) || !isNaN(y, of)) {
					t.Fatalf("seed %d, operand %d, byte %d: got %x, want %x", seed, slot, at, y, x)
				}
			}
		}
	}
}

func isNaN(element []byte, t dtype.DType) bool {
	at := unsafe.Pointer(&element[0])
	return t == dtype.Float32 && math.IsNaN(float64(*(*float32)(at))) || t == dtype.Float64 && math.IsNaN(*(*float64)(at))
}
