package goload

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
)

func isReadOnly(of reflect.Type) bool {
	return of.PkgPath() == "ndbridge/bridge" && strings.HasPrefix(of.Name(), "ReadOnly[")
}

func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

func (t *converter) asSlice() {
	t.Kind, t.nilable, t.Elem = kindSlice, true, converterOf(t.of.Elem())
	t.DType, t.ReadOnly = dtypes[t.of.Elem().Kind()], isReadOnly(t.of)
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		switch {
		case it.tag == tagSlice:
			d.setSlice(it, t, unsafe.Pointer(to.UnsafeAddr()))
		case it.tag == tagBytes && t.DType == dtype.Uint8:
			to.SetBytes(d.copyBytes(it.bytes()))
		case d.exact:
			t.decodeStoredSlice(d, it, to)
		default:
			t.decodeList(d, it, to)
		}
	}
	t.encode = func(e *encoder, v reflect.Value) {
		if e.exact {
			e.put(tagList, 2)
			e.putString(tagText, t.DType.String())
			e.putBytes(bytesOf(v))
			return
		}
		a := array.CPU().Empty(t.DType, v.Len())
		defer a.Release()
		check(a.Upload(0, bytesOf(v)))
		e.putArray(a, true)
	}
	t.encodeData = t.encode
}

// setSlice relies on every slice having the same header. reflect.SliceAt would allocate one.
func (d *decoder) setSlice(it *item, t *converter, header unsafe.Pointer) {
	*(*[]byte)(header) = unsafe.Slice((*byte)(d.elements(it, t)), it.word)
}

// immutable is Go's copy of a bytes object, which is an argument.
type immutable struct {
	argument       int
	original, copy []byte
}

func (d *decoder) copyBytes(original []byte) []byte {
	reserve(len(original))
	copied := append(make([]byte, 0, len(original)), original...)
	d.immutables = append(d.immutables, immutable{d.argument, original, copied})
	return copied
}

// checkImmutables refuses a call whose writes would be lost.
func (c *call) checkImmutables() {
	for _, b := range c.in.immutables {
		if !bytes.Equal(b.original, b.copy) {
			panic(verbatim{statusWrongValue, fmt.Sprintf("%s changed argument %s, which is read-only. "+
				"The bytes are intact: pass a writeable copy, such as a bytearray", c.f.label(), c.f.Names[b.argument])})
		}
	}
}

// decodeStoredSlice reads the name of a dtype, and the elements' bytes.
func (t *converter) decodeStoredSlice(d *decoder, it *item, to reflect.Value) {
	if it.expect(tagList, t).word != 2 || string(d.next().expect(tagText, t).bytes()) != t.DType.String() {
		t.decodeNothing(d, it, to)
	}
	stored, size := d.next().expect(tagBytes, t).bytes(), t.DType.Size()
	if len(stored)%size != 0 {
		t.decodeNothing(d, it, to)
	}
	reserve(len(stored))
	to.Set(reflect.MakeSlice(t.of, len(stored)/size, len(stored)/size))
	copy(bytesOf(to), stored)
}

func (it *item) dtype() dtype.DType { return dtype.DType(it.typ &^ flagReadOnly) }

// memory is that of a slice item.
func (it *item) memory() []byte {
	return unsafe.Slice((*byte)(pointerTo(it.extra)), int(it.word)*it.dtype().Size())
}

// nothing gives an empty slice an address, so that only None is nil.
var nothing complex128

// elements locates those of a slice item: in Python's memory, or in Go's copy.
func (d *decoder) elements(it *item, t *converter) unsafe.Pointer {
	if it.dtype() != t.DType {
		t.decodeNothing(d, it, reflect.Value{})
	}
	if it.word == 0 {
		return unsafe.Pointer(&nothing)
	}
	if len(d.copies) > 0 {
		if copied := d.copyOf(it); copied != nil {
			return unsafe.Pointer(&copied[0])
		}
	}
	return pointerTo(it.extra)
}

// region is a stretch of Python's memory, with a copy that Go owns.
type region struct {
	start, end     int64
	kept, writable bool
	// given is what the copy held before the call, if it is to be written back.
	copy, given []byte
}

// part cuts an item's bytes out of the region's.
func (r *region) part(whole []byte, it *item) []byte {
	return whole[it.extra-r.start:][:len(it.memory())]
}

func (d *decoder) copyOf(it *item) []byte {
	if r := d.regionOf(it); r != nil {
		return r.part(r.copy, it)
	}
	return nil
}

