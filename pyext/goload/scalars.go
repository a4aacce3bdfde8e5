package goload

import (
	"math"
	"reflect"
	"time"
	"unicode/utf8"

	"ndbridge/internal/dtype"
)

var dtypes = [reflect.UnsafePointer + 1]dtype.DType{
	reflect.Bool: dtype.Bool,
	reflect.Int:  dtype.Int64, reflect.Int8: dtype.Int8, reflect.Int16: dtype.Int16,
	reflect.Int32: dtype.Int32, reflect.Int64: dtype.Int64,
	reflect.Uint: dtype.Uint64, reflect.Uint8: dtype.Uint8, reflect.Uint16: dtype.Uint16,
	reflect.Uint32: dtype.Uint32, reflect.Uint64: dtype.Uint64, reflect.Uintptr: dtype.Uint64,
	reflect.Float32: dtype.Float32, reflect.Float64: dtype.Float64,
	reflect.Complex64: dtype.Complex64, reflect.Complex128: dtype.Complex128,
}

func floatOf(word int64) float64 { return math.Float64frombits(uint64(word)) }
func wordOf(f float64) int64     { return int64(math.Float64bits(f)) }

func (t *converter) asNumber() {
	t.Kind, t.DType = kindNumber, dtypes[t.of.Kind()]
	inRange := func(fits bool) {
		if !fits {
			refuse(statusOutOfRange, "is out of range for %s", t.Go)
		}
	}
	switch t.DType.Kind() {
	case dtype.Boolean:
		t.decode = func(_ *decoder, it *item, to reflect.Value) { to.SetBool(it.expect(tagBool, t).word != 0) }
		t.encode = func(e *encoder, v reflect.Value) { e.putBool(v.Bool()) }
		return // Python's bool has no subclasses
	case dtype.Signed:
		t.decode = func(_ *decoder, it *item, to reflect.Value) {
			inRange(it.tag != tagUint && !to.OverflowInt(it.expect(tagInt, t).word))
			to.SetInt(it.word)
		}
		t.encode = func(e *encoder, v reflect.Value) { e.put(tagInt, v.Int()) }
	case dtype.Unsigned:
		t.decode = func(_ *decoder, it *item, to reflect.Value) {
			inRange((it.tag == tagUint || it.expect(tagInt, t).word >= 0) && !to.OverflowUint(uint64(it.word)))
			to.SetUint(uint64(it.word))
		}
		t.encode = func(e *encoder, v reflect.Value) { e.put(tagUint, int64(v.Uint())) }
	case dtype.Float:
		t.decode = func(_ *decoder, it *item, to reflect.Value) {
			inRange(!to.OverflowFloat(floatOf(it.expect(tagFloat, t).word)))
			to.SetFloat(floatOf(it.word))
		}
		t.encode = func(e *encoder, v reflect.Value) { e.put(tagFloat, wordOf(v.Float())) }
	default:
		t.decode = func(_ *decoder, it *item, to reflect.Value) {
			number := complex(floatOf(it.expect(tagComplex, t).word), floatOf(it.extra))
			inRange(!to.OverflowComplex(number))
			to.SetComplex(number)
		}
		t.encode = func(e *encoder, v reflect.Value) {
			e.items = append(e.items, item{tag: tagComplex, word: wordOf(real(v.Complex())), extra: wordOf(imag(v.Complex()))})
		}
	}
	if t.wrapScalar(); !t.Wrapped {
		t.wordTag = map[dtype.DType]int32{dtype.Int64: tagInt, dtype.Uint64: tagUint, dtype.Float64: tagFloat}[t.DType]
	}
}

// wrapScalar gives results the type's class, if that adds methods or names.
func (t *converter) wrapScalar() {
	t.Wrapped = t.number >= 0 && !t.IsError && t.ID != "time.Duration" && (t.hasMethods() || t.Constants != nil)
	if encode := t.encode; t.Wrapped {
		t.encode = func(e *encoder, v reflect.Value) {
			if !e.exact {
				e.putType(t)
			}
			encode(e, v)
		}
	}
}

// rawBytes crosses as Python's bytes.
type rawBytes string

func (t *converter) asString() {
	t.Kind = kindString
	if t.of == reflect.TypeFor[rawBytes]() {
		t.Kind = kindBytes
	}
	t.decode = func(_ *decoder, it *item, to reflect.Value) {
		if it.tag != tagBytes {
			it.expect(tagText, t)
		}
		reserve(int(it.word))
		to.SetString(string(it.bytes()))
	}
	t.encode = func(e *encoder, v reflect.Value) {
		if t.Kind == kindBytes || e.exact && !utf8.ValidString(v.String()) {
			e.putString(tagBytes, v.String())
		} else {
			e.putString(tagText, v.String())
		}
	}
	t.wrapScalar()
}

// asTime sends seconds since 1970, nanoseconds and the offset from UTC. From
// Python the name of the zone follows.
func (t *converter) asTime() {
	t.Kind = kindTime
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		if d.exact {
			check(to.Addr().Interface().(*time.Time).UnmarshalBinary(it.expect(tagBytes, t).bytes()))
			return
		}
		seconds, nanoseconds, offset, name := d.next().word, d.next().word, int(d.next().word), string(d.next().bytes())
		moment := time.Unix(seconds, nanoseconds)
		to.Set(reflect.ValueOf(moment.In(zoneOf(moment, name, offset))))
	}
	t.encode = func(e *encoder, v reflect.Value) {
		moment := v.Interface().(time.Time)
		if e.exact {
			encoded, err := moment.MarshalBinary()
			check(err)
			e.putBytes(encoded)
			return
		}
		_, offset := moment.Zone()
		e.putType(t)
		e.put(tagTuple, 3)
		e.put(tagInt, moment.Unix())
		e.put(tagInt, int64(moment.Nanosecond()))
		e.put(tagInt, int64(offset))
	}
}

// zoneOf prefers the zone of that name, whose rules then apply to other dates.
func zoneOf(moment time.Time, name string, offset int) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil {
		if _, found := moment.In(zone).Zone(); found == offset {
			return zone
		}
	}
	return time.FixedZone(name, offset)
}
