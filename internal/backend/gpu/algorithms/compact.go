package algorithms

import (
	_ "embed" // for the kernels
	"encoding/binary"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

var (
	//go:embed compact.cl
	compactSource string
	//go:embed compact_tiles.cl
	compactTilesSource string
)

// Compact counts a mask's true elements, and lists them if it is asked to.
func (a *Algorithms) Compact(r backend.Compact) (count int, err error) {
	err = a.run(r.Pool, variant{"compact", dtype.Bool}, func() source {
		return source{
			plain: compactSource,
			tiled: groupScanSource + compactTilesSource, tiledKernels: []string{"count_true_tiles", "list_true_tiles"},
		}
	}, func(j *job) { count = j.compact(r) })
	return count, err
}

func (j *job) compact(r backend.Compact) int {
	suffix, launch, sharers := "", j.tasks, 1
	if j.tiled {
		suffix, launch, sharers = "_tiles", j.groups, groupSize
	}
	share := min(roundUp(ceilDiv(r.Length, 2*j.saturation()), 16), maxScanSpan)
	span, size := share*sharers, dtype.Int64.Size()
	spans := ceilDiv(r.Length, span)
	j.itemSteps = max(lightSteps, 2*share*codegen.MemorySteps)
	counts := j.scratch(spans * size)
	launch("count_true"+suffix, spans, counts, r.Mask, r.Length, span)
	totals := counts
	if spans > 1 {
		if totals = j.scratch(spans * size); j.err == nil {
			j.err = j.Scan(backend.Scan{
				Scratch: r.Scratch, Reduction: kernel.Sum, Type: dtype.Int64, Out: totals, In: counts, Outer: 1, Length: spans, Inner: 1,
			})
		}
	}
	last := make([]byte, size)
	if j.err == nil {
		j.err = j.target.Download(last, totals.Memory, (spans-1)*size)
	}
	count := int(binary.NativeEndian.Uint64(last))
	if j.err == nil && count > 0 && r.Room != nil {
		var out backend.Dense
		out, j.err = r.Room(count)
		launch("list_true"+suffix, spans, out, totals, r.Mask, r.Length, span, count)
	}
	return count
}
