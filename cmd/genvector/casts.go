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
		cast(dtype.Float64, dtype.Int64, float64ToInt64),
		cast(dtype.Bool, dtype.Bool, func(e *emitter) { widen(e, 0, 1) }),
		cast(dtype.Int64, dtype.Uint64, func(*emitter) {}),
		cast(dtype.Uint64, dtype.Int64, func(*emitter) {}),
		cast(dtype.Uint32, dtype.Int32, func(*emitter) {}),
	}
	for _, from := range shortIntegers {
		all = append(all, cast(from, dtype.Int32, func(e *emitter) { widen(e, 0, 4) }))
	}
	for _, from := range (types{dtype.Uint8, dtype.Uint16, dtype.Uint32}) {
		all = append(all, cast(from, dtype.Uint64, func(e *emitter) { widen(e, 0, 8) }))
	}
	for _, from := range floats {
		for _, to := range (types{dtype.Uint8, dtype.Int16, dtype.Int32}) {
			all = append(all, cast(from, to, func(e *emitter) { truncate(e, to.Size()) }))
		}
	}
	for _, from := range (types{dtype.Bool, dtype.Int8, dtype.Uint8, dtype.Int16, dtype.Uint16, dtype.Int32}) {
		all = append(all,
			cast(from, dtype.Int64, func(e *emitter) { widen(e, 0, 8) }),
			cast(from, dtype.Float32, func(e *emitter) { widen(e, 0, 4); e.do("VCVTDQ2PS Y0, Y0") }),
			cast(from, dtype.Float64, func(e *emitter) { widen(e, 0, 4); e.do("VCVTDQ2PD X0, Y0") }),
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

// widen extends a register's integers or bools to size bytes.
func widen(e *emitter, register, size int) {
	if e.t == dtype.Bool {
		e.do("VPMINUB %s, Y%d, Y%[2]d", e.bits(1), register)
	}
	switch {
	case e.t.Size() == size:
	case e.t.Is(dtype.Signed):
		e.do("VPMOVSX{i}%s X%d, Y%[2]d", integerSuffix[size], register)
	default:
		e.do("VPMOVZX{i}%s X%d, Y%[2]d", integerSuffix[size], register)
	}
}

// truncate converts floats to int32, and keeps the low size bytes of each.
func truncate(e *emitter, size int) {
	if e.t == dtype.Float32 {
		e.do("VCVTTPS2DQ Y0, Y0")
	} else {
		e.do("VCVTTPD2DQY Y0, X0")
	}
	narrow(e, size)
}

// narrow keeps the low size bytes of each int32.
func narrow(e *emitter, size int) {
	if e.wide != nil && size < 4 {
		e.wide.emit("VPMOVD"+integerSuffix[size], "Z0", map[int]string{1: "X0", 2: "Y0"}[size])
		return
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
	if e.wide != nil {
		e.do("VCVTQQ2PD Y0, Y0")
		return
	}
	e.do("VPBLENDD $0xaa, %s, Y0, Y1", e.number(0x1p52))
	e.do("VPSRLQ $32, Y0, Y0")
	e.do("VPXOR %s, Y0, Y0", e.number(0x1p84+0x1p63))
	e.do("VSUBPD %s, Y0, Y0", e.number(0x1p84+0x1p63+0x1p52))
	e.do("VADDPD Y1, Y0, Y0")
}

// float64ToInt64 has none either, and shifts the significand by the exponent.
func float64ToInt64(e *emitter) {
	if e.wide != nil {
		e.do("VCVTTPD2QQ Y0, Y0")
		return
	}
	formulaOf(1, func(f *formula, x []*value) *value {
		digits := x[0].by("VPSLLQ", 11).or(f.signBit())
		size := digits.with("VPSRLVQ", f.bits(1023+63).with("VPSUBQ", x[0].abs().by("VPSRLQ", 52)))
		negative := x[0].is(less, 0)
		return x[0].abs().is(less, 0x1p63).choose(size.xor(negative).with("VPSUBQ", negative), f.signBit())
	})(e)
}
