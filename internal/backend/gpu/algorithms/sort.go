package algorithms

import (
	_ "embed" // for the kernels
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

var (
	//go:embed sort.cl
	sortSource string
	//go:embed sort_tiles.cl
	sortTilesSource string
)

// cpuMergeSpan is how many elements one work-item merges on a CPU: enough to
// hide the search for where to begin.
const cpuMergeSpan = 4096

// sortRun is how many elements one work-item sorts in its registers. It is odd,
// so that neighbours use different banks of local memory.
func sortRun(t dtype.DType) int {
	if t.Size() == 8 {
		return 11
	}
	return 15
}

// Sort orders long rows on a GPU by radix, and all others by merging.
func (a *Algorithms) Sort(r backend.Sort) error {
	if err := checkOrdered("sort", r.Type); err != nil {
		return err
	}
	if a.suitsRadix(r) {
		return a.radixSort(r)
	}
	return a.mergeSort(r)
}

// mergeSort sorts short runs, then merges neighbouring runs until each row is
// one. Every merge is cut into equal pieces of output, so the work is even
// whatever the data and the shape.
func (a *Algorithms) mergeSort(r backend.Sort) error {
	run := sortRun(r.Type)
	return a.run(r.Pool, variant{"sort", r.Type}, func() source {
		defines := orderDefines(r.Type)
		defines["RUN"] = run
		return source{
			defines: defines, plain: orderSource + sortSource,
			tiled: sortTilesSource, tiledKernels: []string{"sort_tiles", "merge_tiles"},
		}
	}, func(j *job) { j.sort(r, run) })
}

func (j *job) sort(r backend.Sort, run int) {
	// first is the pieces that are sorted at the start.
	first, name, launch := cut(r.Rows, r.Length, min(r.Length, run)), "sort_runs", j.items
	if j.tiled {
		span := groupSize * run
		if r.Length <= span { // rows do not share a work-item
			span = groupSize / ceilDiv(r.Length, run) * r.Length
		}
		first, name, launch = cut(r.Rows, r.Length, span), "sort_tiles", j.groups
	}
	merges := bits.Len(uint(first.chunks - 1))
	stages := j.sortStages(r, merges)
	to := stages[merges%2]
	launch(name, first.pieces(), to.values, to.positions, r.In, first, r.Descending, r.Positions)

	var splits backend.Dense
	if j.tiled && merges > 0 {
		splits = j.scratch(first.pieces() * dtype.Int64.Size())
	}
	for width := first.span; merges > 0; width *= 2 {
		merges--
		from := to
		to = stages[merges%2]
		merge := func(p partition) []any {
			return []any{to.values, to.positions, from.values, from.positions, p, width, r.Descending, r.Positions}
		}
		if j.tiled {
			j.items("find_splits", first.pieces(), splits, from.values, first, width, r.Descending)
			j.groups("merge_tiles", first.pieces(), append(merge(first), splits)...)
			continue
		}
		span := 2 * width
		for span > first.span && (j.limits.GPU || span > cpuMergeSpan) {
			span /= 2
		}
		p := cut(r.Rows, r.Length, min(span, r.Length))
		j.tasks("merge_runs", p.pieces(), merge(p)...)
	}
}

// stage is where the rows lie between two steps of a sort.
type stage struct{ values, positions backend.Dense }

// sortStages returns the stages that merges alternate between, ending in the
// first. Where positions are not wanted, those of a stage are never touched.
func (j *job) sortStages(r backend.Sort, merges int) [2]stage {
	count := r.Rows * r.Length
	stages := [2]stage{{r.Out, r.Out}, {r.Out, r.Out}}
	if r.Positions {
		stages[0].values = j.scratch(count * r.Type.Size())
	}
	if merges > 0 {
		stages[1].values = j.scratch(count * r.Type.Size())
		if r.Positions {
			stages[1].positions = j.scratch(count * dtype.Int64.Size())
		}
	}
	return stages
}
