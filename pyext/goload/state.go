package goload

import (
	"encoding"
	"encoding/gob"
	"reflect"
	"slices"
)

// encodingName says what a pickle's state is. Pickles hold these names.
type encodingName string

const (
	byBinary encodingName = "binary"
	byGob    encodingName = "gob"
	// byValue is the exact form of the type's converter: a tree of lists, in which
	// Python pickles the objects and arrays, and so keeps their identities.
	byValue encodingName = "value"
)

type (
	binaryCodec interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	gobCodec interface {
		gob.GobEncoder
		gob.GobDecoder
	}
)

// hiddenField names a field whose value Python could not restore, if there is one.
func hiddenField(of reflect.Type) string {
	if of.Kind() != reflect.Struct {
		return ""
	}
	for field := range of.Fields() {
		if !field.IsExported() && field.Name != "_" && field.Type.Size() > 0 {
			return field.Name
		}
	}
	return ""
}

// ownsMethods rejects those of an embedded type, which would lose the other fields.
func (t *converter) ownsMethods(iface reflect.Type) bool {
	return t.implements(iface) && !slices.ContainsFunc(t.Methods, func(f *function) bool {
		_, wanted := iface.MethodByName(f.Name)
		return wanted && f.Promoted
	})
}

// bindState binds "save" in the best encoding, and "restore" in each that the type
// has, since an older version of it may have made the pickle.
func (t *converter) bindState() {
	add := func(name encodingName, save func(*encoder, reflect.Value), restore func(*decoder, reflect.Value)) {
		t.addOperation("restore "+string(name), t.takingSelf(anyConverter), func(c *call) {
			self := c.self()
			c.in.exact = true
			restore(&c.in, self)
		})
		if t.Encoding == "" {
			t.Encoding = name
			t.addOperation("save", t.takingSelf(), func(c *call) {
				c.out.exact = true
				save(&c.out, c.self())
			})
		}
	}
	addCodec := func(name encodingName, marshal func(any) ([]byte, error), unmarshal func(any, []byte) error) {
		add(name, func(e *encoder, self reflect.Value) {
			data, err := marshal(t.receiver(self))
			check(err)
			e.putBytes(data)
		}, func(d *decoder, self reflect.Value) {
			check(unmarshal(t.receiver(self), slices.Clone(d.next().expect(tagBytes, t).bytes())))
		})
	}
	if t.ownsMethods(reflect.TypeFor[binaryCodec]()) {
		addCodec(byBinary, func(v any) ([]byte, error) { return v.(binaryCodec).MarshalBinary() },
			func(v any, data []byte) error { return v.(binaryCodec).UnmarshalBinary(data) })
	}
	if t.ownsMethods(reflect.TypeFor[gobCodec]()) {
		addCodec(byGob, func(v any) ([]byte, error) { return v.(gobCodec).GobEncode() },
			func(v any, data []byte) error { return v.(gobCodec).GobDecode(data) })
	}
	if t.Hidden = hiddenField(t.of); t.Hidden == "" && t.encodeData != nil {
		add(byValue, func(e *encoder, self reflect.Value) {
			if t.nilable && self.IsNil() {
				e.put(tagNil, 0)
			} else {
				t.encodeData(e, self)
			}
		}, func(d *decoder, self reflect.Value) { self.Set(t.take(d)) })
	}
}
