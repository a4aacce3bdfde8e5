package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/pcg"
)

//go:embed random.cl
var randomSource string

// The most words for one work-item, which first pays for a jump to its place.
const gpuRandomRun, cpuRandomRun = 256, 4096

var normalDefines = map[dtype.DType]map[string]any{
	dtype.Float32: {"T": "float", "PRECISION": 24, "PI": "M_PI_F"},
	dtype.Float64: {"T": "double", "PRECISION": 53, "PI": "M_PI"},
}

// RandomWords fills an array from a stream.
func (a *Algorithms) RandomWords(r backend.RandomWords) error {
	return a.run(nil, variant{"random", dtype.Uint64}, func() source { return source{plain: randomSource} },
		func(j *job) { j.visitWords("random_words", r.Out, r.Stream, r.Count, codegen.MemorySteps) })
}

// RandomNormals stores only its results, where a program would store and load the words too.
func (a *Algorithms) RandomNormals(r backend.RandomNormals) error {
	defines, pairs := normalDefines[r.Type], ceilDiv(r.Count, 2)
	if defines == nil {
		return errs.New(errs.ErrDType, "cannot draw normal numbers of %s", r.Type)
	}
	return a.run(nil, variant{"random", r.Type}, func() source { return source{defines: defines, plain: randomSource} }, func(j *job) {
		j.visitWords("random_normals", r.Out, r.Stream, pairs, 16*codegen.MemorySteps, r.Stream.Jump(pairs), r.Count)
	})
}

// visitWords interleaves the words of all of a GPU's work-items, so that their
// stores coalesce and their first jumps are short.
func (j *job) visitWords(kernel string, out backend.Dense, stream pcg.Stream, count, wordSteps int, more ...any) {
	lanes, run := 1, cpuRandomRun
	if j.limits.GPU {
		lanes = min(roundUp(count, groupSize), j.saturation()/2)
		run = min(ceilDiv(count, lanes), gpuRandomRun)
	}
	j.itemSteps += run * wordSteps
	args := []any{out, count, lanes, run, stream.State, stream.Jump(1), stream.Jump(lanes)}
	j.tasks(kernel, ceilDiv(count, lanes*run)*lanes, append(args, more...)...)
}
