// Package order sorts and searches on the cpu device. It works on keys: unsigned
// integers that compare as the elements do.
package order

import (
	"math"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

type word interface {
	uint8 | uint16 | uint32 | uint64
}

// codec converts between the bits of elements and their keys.
type codec[K word] struct {
	kind     dtype.Kind
	sign     K // the sign bit, or zero if the type has none
	infinity K // the bits of a float's
	reverse  K // all ones for a descending order
}

func newCodec[K word](t dtype.DType, descending bool) codec[K] {
	c := codec[K]{kind: t.Kind()}
	if t.Is(dtype.Signed | dtype.Float) {
		c.sign = 1 << (8*t.Size() - 1)
	}
	if t.Is(dtype.Float) {
		c.infinity = K(dtype.FromComplex(t, complex(math.Inf(1), 0))[0])
	}
	if descending {
		c.reverse = ^c.reverse
	}
	return c
}

// negative returns all ones if the top bit is set, and otherwise zero.
func negative[K word](bits K) K { return -(bits >> (8*unsafe.Sizeof(bits) - 1)) }

// encode may work in place. It reports whether decode would lose something: the
// sign of a zero, or the bits of a NaN.
func (c codec[K]) encode(keys, elements []K) (lossy bool) {
	if !c.vectorized() {
		return c.encodePlainly(keys, elements)
	}
	// Pieces, so that one NaN does not slow a whole row.
	const piece = 512
	for at := 0; at < len(elements); at += piece {
		from := elements[at:min(at+piece, len(elements))]
		to := keys[at:][:len(from)]
		if c.recode(to, from, 0, c.sign^c.reverse) && c.kind == dtype.Float {
			c.decode(to, to)
			lossy = c.encodePlainly(to, to) || lossy
		}
	}
	return lossy
}

func (c codec[K]) encodeShared(workers *crew, keys, elements []K) bool {
	var lossy atomic.Bool
	workers.each(len(keys), func(from, to int) {
		if c.encode(keys[from:to], elements[from:to]) {
			lossy.Store(true)
		}
	})
	return lossy.Load()
}

func (c codec[K]) vectorized() bool { return unsafe.Sizeof(c.sign) >= 4 && vector.Sorts() }

func (c codec[K]) recode(dst, src []K, before, after K) (special bool) {
	r := vector.Recoding{Before: uint64(before), After: uint64(after)}
	if c.kind == dtype.Float {
		r.Negatives = uint64(c.sign - 1)
	}
	return vector.Recode(int(unsafe.Sizeof(before)), unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src)), len(src), r)
}

func (c codec[K]) encodePlainly(keys, elements []K) (lossy bool) {
	keys = keys[:len(elements)]
	switch c.kind {
	case dtype.Boolean:
		for i, bits := range elements {
			keys[i] = min(bits, 1) ^ c.reverse
		}
	case dtype.Float:
		for i, bits := range elements {
			if bits == c.sign {
				bits, lossy = 0, true
			} else if bits&^c.sign > c.infinity {
				bits, lossy = c.sign-1, true
			}
			keys[i] = bits ^ (negative(bits) | c.sign) ^ c.reverse
		}
	default:
		for i, bits := range elements {
			keys[i] = bits ^ c.sign ^ c.reverse
		}
	}
	return lossy
}

// decode may work in place.
func (c codec[K]) decode(elements, keys []K) {
	elements = elements[:len(keys)]
	if c.vectorized() {
		c.recode(elements, keys, c.sign^c.reverse, 0)
		return
	}
	if c.kind != dtype.Float {
		for i, key := range keys {
			elements[i] = key ^ c.sign ^ c.reverse
		}
		return
	}
	for i, key := range keys {
		key ^= c.reverse
		elements[i] = key ^ (negative(^key) | c.sign)
	}
}

// restore puts the original zeros and NaNs of a row back among its decoded
// elements, where each kind forms one run.
func (c codec[K]) restore(sorted, original []K) {
	zero, nan := len(sorted), len(sorted)
	for i := len(sorted) - 1; i >= 0; i-- {
		if size := sorted[i] &^ c.sign; size == 0 {
			zero = i
		} else if size > c.infinity {
			nan = i
		}
	}
	for _, bits := range original {
		if size := bits &^ c.sign; size == 0 {
			sorted[zero] = bits
			zero++
		} else if size > c.infinity {
			sorted[nan] = bits
			nan++
		}
	}
}

func unsupported(t dtype.DType) error {
	return errs.New(errs.ErrUnsupported, "the cpu device cannot order %s", t)
}
