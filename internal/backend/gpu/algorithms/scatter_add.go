package algorithms

import (
	_ "embed" // for the kernels
	"encoding/binary"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/dtype"
)

var (
	//go:embed scatter_add.cl
	scatterAddSource string
	//go:embed scatter_add_tiles.cl
	scatterAddTilesSource string
)

const (
	// A table of exact totals may have slotsPerTerm for each value, or freeSlots.
	// A larger one would cost more time and memory than a sort.
	slotsPerTerm, freeSlots = 8, 1 << 20
	// A table with fewer than spreadBins is copied, up to maxCopies times, as long as
	// each bin can expect termsPerCopy.
	spreadBins, maxCopies, termsPerCopy = 1 << 15, 32, 256
)

// floatFormat says how the exact sums read a type.
type floatFormat struct {
	fractionBits, notFinite int // the second is a biased exponent
	pieces, pieceBits       int // of a significand
}

var floatFormats = map[dtype.DType]floatFormat{dtype.Float32: {23, 255, 1, 24}, dtype.Float64: {52, 2047, 2, 27}}

// ScatterAdd adds integers of 32 and 64 bits in place. A GPU sums floats exactly,
// in a table of integers, unless one is not finite or the table would be too large.
func (a *Algorithms) ScatterAdd(r backend.ScatterAdd) (done bool, err error) {
	part := dtype.Part(r.Type)
	parts, whole := r.Type.Size()/part.Size(), part.Is(dtype.Integer) && part.Size() >= dtype.Int32.Size()
	format, floating := floatFormats[part]
	r.Count, r.Length, r.Out.Offset, r.Values.Offset = parts*r.Count, parts*r.Length, parts*r.Out.Offset, parts*r.Values.Offset
	if !whole && (!floating || !a.hasRoomForTiles() || r.Length > mostSlots(r)) {
		return false, nil
	}
	err = a.run(r.Pool, variant{"scatter add", wrapping(r.Type)}, func() source {
		src := source{defines: map[string]any{"T": clmath.Type(dtype.Of(dtype.Unsigned, part.Size())), "PARTS": parts}, plain: scatterAddSource}
		if floating {
			d := src.defines
			d["REAL"], d["RUN"], d["FRACTION_BITS"], d["NOT_FINITE"] = clmath.Type(part), surveyRun, format.fractionBits, format.notFinite
			d["PIECES"], d["PIECE_BITS"] = format.pieces, format.pieceBits
			src.tiled, src.tiledKernels = scatterAddTilesSource, []string{"survey_tiles"}
		}
		return src
	}, func(j *job) {
		if whole {
			j.items("add_integers", r.Count, r.Out.Memory, r.Positions, r.Values, r.Count, r.Broadcast, r.Out.Offset, r.Length)
		}
		done = whole || j.tiled && j.addExactly(r, format, parts)
	})
	return done, err
}

func mostSlots(r backend.ScatterAdd) int { return max(slotsPerTerm*r.Count, freeSlots) }

// addExactly takes a request that counts in the parts of its elements.
func (j *job) addExactly(r backend.ScatterAdd, f floatFormat, parts int) bool {
	values := r.Count
	if r.Broadcast {
		values = parts
	}
	least, greatest := j.exponentRange(r, values, f)
	// A limb holds a sign, a shifted piece, and the carries of all values and of the limb below.
	width := 63 - f.pieceBits - bits.Len(uint(r.Count-1))
	switch {
	case greatest == f.notFinite || width < 2:
		return false
	case greatest < least:
		return true // all are zero
	}
	end := greatest + (f.pieces-1)*f.pieceBits + 1
	limbs, copies := ceilDiv(end-least, width), 1
	for copies < maxCopies && copies*r.Length < spreadBins && copies*r.Length*termsPerCopy < r.Count {
		copies *= 2
	}
	slots := copies * limbs * r.Length
	if slots > mostSlots(r) {
		return false
	}
	// The highest limb is the full one, since most values are near the greatest.
	table, base := j.scratch(slots*dtype.Int64.Size()), end-limbs*width
	j.items("clear_limbs", slots, table, slots)
	j.items("add_pieces", r.Count, table.Memory, r.Positions, r.Values, r.Count, r.Broadcast, r.Out.Offset, r.Length, base, width, limbs, copies)
	j.itemSteps = limbs * lightSteps
	j.items("add_totals", r.Length, r.Out, table, r.Length, base, width, limbs, copies)
	return true
}

// exponentRange waits for the device.
func (j *job) exponentRange(r backend.ScatterAdd, values int, f floatFormat) (least, greatest int) {
	least = f.notFinite
	for found := range j.survey("survey_tiles", max(values, r.Length), 2*dtype.Int32.Size(), func(groups int) []any {
		return []any{r.Values, values, roundUp(ceilDiv(values, groups), groupSize), r.Out, r.Length, ceilDiv(r.Length, groups)}
	}) {
		least, greatest = min(least, int(binary.NativeEndian.Uint32(found))), max(greatest, int(binary.NativeEndian.Uint32(found[4:])))
	}
	return least, greatest
}
