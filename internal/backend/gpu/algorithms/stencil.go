package algorithms

import (
	_ "embed" // for the kernels
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
)

//go:embed stencil.cl
var stencilSource string

const (
	// A work-item makes several elements, for each offset and weight that it loads.
	stencilLanes = 4
	// Up to this many taps stay in registers, where a selection network finds a rank.
	mostNetworkTaps = 81
	// bisectionPasses is about how often a large window is read to find a rank.
	bisectionPasses = 16
)

// Stencil has one program for each type, and one more for each selection network.
func (a *Algorithms) Stencil(r backend.Stencil) error {
	taps, last := len(r.Offsets), len(r.Shape)-1
	name, kernel, lanes, loads, choice := "stencil", "stencil_sum", stencilLanes, stencilLanes*taps, int(r.Op)
	networked := r.Op == backend.StencilRank && taps <= mostNetworkTaps
	switch {
	case networked:
		name, kernel, lanes = fmt.Sprint("rank ", r.Rank, " of ", taps), "stencil_network", 1
	case r.Op == backend.StencilRank:
		kernel, lanes, loads, choice = "stencil_bisect", 1, bisectionPasses*taps, r.Rank
	case r.Op == backend.StencilMin || r.Op == backend.StencilMax:
		kernel = "stencil_extreme"
	}
	return a.run(r.Pool, variant{name, r.Type}, func() source {
		defines := map[string]any{
			"T": clmath.Type(r.Type), "LANES": stencilLanes, "FLOATS": r.Type.Is(dtype.Float),
			"SUM": int(backend.StencilSum), "ODD_SUM": int(backend.StencilOddSum), "GREATEST": int(backend.StencilMax),
		}
		if networked {
			var network strings.Builder
			for _, pair := range backend.SelectionNetwork(taps, r.Rank) {
				fmt.Fprintf(&network, "ORDER(%d, %d) ", pair[0], pair[1])
			}
			defines["NETWORK"], defines["TAPS"], defines["RANK"] = network.String(), taps, r.Rank
			defines["GPU"] = a.limits.GPU
		}
		return source{defines: defines, plain: imageSource + stencilSource}
	}, func(j *job) {
		j.itemSteps += loads * codegen.MemorySteps
		table, weights := j.tables(slices.Concat(r.Offsets, r.Shape[:last], r.Strides[:last]), r.Type, r.Weights)
		newPatches(r.Shape, lanes).launch(j, kernel, r.Out, r.In, table, weights, taps, last, choice, r.Weights != nil)
	})
}
