package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
)

//go:embed random.cl
var randomSource string

// The most words for one work-item, which first pays for a jump to its place.
const gpuRandomRun, cpuRandomRun = 256, 4096

// RandomWords interleaves the words of a GPU's neighbouring work-items, so that
// their stores coalesce.
func (a *Algorithms) RandomWords(r backend.RandomWords) error {
	lanes, run := 1, cpuRandomRun
	if a.limits.GPU {
		lanes, run = groupSize, min(ceilDiv(r.Count, a.saturation()), gpuRandomRun)
	}
	step, stride := r.Stream.Jump(1), r.Stream.Jump(lanes)
	return a.run(nil, variant{"random", dtype.Uint64}, func() source { return source{plain: randomSource} }, func(j *job) {
		j.itemSteps += run * codegen.MemorySteps
		j.tasks("random_words", ceilDiv(r.Count, lanes*run)*lanes, r.Out, r.Count, lanes, run, r.Stream.State,
			step.Multiplier, step.Increment, stride.Multiplier, stride.Increment)
	})
}
