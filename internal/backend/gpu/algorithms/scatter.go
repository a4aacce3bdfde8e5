package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

//go:embed scatter.cl
var scatterSource string

// scatterBatch is how many values compete at a time. It bounds the scratch
// memory, and keeps their numbers within the 32 bits that atomics have.
const scatterBatch = 1 << 22

// Scatter stores values at positions. Where two may name one element, they
// first compete for it in a table, whose size follows the values' count and not
// the output's.
func (a *Algorithms) Scatter(r backend.Scatter) error {
	if !r.Type.Is(dtype.Any) {
		return errs.New(errs.ErrDType, "scatter: invalid dtype")
	}
	// Only bits move, so one type stands for all of its size.
	size := r.Type.Size()
	element, spelling := dtype.Complex128, "ulong2"
	if size < element.Size() {
		element = dtype.Of(dtype.Unsigned, size)
		spelling = clmath.Type(element)
	}
	return a.run(r.Pool, variant{"scatter", element}, func() source {
		return source{defines: map[string]any{"T": spelling}, plain: scatterSource}
	}, func(j *job) { j.scatter(r) })
}

func (j *job) scatter(r backend.Scatter) {
	out := backend.Dense{Memory: r.Out}
	if r.Distinct || r.Broadcast || r.Count == 1 {
		j.items("scatter", r.Count, out, r.Positions, r.Values, r.Count, r.Broadcast)
		return
	}
	elements := r.Out.Bytes / r.Type.Size()
	slots := max(min(2*min(r.Count, scatterBatch), elements), 1)
	table := j.scratch(slots * dtype.Uint32.Size())
	j.items("clear_claims", slots, table, slots)
	for left := r.Count; left > 0; left -= scatterBatch {
		count := min(left, scatterBatch)
		j.items("claim", count, table, r.Positions, count, slots, slots < elements)
		j.items("scatter_claims", slots, out, table, r.Positions, r.Values, slots)
		r.Positions.Offset += count
		r.Values.Offset += count
	}
}
