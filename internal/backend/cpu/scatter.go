package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

const scatterTime split.Nanos = 2 // for one element

// Scatter stores values at their positions.
func (*Device) Scatter(s backend.Scatter) error {
	backend.KernelsLaunched.Add(1)
	switch s.Type.Size() {
	case 1:
		return scatter[uint8](s)
	case 2:
		return scatter[uint16](s)
	case 4:
		return scatter[uint32](s)
	case 8:
		return scatter[uint64](s)
	case 16:
		return scatter[[2]uint64](s)
	}
	return unsupported("scatter", s.Type)
}

func scatter[T any](s backend.Scatter) error {
	out, positions := strided.Slice[T](s.Out.Host, s.Out.Bytes/s.Type.Size()), strided.Elements[int64](s.Positions, s.Count)
	step := 1
	if s.Broadcast {
		step = 0
	}
	values := strided.Elements[T](s.Values, (s.Count-1)*step+1)
	store := func(_, from, to int) {
		for i, position := range positions[from:to] {
			if position >= 0 {
				out[position] = values[(from+i)*step]
			}
		}
	}
	job := split.Job{Items: s.Count, Time: scatterTime * split.Nanos(s.Count)}
	if s.Distinct {
		return job.Run(store)
	}
	job.Items = 1 // the last value wins only if one core stores them all
	return job.Run(func(_, _, _ int) { store(0, 0, s.Count) })
}
