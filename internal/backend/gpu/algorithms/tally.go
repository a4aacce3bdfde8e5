package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

var (
	//go:embed tally.cl
	tallySource string
	//go:embed tally_tiles.cl
	tallyTilesSource string
)

const (
	// A group keeps up to localBins counts in local memory.
	localBins = 6 << 10
	// A work-item loads tallyRun values before it counts them.
	tallyRun = 8
)

// Tally counts values with atomic additions, whose order does not matter.
func (a *Algorithms) Tally(r backend.Tally) error {
	if !r.Type.Is(dtype.Integer) {
		return errs.New(errs.ErrDType, "tally: cannot count %s", r.Type)
	}
	element := wrapping(r.Type)
	return a.run(nil, variant{"tally", element}, func() source {
		return source{
			defines: map[string]any{"T": clmath.Type(element), "LOCAL_BINS": localBins, "RUN": tallyRun},
			plain:   tallySource, tiled: tallyTilesSource, tiledKernels: []string{"tally_tiles"},
		}
	}, func(j *job) {
		j.items("clear_bins", r.Bins, r.Out, r.Bins)
		if !j.tiled || r.Bins > localBins {
			j.items("tally", r.Count, r.Out, r.In, r.Count, r.Bins)
			return
		}
		share := min(roundUp(ceilDiv(r.Count, 2*j.saturation()), tallyRun), maxScanSpan)
		j.itemSteps = max(lightSteps, 2*share*codegen.MemorySteps)
		j.groups("tally_tiles", ceilDiv(r.Count, share*groupSize), r.Out, r.In, r.Count, r.Bins, share*groupSize)
	})
}
