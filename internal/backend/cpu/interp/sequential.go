package interp

import (
	"math"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
)

// A regrouped sum or product can leave a type's range where the running one
// stays inside. These folds take a block's values one after another.

// multiplier continues each output's running product through a block.
type multiplier func(totals unsafe.Pointer, b block, first bool, multiply loops.Loop)

// wideColumns is how many columns repay a call of the elementwise loop.
const wideColumns = 16

var multipliers = map[dtype.DType]multiplier{
	dtype.Float32: multiplyInOrder[float32], dtype.Complex64: multiplyInOrder[complex64],
	dtype.Float64: multiplyInOrder[float64], dtype.Complex128: multiplyInOrder[complex128],
}

func multiplyInOrder[T float32 | float64 | complex64 | complex128](dst unsafe.Pointer, b block, first bool, multiply loops.Loop) {
	totals, values := strided.Slice[T](dst, b.outputs), strided.Slice[T](b.values, b.outputs*b.length)
	if first {
		for i := range totals {
			totals[i] = 1
		}
	}
	if b.columns {
		for ; len(values) > 0; values = values[len(totals):] {
			if len(totals) >= wideColumns {
				multiply(len(totals), dst, dst, unsafe.Pointer(&values[0]), nil)
				continue
			}
			for i, x := range values[:len(totals)] {
				totals[i] *= x
			}
		}
		return
	}
	for i, total := range totals {
		for _, x := range values[i*b.length:][:b.length] {
			total *= x
		}
		totals[i] = total
	}
}

// sumRepairers add again those of a block's sums that overflowed on the way.
// They give up at a term that is not finite, so that data with NaN stays fast.
var sumRepairers = map[dtype.DType]func(sums unsafe.Pointer, b block) (finite bool){
	dtype.Float32: repairSums(vector.SumFloat32, 1), dtype.Complex64: repairSums(vector.SumFloat32, 2),
	dtype.Float64: repairSums(vector.SumFloat64, 1), dtype.Complex128: repairSums(vector.SumFloat64, 2),
}

// repairSums serves elements that are made of some parts of type T.
func repairSums[T float32 | float64](sum func([]T) T, parts int) func(unsafe.Pointer, block) bool {
	return func(dst unsafe.Pointer, b block) bool {
		sums := strided.Slice[T](dst, b.outputs*parts)
		if len(sums) > 1 && isFinite(sum(sums)) {
			return true
		}
		for i, total := range sums {
			if isFinite(total) {
				continue
			}
			start, step := i/parts*parts*b.length+i%parts, parts
			if b.columns {
				start, step = i, len(sums)
			}
			again, finite := scaledSum(strided.Slice[T](b.values, len(sums)*b.length)[start:], b.length, step)
			if !finite {
				return false
			}
			sums[i] = again
		}
		return true
	}
}

// scaledSum adds count values that lie step apart, unless one is not finite.
func scaledSum[T float32 | float64](values []T, count, step int) (sum T, finite bool) {
	const headroom = columnBlocks * blockBytes // more than a block has values
	var total float64
	for i := range count {
		x := values[i*step]
		if !isFinite(x) {
			return 0, false
		}
		total += float64(x) / headroom
	}
	return T(total * headroom), true
}

func isFinite[T float32 | float64](x T) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }
