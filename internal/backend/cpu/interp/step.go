package interp

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
)

// stepRegisters hold a step's operands and its result, and elements on their way
// to being converted.
type stepRegisters struct {
	args            [3][backend.MaxStep]dtype.Bits
	result, staging [backend.MaxStep]dtype.Bits
}

// Step implements backend.Stepper.
func (e *Engine) Step(s *backend.Step) {
	if e.steps == nil {
		e.steps = new(stepRegisters)
	}
	n, out, r := s.Count, &s.Out, e.steps
	result, size := unsafe.Pointer(&r.result), out.Type.Size()
	dense := n == 1 || out.Stride == 1 && out.Strides == nil
	if from := &s.Args[0]; s.Copies && from.Type == out.Type && from.As == out.Type {
		if n == 1 || dense && from.Stride == 1 && from.Strides == nil {
			strided.Move(out.Host, from.Host, n*size)
			return
		}
	}
	backend.KernelsLaunched.Add(1)
	computed := s.Args[0].As
	if s.Copies {
		strided.Move(result, r.fetch(&s.Args[0], 0, n, s.Shape), n*computed.Size())
	} else {
		var args [3]unsafe.Pointer
		arity, inPlace := s.Op.Row().Arity, dense
		for i := range arity {
			args[i] = r.fetch(&s.Args[i], i, n, s.Shape)
			inPlace = inPlace && mayShare(out.Host, size, args[i], s.Args[i].As.Size(), n)
		}
		t := s.Args[arity-1].As
		loop := vector.Apply(s.Op, t)
		if loop == nil {
			loop = loops.Apply(s.Op, t)
		}
		if computed = s.Op.Yields(t); inPlace && computed == out.Type {
			loop(n, out.Host, args[0], args[1], args[2])
			return
		}
		loop(n, result, args[0], args[1], args[2])
	}
	result = convert(unsafe.Pointer(&r.staging), result, computed, out.Type, n)
	if out.Strides == nil {
		strided.CopyRun(size, out.Host, result, strided.Axis{N: n, Dst: out.Stride, Src: 1})
		return
	}
	var room [backend.MaxStepRank]strided.Axis
	axes := packing(&room, s.Shape, out.Strides)
	for i := range axes {
		axes[i].Dst, axes[i].Src = axes[i].Src, axes[i].Dst
	}
	strided.Copy(size, out.Host, result, axes)
}

// Take implements backend.Taker.
func (e *Engine) Take(out unsafe.Pointer, source, indices backend.Run, extent, count int) bool {
	if e.steps == nil {
		e.steps = new(stepRegisters)
	}
	indices.As = dtype.Int64
	given := strided.Slice[int64](e.steps.fetch(&indices, 0, count, nil), count)
	offsets := strided.Slice[int64](unsafe.Pointer(&e.steps.result), count)
	for i, index := range given {
		if index < 0 && indices.Type != dtype.Uint64 {
			index += int64(extent)
		}
		if offsets[i] = index * int64(source.Stride); uint64(index) >= uint64(extent) {
			return false
		}
	}
	backend.KernelsLaunched.Add(1)
	gatherLoops[source.Type.Size()](count, out, unsafe.Pointer(&offsets[0]), unsafe.Pointer(&origins), source.Host)
	return true
}

// origins are the positions that a Take's offsets count from.
var origins [backend.MaxStep]int64

// packing returns the axes of a copy from some strides to row-major order.
func packing(room *[backend.MaxStepRank]strided.Axis, shape, strides []int) []strided.Axis {
	first, dense := len(room), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if extent := shape[axis]; extent > 1 {
			first--
			room[first], dense = strided.Axis{N: extent, Dst: dense, Src: strides[axis]}, dense*extent
		}
	}
	return room[first:]
}

// fetch returns the address of an operand's elements, dense and converted.
func (r *stepRegisters) fetch(arg *backend.Run, register, n int, shape []int) unsafe.Pointer {
	at, own := arg.Host, unsafe.Pointer(&r.args[register])
	via := own
	if arg.Type != arg.As {
		via = unsafe.Pointer(&r.staging)
	}
	if arg.Strides != nil {
		var room [backend.MaxStepRank]strided.Axis
		strided.Copy(arg.Type.Size(), via, at, packing(&room, shape, arg.Strides))
		at = via
	} else if n > 1 && arg.Stride != 1 {
		strided.CopyRun(arg.Type.Size(), via, at, strided.Axis{N: n, Dst: 1, Src: arg.Stride})
		at = via
	}
	if arg.Type == dtype.Bool {
		normalize, _ := castLoop(dtype.Bool, dtype.Bool)
		normalize(n, via, at, nil, nil)
		at = via
	}
	return convert(own, at, arg.Type, arg.As, n)
}

// convert returns src if that has the type already, and otherwise dst.
func convert(dst, src unsafe.Pointer, from, to dtype.DType, n int) unsafe.Pointer {
	if from == to {
		return src
	}
	loop, _ := castLoop(from, to)
	loop(n, dst, src, nil, nil)
	return dst
}

// mayShare reports whether a loop may write n elements while it reads n others.
func mayShare(out unsafe.Pointer, outSize int, in unsafe.Pointer, inSize, n int) bool {
	gap := int(uintptr(in) - uintptr(out))
	return gap == 0 && inSize == outSize || gap >= n*outSize || -gap >= n*inSize
}
