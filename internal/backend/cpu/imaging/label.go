package imaging

import (
	"encoding/binary"
	"math/bits"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

const (
	labelTime split.Nanos = 1 // for one gap of one element
	// About this many gaps are tried before Ctrl-C is heard.
	labelPiece = 1 << 22
)

// Label joins each element to the earlier ones that it touches, in a forest whose
// roots are the sets' first elements. Then it numbers the roots. A mask is often
// too ragged for branches to be predicted, so the loops have few.
func Label(r backend.Label) error {
	f := forest{strided.Elements[uint8](r.Mask, r.Length), strided.Elements[int32](r.Out, r.Length), 0}
	gaps := r.Gaps
	if len(gaps) > 0 && gaps[0] == 1 {
		f.inRuns, gaps = ^uint64(0), gaps[1:]
	}
	piece := max(labelPiece/(len(gaps)+1)&^7, 8)
	for from := 0; from < r.Length; from += piece {
		to := min(from+piece, r.Length)
		job := split.Job{Items: 1, Time: labelTime * split.Nanos((to-from)*(len(gaps)+1)), Interruptible: true}
		err := job.Run(func(_, _, _ int) {
			for i := from; i < to; i += 8 {
				f.grow(i, gaps)
			}
		})
		if err != nil {
			return err
		}
	}
	f.number()
	return nil
}

type forest struct {
	mask    []uint8
	parents []int32
	inRuns  uint64 // all ones if an element touches the next
}

// eight reads the mask from i, as if it were false beyond its ends.
func (f *forest) eight(i int) uint64 {
	if i >= 0 && i+8 <= len(f.mask) {
		return binary.LittleEndian.Uint64(f.mask[i:])
	}
	return f.fewer(i)
}

func (f *forest) fewer(i int) (word uint64) {
	for k := max(i, 0); k < min(i+8, len(f.mask)); k++ {
		word |= uint64(f.mask[k]) << (8 * (k - i))
	}
	return word
}

// grow adds eight elements. Each starts as the child of its run's first.
func (f *forest) grow(first int, gaps []int) {
	present, parents := f.eight(first), f.parents[first:min(first+8, len(f.parents))]
	if present == 0 {
		clear(parents)
		return
	}
	continuing, parent := present&f.eight(first-1)&f.inRuns, f.parents[max(first-1, 0)]
	for k := range parents {
		own := int32(first + k)
		parent = own + (parent-own)&-int32(continuing>>(8*k&63)&1)
		parents[k] = parent
	}
	for _, gap := range gaps {
		// Two runs that lie side by side were joined where they first met.
		meeting := present & f.eight(first-gap) &^ (continuing & f.eight(first-gap-1))
		for ; meeting != 0; meeting &= meeting - 1 {
			i := first + bits.TrailingZeros64(meeting)/8
			a, b := f.root(int32(i)), f.root(int32(i-gap))
			f.parents[max(a, b)] = min(a, b)
		}
	}
}

// root halves the path as it climbs.
func (f *forest) root(i int32) int32 {
	parents := f.parents
	for i = parents[i]; parents[i] != i; i = parents[i] {
		parents[i] = parents[parents[i]]
	}
	return i
}

// number replaces each parent by its label, which an earlier element already holds.
func (f *forest) number() {
	var count int32
	parents := f.parents
	for first := 0; first < len(parents); first += 8 {
		present := f.eight(first)
		if present == 0 {
			continue
		}
		for i := first; i < min(first+8, len(parents)); i++ {
			parent, isPresent := parents[i], int32(present&1)
			isRoot := isPresent & int32(uint32((parent^int32(i))-1)>>31)
			count += isRoot
			label := parents[parent]
			parents[i] = (label + (count-label)&-isRoot) & -isPresent
			present >>= 8
		}
	}
}
