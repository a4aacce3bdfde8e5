package algorithms

import (
	_ "embed" // for the kernels
	"math"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
)

//go:embed select_tiles.cl
var selectTilesSource string

const (
	// selectRanks are found together; start_tiles has a parameter for each.
	selectRanks = 8
	// A shorter row is sorted in as few launches.
	selectLeastLength = 1 << 16
)

// SelectRanks takes a few ranks of long rows on a GPU. It reads the rows once for each
// byte of their type, and moves nothing.
func (a *Algorithms) SelectRanks(r backend.SelectRanks) (done bool, err error) {
	if err := checkOrdered("select", r.Type); err != nil {
		return false, err
	}
	if !a.hasRoomForTiles() || len(r.Ranks) > selectRanks || r.Length < selectLeastLength || r.Length > math.MaxInt32 {
		return false, nil
	}
	err = a.run(r.Pool, variant{"select", r.Type}, func() source {
		defines := orderDefines(r.Type)
		defines["RANKS"], defines["RUN"] = selectRanks, surveyRun
		return source{
			defines: defines, plain: orderSource,
			tiled: groupScanSource + selectTilesSource, tiledKernels: []string{"start_tiles", "sift_tiles", "narrow_tiles"},
		}
	}, func(j *job) {
		if done = j.tiled; done {
			j.selectPasses(r)
		}
	})
	return done, err
}

func (j *job) selectPasses(r backend.SelectRanks) {
	entries, word := r.Rows*selectRanks, dtype.Uint32.Size()
	tables, prefixes, ranks := j.scratch(entries*groupSize*word), j.scratch(entries*r.Type.Size()), j.scratch(entries*word)
	start := []any{tables, prefixes, ranks}
	for i := range selectRanks {
		start = append(start, r.Ranks[min(i, len(r.Ranks)-1)])
	}
	j.groups("start_tiles", r.Rows, start...)
	share := min(roundUp(ceilDiv(r.Rows*r.Length, j.saturation()), surveyRun), maxScanSpan)
	pieces := cut(r.Rows, r.Length, min(share*groupSize, r.Length))
	j.itemSteps = max(lightSteps, 2*share*codegen.MemorySteps)
	for shift := 8 * (r.Type.Size() - 1); shift >= 0; shift -= 8 {
		j.groups("sift_tiles", pieces.pieces(), tables.Memory, prefixes, r.In, pieces, shift)
		j.groups("narrow_tiles", r.Rows, r.Out, tables, prefixes, ranks, len(r.Ranks), shift)
	}
}
