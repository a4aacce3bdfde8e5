package main

import (
	"math"
	"math/big"
	"slices"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/pyext/wire"
)

// Python's buffers, which are valid until the call returns.
type (
	readable []byte
	writable []byte
)

// reader takes values from a stream of words.
type reader struct {
	words []int64
	// err is that of the first array that has one.
	err error
	// The first few arrays that last only for the call, and any others.
	temporaries [4]*array.Array
	more        []*array.Array
}

func (r *reader) temporary(a *array.Array) *array.Array {
	if free := slices.Index(r.temporaries[:], nil); free >= 0 {
		r.temporaries[free] = a
	} else {
		r.more = append(r.more, a)
	}
	return a
}

func (r *reader) releaseTemporaries() {
	for _, a := range &r.temporaries {
		a.Recycle()
	}
	for _, a := range r.more {
		a.Recycle()
	}
}

func (r *reader) word() int {
	word := r.words[0]
	r.words = r.words[1:]
	return int(word)
}

func (r *reader) float() float64 { return math.Float64frombits(uint64(r.word())) }

// pointer turns an address outside the Go heap into a pointer.
func pointer(address int) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func (r *reader) bytes() []byte {
	start := pointer(r.word())
	return unsafe.Slice((*byte)(start), r.word())
}

func (r *reader) values() []any {
	values := make([]any, r.word())
	for i := range values {
		values[i] = r.value()
	}
	return values
}

func (r *reader) array() *array.Array {
	a := handles.array(r.word())
	if r.err == nil {
		r.err = a.Err()
	}
	return a
}

// cut reads the rest of an ND_VIEW, and sets view to its layout.
func (r *reader) cut(view, base *layout.Layout, dims *layout.Dims) {
	reversed, count := r.word() != 0, r.word()
	dims.Cut(view, base, unsafe.Slice((*layout.Cut)(unsafe.Pointer(unsafe.SliceData(r.words))), count))
	if r.words = r.words[3*count:]; reversed {
		slices.Reverse(view.Shape)
		slices.Reverse(view.Strides)
	}
}

func (r *reader) view() *array.Array {
	base := r.array()
	if err := base.Err(); err != nil {
		r.word()
		r.words = r.words[1+3*r.words[0]:]
		return array.Failed(err)
	}
	var view layout.Layout
	var dims layout.Dims
	r.cut(&view, &base.Lazy().Layout, &dims)
	return base.WithLayout(view)
}

func (r *reader) element() element {
	return element{dtype.DType(r.word()), dtype.Bits{uint64(r.word()), uint64(r.word())}}
}

func (r *reader) value() any {
	switch r.word() {
	case wire.Array:
		return r.array()
	case wire.View:
		return r.temporary(r.view())
	case wire.Element:
		return r.element()
	case wire.Typed:
		e := r.element()
		return array.Typed(e.dtype, e.bits)
	case wire.Int:
		return int64(r.word())
	case wire.Float:
		return r.float()
	case wire.Bool:
		return r.word() != 0
	case wire.Complex:
		return complex(r.float(), r.float())
	case wire.DType:
		return dtype.DType(r.word())
	case wire.Tuple:
		return r.values()
	case wire.Text:
		return string(r.bytes())
	case wire.Bytes:
		data := r.bytes()
		if r.word() != 0 {
			return writable(data)
		}
		return readable(data)
	case wire.BigInt:
		n, _ := new(big.Int).SetString(string(r.bytes()), 0)
		return n
	case wire.Slice:
		s := array.All()
		if r.word() == wire.Int {
			s = s.From(r.word())
		}
		if r.word() == wire.Int {
			s = s.To(r.word())
		}
		if r.word() == wire.Int {
			s = s.By(r.word())
		}
		return s
	case wire.Ellipsis:
		return array.Ellipsis
	}
	return nil
}