func (d *decoder) regionOf(it *item) *region {
	i, found := slices.BinarySearchFunc(d.copies, it.extra, func(r region, address int64) int {
		if address >= r.end {
			return -1
		}
		return max(0, cmp.Compare(r.start, address))
	})
	if !found {
		return nil
	}
	return &d.copies[i]
}

// copyKept gives Go its own copy of each slice that may outlive the call, and
// writes it back afterwards. Slices that overlap go on doing so, in one copy.
// lends says which values need none, and beyond its end none is spared.
func (d *decoder) copyKept(lends []bool) {
	items, needed := d.items, false
	eachSlice(items, lends, func(_ *item, kept bool) { needed = needed || kept })
	if !needed {
		return
	}
	var regions []region
	eachSlice(items, lends, func(it *item, kept bool) {
		end, writable := it.extra+int64(len(it.memory())), it.typ&flagReadOnly == 0
		regions = append(regions, region{start: it.extra, end: end, kept: kept, writable: writable})
	})
	copies := slices.DeleteFunc(merge(regions), func(r region) bool { return !r.kept })
	for i, r := range copies {
		// The copy is aligned as the original is, for any type of element.
		const word = 8
		skew, size := r.start%word, r.end-r.start
		reserve(int(size))
		block := make([]uint64, (skew+size+word-1)/word)
		copies[i].copy = unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), skew+size)[skew:]
		copy(copies[i].copy, unsafe.Slice((*byte)(pointerTo(r.start)), size))
	}
	d.copies = copies
	for i := range items {
		if it := &items[i]; it.tag == tagSlice && it.word > 0 && it.hasOddBools() {
			for copied, at := d.copyOf(it), 0; at < len(copied); at++ {
				copied[at] = min(copied[at], 1)
			}
		}
	}
	for i, r := range copies {
		if r.writable {
			reserve(len(r.copy))
			copies[i].given = bytes.Clone(r.copy)
		}
	}
	d.ends = append(d.ends, func() { d.writeBack(items) })
}

// eachSlice visits those that have elements.
func eachSlice(items []item, lends []bool, visit func(it *item, kept bool)) {
	for value := 0; len(items) > 0; value++ {
		n := extent(items)
		for i := range n {
			if it := &items[i]; it.tag == tagSlice && it.word > 0 {
				visit(it, value >= len(lends) || !lends[value] || it.hasOddBools())
			}
		}
		items = items[n:]
	}
}

// hasOddBools finds bytes that NumPy takes for true, and that Go would misread.
func (it *item) hasOddBools() bool { return it.dtype() == dtype.Bool && slices.Max(it.memory()) > 1 }

// merge joins regions that overlap, and kept ones that touch, such as a matrix's rows.
func merge(regions []region) []region {
	slices.SortFunc(regions, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	merged := regions[:0]
	for _, r := range regions {
		if n := len(merged); n > 0 {
			if last := &merged[n-1]; r.start < last.end || r.start == last.end && r.kept && last.kept {
				last.end, last.kept = max(last.end, r.end), last.kept || r.kept
				last.writable = last.writable || r.writable
				continue
			}
		}
		merged = append(merged, r)
	}
	return merged
}

// writeBack stores only the elements that Go changed. The rest may have been written
// meanwhile by a callback or another thread, and a mapped file's pages stay clean.
func (d *decoder) writeBack(items []item) {
	for i := range items {
		it := &items[i]
		if it.tag != tagSlice || it.word == 0 || it.typ&flagReadOnly != 0 {
			continue
		}
		r := d.regionOf(it)
		if r == nil {
			continue
		}
		store := storeChanges[it.dtype().Size()]
		original, copied, given := it.memory(), r.part(r.copy, it), r.part(r.given, it)
		const stretch = 4096
		for start := 0; start < len(original); start += stretch {
			if end := min(start+stretch, len(original)); !bytes.Equal(copied[start:end], given[start:end]) {
				store(original[start:end], copied[start:end], given[start:end])
			}
		}
	}
}

// storeChanges is indexed by the size of an element.
var storeChanges = [...]func(to, now, before []byte){
	1: storeChanged[[1]byte], 2: storeChanged[[2]byte], 4: storeChanged[[4]byte],
	8: storeChanged[[8]byte], 16: storeChanged[[16]byte],
}

func storeChanged[T comparable](to, now, before []byte) {
	elements := func(b []byte) []T {
		return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(*new(T))))
	}
	target, old := elements(to), elements(before)
	for i, value := range elements(now) {
		if value != old[i] {
			target[i] = value
		}
	}
}
