package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

//go:embed label.cl
var labelSource string

// Label joins all touching elements at once in one forest, so the number of launches
// does not depend on the components' shapes. A scan then numbers the roots.
func (a *Algorithms) Label(r backend.Label) error {
	n, inRuns := r.Length, len(r.Gaps) > 0 && r.Gaps[0] == 1
	return a.run(r.Pool, variant{"label", dtype.Int32}, func() source { return source{plain: labelSource} }, func(j *job) {
		parents, isRoot, numbers := j.scratch(4*n), j.scratch(8*n), j.scratch(8*n)
		j.items("label_start", n, parents, r.Mask, n, inRuns)
		if len(r.Gaps) > 0 {
			gaps, _ := j.tables(r.Gaps, dtype.Int64, nil)
			j.itemSteps += 4 * len(r.Gaps) * codegen.MemorySteps
			j.items("label_join", n, parents, r.Mask, gaps, n, len(r.Gaps), inRuns)
		}
		j.items("label_roots", n, r.Out, isRoot, parents, r.Mask, n)
		if j.err == nil {
			j.err = a.Scan(backend.Scan{
				Scratch: r.Scratch, Reduction: kernel.Sum, Type: dtype.Int64, Out: numbers, In: isRoot, Outer: 1, Length: n, Inner: 1,
			})
		}
		j.items("label_number", n, r.Out, numbers, n)
	})
}
