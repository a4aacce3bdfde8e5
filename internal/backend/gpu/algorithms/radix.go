package algorithms

import (
	_ "embed" // for the kernels
	"encoding/binary"
	"math"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

var (
	//go:embed group_scan.cl
	groupScanSource string
	//go:embed radix_tiles.cl
	radixTilesSource string
	//go:embed radix_votes.cl
	radixVotesSource string
)

const (
	// A work-item keeps at most this many elements in its registers.
	radixLongestRun = 23
	// The counts of a row are scanned by one group for each digit, so they are few.
	radixMostSpans = 2048
)

// suitsRadix reports whether a pass for each byte costs less than the merges would.
func (a *Algorithms) suitsRadix(r backend.Sort) bool {
	least := map[int]int{1: 1 << 15, 2: 1 << 17, 4: 1 << 19, 8: 1 << 23}[r.Type.Size()]
	return a.hasRoomForTiles() && r.Length >= least && r.Length <= math.MaxInt32
}

// radixRun is how many elements of a tile one work-item takes. It is odd, so that
// neighbours use different banks of local memory.
func (a *Algorithms) radixRun(r backend.Sort) int {
	const tableBytes = 3 << 10
	element := r.Type.Size() + flag(r.Positions)*dtype.Uint32.Size()
	return (min((min(a.limits.LocalBytes, 48<<10)-tableBytes)/(groupSize*element), radixLongestRun) - 1) | 1
}

// radixSort orders the rows by each byte of their keys in turn, from the lowest.
// A pass counts the bytes in each tile, adds up the counts, and moves the elements.
func (a *Algorithms) radixSort(r backend.Sort) error {
	run, name := a.radixRun(r), "radix sort"
	if r.Positions {
		name = "radix argsort"
	}
	return a.run(r.Pool, variant{name, r.Type}, func() source {
		defines := orderDefines(r.Type)
		defines["RUN"], defines["TRACKED"] = run, r.Positions
		defines["RANGED"], defines["SURVEY_RUN"] = isRanged(r.Type), surveyRun
		defines["NOTED"] = isNoted(r.Type)
		src := source{
			defines: defines, plain: orderSource,
			tiled: groupScanSource + radixTilesSource, tiledKernels: []string{"count_tiles", "offset_tiles", "spread_tiles"},
		}
		if a.limits.Hopper {
			src.native = groupScanSource + radixVotesSource + radixTilesSource
		}
		return src
	}, func(j *job) {
		if j.tiled {
			j.radixPasses(r, run)
		} else {
			j.err = a.mergeSort(r)
		}
	})
}

// isRanged reports whether a type's values usually span few of its bytes.
func isRanged(t dtype.DType) bool { return t.Is(dtype.Integer) && t.Size() == 8 }

// isNoted reports whether storing a byte of each key again costs less than reading the keys.
func isNoted(t dtype.DType) bool { return t.Size() >= 8 }

// keyRange returns a key that none is below, and how many bytes the distances from
// it take. For a ranged type it waits for the device.
func (j *job) keyRange(r backend.Sort) (least uint64, bytes int) {
	if !isRanged(r.Type) {
		return 0, r.Type.Size()
	}
	least, greatest, count := uint64(math.MaxUint64), uint64(0), r.Rows*r.Length
	for found := range j.survey("survey_tiles", count, 2*dtype.Uint64.Size(), func(groups int) []any {
		return []any{r.In, count, roundUp(ceilDiv(count, groups), groupSize), r.Descending}
	}) {
		least, greatest = min(least, binary.NativeEndian.Uint64(found)), max(greatest, binary.NativeEndian.Uint64(found[8:]))
	}
	return least, max(ceilDiv(bits.Len64(greatest-least), 8), 1)
}

func (j *job) radixPasses(r backend.Sort, run int) {
	least, passes := j.keyRange(r)
	tiles := ceilDiv(r.Length, groupSize*run)
	span := ceilDiv(tiles, radixMostSpans)
	spans := ceilDiv(tiles, span)
	table := func(lines int) backend.Dense { return j.scratch(r.Rows * lines * groupSize * dtype.Uint32.Size()) }
	moves, spanStarts, digitStarts, unused := table(tiles), table(spans), table(1), table(1)
	stages, from := j.radixStages(r, passes), stage{r.In, r.In}
	notes := unused
	if isNoted(r.Type) && passes > 1 {
		notes = j.scratch(r.Rows * r.Length)
	}
	for pass := range passes {
		to, shape := stages[(passes-1-pass)%2], []any{r.Length, tiles, span, spans, 8 * pass, r.Descending, int(least)}
		if pass == passes-1 {
			to = stage{r.Out, r.Out}
		}
		j.itemSteps = span * lightSteps
		j.groups("count_tiles", r.Rows*spans, append([]any{spanStarts, moves, from.values, notes}, shape...)...)
		j.itemSteps = lightSteps
		j.groups("offset_tiles", r.Rows*groupSize, spanStarts, digitStarts, spans)
		j.groups("offset_tiles", r.Rows, digitStarts, unused, groupSize)
		j.itemSteps = 2 * lightSteps
		j.groups("spread_tiles", r.Rows*tiles,
			append([]any{to.values, to.positions, from.values, from.positions, digitStarts, spanStarts, moves, notes}, append(shape, pass == passes-1)...)...)
		from = to
	}
}

// radixStages returns the stages that passes alternate between. The last pass
// reads the second, so the first may lie in the output.
func (j *job) radixStages(r backend.Sort, passes int) [2]stage {
	count, size := r.Rows*r.Length, r.Type.Size()
	stages := [2]stage{{r.Out, r.Out}, {r.Out, r.Out}}
	if passes > 1 {
		stages[1].values = j.scratch(count * size)
	}
	if passes > 1 && r.Positions {
		stages[1].positions = j.scratch(count * dtype.Uint32.Size())
	}
	if passes > 2 && r.Positions {
		stages[0] = stage{j.scratch(count * size), backend.Dense{Memory: r.Out.Memory, Offset: 2 * r.Out.Offset}}
	}
	return stages
}
