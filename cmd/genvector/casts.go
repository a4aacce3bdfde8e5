package main

import (
	"fmt"

	"ndbridge/internal/dtype"
)

func castLoops() []loop {
	all := []loop{
		cast(dtype.Float32, dtype.Float64, func(e *emitter) { e.do("VCVTPS2PD X0, Y0") }),
		cast(dtype.Float64, dtype.Float32, func(e *emitter) { e.do("VCVTPD2PSY Y0, X0") }),
		cast(dtype.Float16, dtype.Float32, func(e *emitter) { e.do("VCVTPH2PS X0, Y0") }),
		cast(dtype.Float32, dtype.Float16, func(e *emitter) { e.do("VCVTPS2PH $0, Y0, X0") }),
		cast(dtype.Int64, dtype.Float64, int64ToFloat64),
	}
	for _, from := range (types{dtype.Uint8, dtype.Uint16, dtype.Uint32}) {
		all = append(all, cast(from, dtype.Uint64, func(e *emitter) { widen(e, 8) }))
	}
	for _, from := range floats {
		for _, to := range (types{dtype.Uint8, dtype.Int16, dtype.Int32}) {
			all = append(all, cast(from, to, func(e *emitter) { truncate(e, to.Size()) }))
		}
	}
	for _, from := range (types{dtype.Bool, dtype.Int8, dtype.Uint8, dtype.Int16, dtype.Uint16, dtype.Int32}) {
		all = append(all,
			cast(from, dtype.Int64, func(e *emitter) { widen(e, 8) }),
			cast(from, dtype.Float32, func(e *emitter) { widen(e, 4); e.do("VCVTDQ2PS Y0, Y0") }),
			cast(from, dtype.Float64, func(e *emitter) { widen(e, 4); e.do("VCVTDQ2PD X0, Y0") }),
		)
	}
	return all
}

func cast(from, to dtype.DType, body arithmetic) loop {
	return loop{
		name:     from.String() + "To" + title(to),
		slot:     fmt.Sprintf("casts[dtype.%s][dtype.%s]", title(from), title(to)),
		lanes:    from,
		operands: []int{from.Size()},
		result:   to.Size(),
		body:     body,
	}
}

// widen extends integers or bools to size bytes.
func widen(e *emitter, size int) {
	if e.t == dtype.Bool {
		e.do("VPMINUB %s, Y0, Y0", e.bits(1))
	}
	switch {
	case e.t.Size() == size:
	case e.t.Is(dtype.Signed):
		e.do("VPMOVSX{i}%s X0, Y0", integerSuffix[size])
	default:
		e.do("VPMOVZX{i}%s X0, Y0", integerSuffix[size])
	}
}

// truncate converts floats to int32, and keeps the low size bytes of each.
func truncate(e *emitter, size int) {
	if e.t == dtype.Float32 {
		e.do("VCVTTPS2DQ Y0, Y0")
	} else {
		e.do("VCVTTPD2DQY Y0, X0")
	}
	if size < 4 {
		e.do("VPSLLD $%d, Y0, Y0", 32-8*size)
		e.do("VPSRLD $%d, Y0, Y0", 32-8*size)
		e.do("VEXTRACTI128 $1, Y0, X1")
		e.do("VPACKUSDW X1, X0, X0")
	}
	if size == 1 {
		e.do("VPACKUSWB X0, X0, X0")
	}
}

// int64ToFloat64 has no instruction in AVX2. Each half is planted in the
// significand of a power of two, and only the last addition rounds.
func int64ToFloat64(e *emitter) {
	e.do("VPBLENDD $0xaa, %s, Y0, Y1", e.number(0x1p52))
	e.do("VPSRLQ $32, Y0, Y0")
	e.do("VPXOR %s, Y0, Y0", e.number(0x1p84+0x1p63))
	e.do("VSUBPD %s, Y0, Y0", e.number(0x1p84+0x1p63+0x1p52))
	e.do("VADDPD Y1, Y0, Y0")
}
