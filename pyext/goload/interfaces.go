package goload

import (
	"reflect"
	"strings"

	"ndbridge/internal/dtype"
)

// naturalTypes are those that Python's own values have in an any.
var naturalTypes = map[int32]string{
	tagBool: "bool", tagInt: "int", tagUint: "uint64", tagFloat: "float64", tagComplex: "complex128",
	tagText: "string", tagArray: idOf(arrayType),
}

func (t *converter) asInterface() {
	t.Kind, t.nilable, t.Wrapped = kindInterface, true, true
	file := fileFor(t.of)
	if file != nil {
		t.Source = converterFor[fileCallback]()
	}
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		switch {
		case d.exact:
			t.decodeStored(d, it, to)
		case it.tag == tagPython && file != nil:
			var callback fileCallback
			t.Source.decode(d, it, reflect.ValueOf(&callback).Elem())
			to.Set(reflect.ValueOf(file(callback)))
		case t.of == errorType && it.tag != tagTyped:
			to.Set(reflect.ValueOf(decodeError(it)))
		default:
			t.decodeDynamic(d, it, to)
		}
	}
	t.encode = func(e *encoder, v reflect.Value) {
		held := v.Elem()
		switch dynamic := dynamicConverter(held.Type()); {
		case e.exact:
			dynamic.encodeStored(e, held)
		case held.Kind() == reflect.Pointer && held.IsNil():
			e.put(tagNil, 0)
		case t.IsError:
			e.putError(v.Interface().(error))
		case dynamic.Kind == kindReference && dynamic.Elem.HasObjects:
			dynamic.write(e, held)
		case dynamic.HasObjects && (dynamic.hasMethods() || dynamic.Kind == kindStruct) && !dynamic.IsError:
			e.putObject(dynamic, boxed(held), fromInterface)
		case t.of.NumMethod() == 0 && (held.Kind() != reflect.Pointer || dynamic.Kind == kindArray),
			dynamic.Wrapped, dynamic.Kind == kindTime:
			dynamic.write(e, held)
		case t.number < 0:
			dynamic.encodeOpaque(e, held)
		default:
			e.putObject(t, boxed(v), fromInterface)
		}
	}
}

func (t *converter) decodeDynamic(d *decoder, it *item, to reflect.Value) {
	dynamic := byID[naturalTypes[it.tag]]
	switch {
	case it.tag == tagTyped && it.typ >= 0 && int(it.typ) < len(numbered):
		dynamic, it = numbered[it.typ], d.next()
	case it.tag == tagSlice && it.dtype().Is(dtype.Any):
		dynamic = byID["[]"+it.dtype().String()]
	}
	t.hold(dynamic, d, it, to)
}

// hold reads a value of the dynamic type into the interface.
func (t *converter) hold(dynamic *converter, d *decoder, it *item, to reflect.Value) {
	if dynamic == nil {
		t.decodeNothing(d, it, to)
	}
	held := reflect.New(dynamic.of)
	dynamic.readItem(d, it, held.Elem())
	switch {
	case dynamic.of.Implements(t.of):
		to.Set(held.Elem())
	case held.Type().Implements(t.of) && dynamic.HasObjects:
		to.Set(held)
	default:
		refuseType(dynamic.of, t.of)
	}
}

// encodeStored writes, for a pickle, the ID of a dynamic type and then the value.
func (t *converter) encodeStored(e *encoder, v reflect.Value) {
	if typeByID(t.ID) != t.of {
		refuse(statusWrongType, "holds a %s, which no signature or field of this library names", t.Go)
	}
	e.nest(tagList, 2, func() {
		e.putString(tagText, t.ID)
		t.write(e, v)
	})
}

func (t *converter) decodeStored(d *decoder, it *item, to reflect.Value) {
	if it.expect(tagList, t).word != 2 {
		t.decodeNothing(d, it, to)
	}
	id := string(d.next().expect(tagText, t).bytes())
	of := typeByID(id)
	if of == nil {
		refuse(statusWrongType, "holds a %.200s, which this library lacks", id)
	}
	t.hold(dynamicConverter(of), d, d.next(), to)
}

// typeByID also composes slices, maps and pointers of the types that Python knows.
func typeByID(id string) reflect.Type {
	if t := byID[id]; t != nil {
		return t.of
	}
	if strings.Count(id, "[")+strings.Count(id, "*") > mostLevels {
		return nil
	}
	if rest, is := strings.CutPrefix(id, "*"); is {
		if elem := typeByID(rest); elem != nil {
			return reflect.PointerTo(elem)
		}
	} else if first, rest, is := strings.Cut(id, "]"); is {
		elem, key := typeByID(rest), byID[strings.TrimPrefix(first, "map[")]
		if elem != nil && first == "[" {
			return reflect.SliceOf(elem)
		} else if elem != nil && key != nil && key.of.Comparable() {
			return reflect.MapOf(key.of, elem)
		}
	}
	return nil
}

// refuseType says why a value cannot be assigned.
func refuseType(given, wanted reflect.Type) {
	if wanted.Kind() == reflect.Interface {
		for method := range wanted.Methods() {
			if _, has := given.MethodByName(method.Name); !has && method.IsExported() {
				refuse(statusWrongType, "cannot take a %s, which has no method %s", given, method.Name)
			}
		}
	}
	refuse(statusWrongType, "cannot take a %s where a %s is needed", given, wanted)
}
