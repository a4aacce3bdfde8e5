package main

import (
	"math"
	"math/big"
	"unsafe"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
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

func (r *reader) value() any {
	switch r.word() {
	case tagArray:
		a := handles.array(r.word())
		if r.err == nil {
			r.err = a.Err()
		}
		return a
	case tagInt:
		return int64(r.word())
	case tagFloat:
		return r.float()
	case tagBool:
		return r.word() != 0
	case tagComplex:
		return complex(r.float(), r.float())
	case tagDType:
		return dtype.DType(r.word())
	case tagTuple:
		return r.values()
	case tagText:
		return string(r.bytes())
	case tagBytes:
		data := r.bytes()
		if r.word() != 0 {
			return writable(data)
		}
		return readable(data)
	case tagBigInt:
		n, _ := new(big.Int).SetString(string(r.bytes()), 0)
		return n
	case tagSlice:
		s := bridge.All()
		for _, set := range [...]func(bridge.Slice, int) bridge.Slice{bridge.Slice.From, bridge.Slice.To, bridge.Slice.By} {
			if r.word() == tagInt {
				s = set(s, r.word())
			}
		}
		return s
	case tagEllipsis:
		return bridge.Ellipsis
	}
	return nil
}
