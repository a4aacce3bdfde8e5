package vector

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// FoldBytes divides the length of whatever an IntegerFold takes.
const FoldBytes = 128

// IntegerFold combines at least FoldBytes of integers. The low bytes of its result count.
type IntegerFold func(x unsafe.Pointer, bytes int) uint64

var (
	integerFolds [op.Count][dtype.Count]IntegerFold
	finders      [9]func(x unsafe.Pointer, bytes int, wanted uint64) int // by size
	packsTruths  bool
)

// FoldIntegers returns the fold by Minimum or Maximum, or by Add of 64 bits, or nil.
func FoldIntegers(o op.Op, t dtype.DType) IntegerFold { return integerFolds[o][t] }

// Skip returns how many elements at the start of x are known to have other bits than wanted.
func Skip[T any](x []T, wanted T) int {
	size := int(unsafe.Sizeof(wanted))
	if finders[size] == nil {
		return 0
	}
	var pattern uint64
	*(*T)(unsafe.Pointer(&pattern)) = wanted
	return finders[size](unsafe.Pointer(unsafe.SliceData(x)), len(x)*size&^(vectorBytes-1), pattern) / size
}

// PackTruths sets a bit for each byte of a mask that is not zero, and counts them.
// It overwrites the words that the mask reaches.
func PackTruths(words []uint64, mask []byte) (count int) {
	if whole := len(mask) / 64; packsTruths && whole > 0 {
		count = packTruthsAVX2(&words[:whole][0], &mask[0], whole)
		words, mask = words[whole:], mask[64*whole:]
	}
	for i := 0; len(mask) > 0; i++ {
		const low, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081 // which moves the bytes' top bits into the last
		var word uint64
		at := 0
		for ; at < 64 && len(mask) >= 8; at, mask = at+8, mask[8:] {
			eight := binary.LittleEndian.Uint64(mask)
			word |= ((eight&low + low | eight) &^ low) * gather >> 56 << at
		}
		for ; at < 64 && len(mask) > 0; at, mask = at+1, mask[1:] {
			word |= uint64(min(mask[0], 1)) << at
		}
		words[i], count = word, count+bits.OnesCount64(word)
	}
	return count
}
