package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

type realNumber interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

var accumulators = map[dtype.DType]func(backend.Accumulate){
	dtype.Int8: accumulateReal[int8], dtype.Int16: accumulateReal[int16],
	dtype.Int32: accumulateReal[int32], dtype.Int64: accumulateReal[int64],
	dtype.Uint8: accumulateReal[uint8], dtype.Uint16: accumulateReal[uint16],
	dtype.Uint32: accumulateReal[uint32], dtype.Uint64: accumulateReal[uint64],
	dtype.Float32: accumulateReal[float32], dtype.Float64: accumulateReal[float64],
	dtype.Complex64: addAt[complex64], dtype.Complex128: addAt[complex128],
}

// Accumulates takes the real types that Go has, and sums of complex numbers.
func (*Device) Accumulates(o op.Op, t dtype.DType) bool {
	return accumulators[t] != nil && (o == op.Add || !t.Is(dtype.Complex))
}

// Accumulate runs on one core, so that repeated positions round as they do in NumPy.
func (d *Device) Accumulate(r backend.Accumulate) error {
	if !d.Accumulates(r.Op, r.Type) {
		return unsupported("accumulate", r.Type)
	}
	backend.KernelsLaunched.Add(1)
	job := split.Job{Items: 1, Time: scatterTime * split.Nanos(r.Count)}
	return job.Run(func(_, _, _ int) { accumulators[r.Type](r) })
}

// accumulands returns a request's slices, and the step through its values.
func accumulands[T any](r backend.Accumulate) (out []T, positions []int64, values []T, step int) {
	if !r.Broadcast {
		step = 1
	}
	return strided.Slice[T](r.Out.Host, r.Out.Bytes/r.Type.Size()), strided.Elements[int64](r.Positions, r.Count),
		strided.Elements[T](r.Values, (r.Count-1)*step+1), step
}

func addAt[T realNumber | complex64 | complex128](r backend.Accumulate) {
	out, positions, values, step := accumulands[T](r)
	for i, position := range positions {
		if uint64(position) < uint64(len(out)) {
			out[position] += values[i*step]
		}
	}
}

func accumulateReal[T realNumber](r backend.Accumulate) {
	if r.Op == op.Add {
		addAt[T](r)
		return
	}
	out, positions, values, step := accumulands[T](r)
	for i, position := range positions {
		switch value := values[i*step]; {
		case uint64(position) >= uint64(len(out)):
		case r.Op == op.Multiply:
			out[position] *= value
		case r.Op == op.Minimum && value > out[position], r.Op == op.Maximum && value < out[position]:
			// The usual case, which needs none of the care for NaN and signed zeros.
		case r.Op == op.Minimum:
			out[position] = min(out[position], value)
		default:
			out[position] = max(out[position], value)
		}
	}
}
