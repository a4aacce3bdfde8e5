package vector

import "unsafe"

// Key is the types that the steps of a quicksort take. All need [Sorts].
type Key interface{ uint32 | uint64 }

// FewBytes is the size of the most keys that SortFew takes, and Partition takes more.
const FewBytes = 1024

// Sorts reports whether the processor has AVX-512, and so the steps of a quicksort.
func Sorts() bool { return width == 64 }

// SortFew sorts keys in registers.
func SortFew[K Key](keys []K) {
	if at := unsafe.Pointer(unsafe.SliceData(keys)); unsafe.Sizeof(K(0)) == 4 {
		sortFewUint32(at, len(keys))
	} else {
		sortFewUint64(at, len(keys))
	}
}

// Partition moves the keys below a pivot to the front, and counts them.
func Partition[K Key](keys []K, pivot K) int {
	if unsafe.Sizeof(pivot) == 4 {
		return partitionUint32(unsafe.Pointer(&keys[0]), len(keys), uint64(pivot))
	}
	return partitionUint64(unsafe.Pointer(&keys[0]), len(keys), uint64(pivot))
}

// Recoding flips the bits Before, then Negatives if the top bit is set, then After.
type Recoding struct{ Before, Negatives, After uint64 }

// Recode converts elements of 4 or 8 bytes, perhaps in place. It reports whether
// any of them, read as a float, was a NaN or -0.
func Recode(size int, dst, src unsafe.Pointer, n int, r Recoding) (special bool) {
	if size == 4 {
		return recodeUint32(dst, src, n, &r)
	}
	return recodeUint64(dst, src, n, &r)
}
