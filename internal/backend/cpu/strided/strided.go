// Package strided moves elements between strided layouts, on one goroutine.
package strided

import (
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/vector"
)

// Axis is an extent, with its strides in elements on either side of a copy.
type Axis struct{ N, Dst, Src int }

const (
	// longRun is the extent from which an inner loop repays its set-up.
	longRun = 8
	// The hardware does not prefetch from one page to the next.
	pageBytes = 4096
	// runsAhead covers the time of a load from memory.
	runsAhead = 6
)

// Copy moves a box of elements of 1, 2, 4, 8 or 16 bytes. It may reorder axes.
func Copy(size int, dst, src unsafe.Pointer, axes []Axis) {
	last := len(axes) - 1
	if last < 1 || !inVectors(size, axes[last]) {
		for i := range last {
			if runsBetter(axes[i], axes[last]) {
				axes[i], axes[last] = axes[last], axes[i]
			}
		}
	}
	for i := range last - 1 {
		if axes[last-1].N < 2*longRun && axes[i].N > axes[last-1].N {
			axes[i], axes[last-1] = axes[last-1], axes[i]
		}
	}
	switch size {
	case 1:
		copyBox[uint8](dst, src, axes)
	case 2:
		copyBox[uint16](dst, src, axes)
	case 4:
		copyBox[uint32](dst, src, axes)
	case 8:
		copyBox[uint64](dst, src, axes)
	default:
		copyBox[[2]uint64](dst, src, axes)
	}
}

// CopyRun is Copy for one axis.
func CopyRun(size int, dst, src unsafe.Pointer, run Axis) {
	switch size {
	case 1:
		copyRun[uint8](dst, src, run)
	case 2:
		copyRun[uint16](dst, src, run)
	case 4:
		copyRun[uint32](dst, src, run)
	case 8:
		copyRun[uint64](dst, src, run)
	default:
		copyRun[[2]uint64](dst, src, run)
	}
}

// inVectors reports whether vector instructions take many such runs in one call.
func inVectors(size int, run Axis) bool {
	return run.Dst == 1 && vector.Chains() && run.N > 2 && run.N*size <= pageBytes/4 &&
		(run.Src == 1 && size >= 4 || run.Src == 0 && (size == 4 || size == 8))
}

// runsBetter reports whether a makes a faster inner loop than b.
func runsBetter(a, b Axis) bool {
	if a.N < longRun || b.N < longRun {
		return a.N > b.N
	}
	reach := func(x Axis) int { return max(x.Dst, -x.Dst) + max(x.Src, -x.Src) }
	return reach(a) < reach(b)
}

// Fill stores n copies of the element at src.
func Fill(size int, dst, src unsafe.Pointer, n int) {
	CopyRun(size, dst, src, Axis{N: n, Dst: 1})
}

// Move copies contiguous bytes.
func Move(dst, src unsafe.Pointer, bytes int) {
	copy(Slice[byte](dst, bytes), Slice[byte](src, bytes))
}

// Slice views n contiguous elements.
func Slice[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }

// Elements views n elements of a request.
func Elements[T any](d backend.Dense, n int) []T {
	return unsafe.Slice(At[T](d.Memory.Host, d.Offset), n)
}

// At returns the address of element i, which may be negative.
func At[T any](p unsafe.Pointer, i int) *T {
	var element T
	return (*T)(unsafe.Add(p, i*int(unsafe.Sizeof(element))))
}

func copyBox[T any](dst, src unsafe.Pointer, axes []Axis) {
	switch len(axes) {
	case 0:
		*(*T)(dst) = *(*T)(src)
	case 1:
		copyRun[T](dst, src, axes[0])
	case 2:
		copyRuns[T](dst, src, axes[0], axes[1])
	default:
		outer := axes[0]
		for i := range outer.N {
			copyBox[T](unsafe.Pointer(At[T](dst, i*outer.Dst)), unsafe.Pointer(At[T](src, i*outer.Src)), axes[1:])
		}
	}
}

// copyRuns prefetches runs that are dense but far apart, as the hardware cannot.
func copyRuns[T any](dst, src unsafe.Pointer, outer, run Axis) {
	size := int(unsafe.Sizeof(*(*T)(dst)))
	if far := max(outer.Src, outer.Dst)*size >= pageBytes && run.Src != 0 && outer.N > 4*runsAhead; !far && inVectors(size, run) {
		lane, form := min(size, 8), vector.Dense
		if run.Src == 0 {
			form = vector.Repeated
		}
		vector.CopyRows(lane, dst, src, form, outer.N, run.N*size/lane, outer.Dst*size, outer.Src*size)
		return
	}
	var scattered unsafe.Pointer
	var gap int
	switch {
	case run.N*size > pageBytes/4:
	case run.Src == 1 && outer.Src*size >= pageBytes:
		scattered, gap = src, outer.Src*size
	case run.Dst == 1 && outer.Dst*size >= pageBytes:
		scattered, gap = dst, outer.Dst*size
	}
	for i := range outer.N {
		if gap > 0 && i+runsAhead < outer.N {
			Prefetch(uintptr(scattered)+uintptr((i+runsAhead)*gap), run.N*size)
		}
		copyRun[T](unsafe.Pointer(At[T](dst, i*outer.Dst)), unsafe.Pointer(At[T](src, i*outer.Src)), run)
	}
}

func copyRun[T any](dst, src unsafe.Pointer, run Axis) {
	switch {
	case run.Dst == 1 && run.Src == 1:
		copy(Slice[T](dst, run.N), Slice[T](src, run.N))
	case run.Dst == 1 && run.Src == 0:
		fill(Slice[T](dst, run.N), *(*T)(src))
	default:
		done := 0
		if run.Dst == 1 && run.N >= 2*longRun && (run.Src == 2 || run.Src == -1) {
			done = vector.CopySpaced(int(unsafe.Sizeof(*(*T)(dst))), dst, src, run.Src, run.N)
		}
		n, to, from := run.N-done, done, done*run.Src
		for ; n >= 4; n, to, from = n-4, to+4*run.Dst, from+4*run.Src {
			d, s := unsafe.Pointer(At[T](dst, to)), unsafe.Pointer(At[T](src, from))
			*(*T)(d) = *(*T)(s)
			*At[T](d, run.Dst) = *At[T](s, run.Src)
			*At[T](d, 2*run.Dst) = *At[T](s, 2*run.Src)
			*At[T](d, 3*run.Dst) = *At[T](s, 3*run.Src)
		}
		for ; n > 0; n, to, from = n-1, to+run.Dst, from+run.Src {
			*At[T](dst, to) = *At[T](src, from)
		}
	}
}

// fill doubles a short run by copying it, which uses vector stores.
func fill[T any](dst []T, value T) {
	filled := min(len(dst), 16)
	for i := range dst[:filled] {
		dst[i] = value
	}
	for filled < len(dst) {
		filled += copy(dst[filled:], dst[:filled])
	}
}
