package interp

import (
	"cmp"
	"unsafe"

	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
)

// argFinder tracks where extremes lie. A block's extremes come from the fast
// loops of Min and Max, and it is searched only where they beat the best so far.
type argFinder interface {
	// improve takes in a block that starts at a position, given its extremes.
	improve(best partial, extremes unsafe.Pointer, b block, position int, first bool)
	// merge takes in n results from later positions.
	merge(best, later partial, n int)
}

func newArgFinder(t dtype.DType, greatest bool) argFinder {
	switch t {
	case dtype.Bool, dtype.Uint8:
		return finder[uint8]{greatest, true}
	case dtype.Uint16:
		return finder[uint16]{greatest, true}
	case dtype.Uint32:
		return finder[uint32]{greatest, true}
	case dtype.Uint64:
		return finder[uint64]{greatest, true}
	case dtype.Int8:
		return finder[int8]{greatest, true}
	case dtype.Int16:
		return finder[int16]{greatest, true}
	case dtype.Int32:
		return finder[int32]{greatest, true}
	case dtype.Int64:
		return finder[int64]{greatest, true}
	case dtype.Float32:
		return finder[float32]{greatest, false}
	case dtype.Float64:
		return finder[float64]{greatest, false}
	}
	return nil
}

type finder[T cmp.Ordered] struct {
	greatest bool
	exact    bool // equal values have equal bits, as the zeros of a float do not
}

// beats reports whether x displaces an earlier value. The first NaN beats all.
func (f finder[T]) beats(x, earlier T) bool {
	holds := x >= earlier
	if f.greatest {
		holds = x <= earlier
	}
	return !holds && earlier == earlier
}

func (f finder[T]) improve(best partial, extremes unsafe.Pointer, b block, position int, first bool) {
	values, positions := strided.Slice[T](best.values, b.outputs), strided.Slice[int64](best.positions, b.outputs)
	candidates := strided.Slice[T](b.values, b.outputs*b.length)
	between, along := b.length, 1
	if b.columns {
		between, along = 1, b.outputs
	}
	for i, extreme := range strided.Slice[T](extremes, b.outputs) {
		if !first && !f.beats(extreme, values[i]) {
			continue
		}
		skipped := 0
		if along == 1 && extreme == extreme && (extreme != *new(T) || f.exact) {
			skipped = vector.Skip(candidates[i*between:][:b.length], extreme)
		}
		found := position + skipped
		// A block that holds a NaN has that as its extreme.
		for at := i*between + skipped; candidates[at] != extreme && candidates[at] == candidates[at]; at += along {
			found++
		}
		values[i], positions[i] = extreme, int64(found)
	}
}

func (f finder[T]) merge(best, later partial, n int) {
	values, positions := strided.Slice[T](best.values, n), strided.Slice[int64](best.positions, n)
	for i, x := range strided.Slice[T](later.values, n) {
		if f.beats(x, values[i]) {
			values[i], positions[i] = x, *strided.At[int64](later.positions, i)
		}
	}
}
