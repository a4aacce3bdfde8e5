package vector

import "unsafe"

var copiesSpaced bool

// CopySpaced packs the first of n elements that lie a step apart, if there is a vector loop
// for that size and step. It returns how many it took, which is never the last.
func CopySpaced(size int, dst, src unsafe.Pointer, step, n int) (done int) {
	vectors := (n - 1) * size / vectorBytes // A loop may read the gap after an element.
	switch {
	case !copiesSpaced || vectors < 1:
		return 0
	case size == 4 && step == 2:
		copyEvery2nd32(dst, src, vectors)
	case size == 8 && step == 2:
		copyEvery2nd64(dst, src, vectors)
	case size == 4 && step == -1:
		copyReversed32(dst, src, vectors)
	case size == 8 && step == -1:
		copyReversed64(dst, src, vectors)
	default:
		return 0
	}
	return vectors * vectorBytes / size
}
