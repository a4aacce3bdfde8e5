package goload

import (
	"reflect"

	"ndbridge/internal/dtype"
)

// wrapContainer makes the results of a type with methods objects, which keep those.
func (t *converter) wrapContainer(encodeData func(*encoder, reflect.Value)) {
	t.encodeData, t.encode = encodeData, encodeData
	if t.Wrapped = t.HasObjects && t.hasMethods(); t.Wrapped {
		t.encode = func(e *encoder, v reflect.Value) {
			if e.exact {
				encodeData(e, v)
			} else {
				t.encodeCopy(e, v)
			}
		}
	}
}

func (t *converter) decodeList(d *decoder, it *item, to reflect.Value) {
	count := int(it.expect(tagList, t).word)
	reserve(count * int(t.Elem.of.Size()))
	to.Set(reflect.MakeSlice(t.of, count, count))
	t.readElements(d, to)
}

func (t *converter) readElements(d *decoder, to reflect.Value) {
	for i := range to.Len() {
		t.Elem.read(d, to.Index(i))
	}
}

func (t *converter) writeElements(e *encoder, tag int32, v reflect.Value) {
	e.nest(tag, v.Len(), func() {
		for i := range v.Len() {
			t.Elem.write(e, v.Index(i))
		}
	})
}

func (t *converter) asList() {
	t.Kind, t.nilable, t.Elem, t.decode = kindList, true, converterOf(t.of.Elem()), t.decodeList
	t.wrapContainer(func(e *encoder, v reflect.Value) { t.writeElements(e, tagList, v) })
}

func (t *converter) asTuple() {
	t.Kind, t.Elem, t.Length = kindTuple, converterOf(t.of.Elem()), t.of.Len()
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		if it.expect(tagList, t).word != int64(t.Length) {
			refuse(statusWrongType, "holds %d values for a %s", it.word, t.Go)
		}
		t.readElements(d, to)
	}
	t.wrapContainer(func(e *encoder, v reflect.Value) {
		if e.exact {
			t.writeElements(e, tagList, v)
		} else {
			t.writeElements(e, tagTuple, v)
		}
	})
}

// pairs gives the number of keys in a list where they alternate with values.
func (t *converter) pairs(it *item) int {
	if it.expect(tagList, t).word%2 != 0 {
		t.decodeNothing(nil, nil, reflect.Value{})
	}
	return int(it.word / 2)
}

// nestPairs writes a dict. In a pickle it is the list that Python would send.
func (e *encoder) nestPairs(count int, fill func()) {
	if e.exact {
		e.nest(tagList, 2*count, fill)
	} else {
		e.nest(tagDict, count, fill)
	}
}

func (t *converter) asMap() {
	t.Kind, t.nilable, t.Key, t.Elem = kindMap, true, converterOf(t.of.Key()), converterOf(t.of.Elem())
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		count := t.pairs(it)
		to.Set(reflect.MakeMapWithSize(t.of, count))
		for range count {
			key := t.Key.take(d)
			if !key.Comparable() {
				refuse(statusWrongType, "has a key that Go cannot compare")
			}
			to.SetMapIndex(key, t.Elem.take(d))
		}
	}
	t.wrapContainer(func(e *encoder, v reflect.Value) {
		e.nestPairs(v.Len(), func() {
			written := 0
			for key, value := range v.Seq2() {
				t.Key.write(e, key)
				t.Elem.write(e, value)
				written++
			}
			if written != v.Len() {
				refuse(statusWrongValue, "changed while it was being read")
			}
		})
	})
}

// asStruct takes the names of fields and their values. A struct with no name has
// no class, and is a dict both ways.
func (t *converter) asStruct() {
	t.Kind = kindStruct
	if t.Name == "" {
		t.bindFields()
	}
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		for range t.pairs(it) {
			name := d.next().expect(tagText, t).bytes()
			field := t.fieldsByName[string(name)]
			if field == nil {
				refuse(statusWrongType, "has a value for %s, which is no field of %s", name, t.Go)
			}
			place := fieldOf(to, field.index)
			place.SetZero()
			field.Type.read(d, place)
		}
	}
	t.encodeData = t.encodeFields
	t.encode = func(e *encoder, v reflect.Value) {
		if t.Name == "" || e.exact && t.Encoding == byValue {
			t.encodeFields(e, v)
		} else {
			t.encodeCopy(e, v)
		}
	}
}

func (t *converter) encodeFields(e *encoder, v reflect.Value) {
	if hidden := hiddenField(t.of); e.exact && hidden != "" {
		refuse(statusWrongType, "holds a %s, whose field %s is not exported", t.Go, hidden)
	}
	var own []*attribute
	for _, field := range t.Fields {
		if len(field.index) == 1 {
			own = append(own, field)
		}
	}
	e.nestPairs(len(own), func() {
		for _, field := range own {
			e.putString(tagText, field.Name)
			field.Type.write(e, v.Field(field.index[0]))
		}
	})
}

func fieldOf(v reflect.Value, index []int) reflect.Value {
	field, err := v.FieldByIndexErr(index)
	check(err)
	return field
}

// asPointer stands for an optional value, which comes in a list. One to a number may be lent, as a slice is.
func (t *converter) asPointer() {
	t.Kind, t.nilable, t.Elem = kindPointer, true, converterOf(t.of.Elem())
	if t.DType = dtypes[t.of.Elem().Kind()]; t.DType != dtype.None {
		t.Source = converterOf(reflect.SliceOf(t.Elem.of))
	}
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		if it.tag == tagSlice && it.word == 1 {
			to.Set(reflect.NewAt(t.Elem.of, d.elements(it, t)))
			return
		}
		if it.expect(tagList, t).word != 1 {
			t.decodeNothing(d, it, to)
		}
		to.Set(reflect.New(t.Elem.of))
		t.Elem.read(d, to.Elem())
	}
	t.encode = func(e *encoder, v reflect.Value) {
		if e.exact { // which tells a nil pointer from a pointer to nil
			e.nest(tagList, 1, func() { t.Elem.write(e, v.Elem()) })
		} else {
			t.Elem.write(e, v.Elem())
		}
	}
}
