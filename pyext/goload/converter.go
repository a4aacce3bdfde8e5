package goload

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
)

// kind says how the values of a type cross. Python has a converter for each.
type kind string

const (
	kindNumber    kind = "number"
	kindString    kind = "string"
	kindBytes     kind = "bytes"
	kindTime      kind = "time"
	kindSlice     kind = "slice" // of numbers
	kindArray     kind = "array" // *bridge.Array
	kindList      kind = "list"
	kindTuple     kind = "tuple"
	kindMap       kind = "map"
	kindStruct    kind = "struct"
	kindReference kind = "reference" // a pointer to a type that has objects
	kindPointer   kind = "pointer"   // any other pointer
	kindInterface kind = "interface"
	kindFunc      kind = "func"
	kindIterator  kind = "iterator"
	kindChannel   kind = "channel"
	kindUnbound   kind = "unbound"
)

// converter carries the values of one type, and is composed of those of its parts.
type converter struct {
	typeDescription
	of reflect.Type
	// number is -1 for a type that was first met in an interface, at run time.
	number int32
	// decode is not given nil or an object, and encode is not given nil.
	decode func(d *decoder, it *item, to reflect.Value)
	encode func(e *encoder, v reflect.Value)
	// encodeData writes a copy of what an object holds.
	encodeData func(e *encoder, v reflect.Value)
	// wordTag, unless nil, is that of the items whose word is the very value.
	wordTag int32
	// nilable types take None.
	nilable bool
	// synchronized types need no monitor.
	synchronized bool
	// holdsMap marks the types in which a data race is sure to be fatal.
	holdsMap     bool
	fieldsByName map[string]*attribute
}

type typeDescription struct {
	Kind kind   `json:"kind"`
	Go   string `json:"go"`
	// ID names the type in pickles.
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Package string `json:"package,omitempty"`
	Doc     string `json:"doc,omitempty"`

	DType    dtype.DType `json:"dtype,omitempty"`
	ReadOnly bool        `json:"read_only,omitempty"`
	Elem     *converter  `json:"elem,omitempty"`
	Key      *converter  `json:"key,omitempty"`
	Length   int         `json:"length,omitempty"`
	Call     *signature  `json:"call,omitempty"`
	// Yields are the values of one step of an iterator.
	Yields []*converter `json:"yields,omitempty"`
	// Source is the function type as which Python offers an iterable or a file, or the
	// slice type as which it lends a pointer's number.
	Source *converter `json:"source,omitempty"`

	// HasObjects says that Python can hold a Go value of the type.
	HasObjects bool `json:"has_objects,omitempty"`
	// Wrapped says that results are instances of its class, and not plain data.
	Wrapped      bool                 `json:"wrapped,omitempty"`
	IsError      bool                 `json:"is_error,omitempty"`
	Constants    [][2]string          `json:"constants,omitempty"`
	Fields       []*attribute         `json:"fields,omitempty"`
	Methods      []*function          `json:"methods,omitempty"`
	Operations   map[string]*function `json:"operations,omitzero"`
	Implementers []*converter         `json:"implementers,omitempty"`
	// Encoding is how objects pickle, and Hidden a field that prevents it.
	Encoding encodingName `json:"encoding,omitempty"`
	Hidden   string       `json:"hidden,omitempty"`
}

// MarshalJSON makes a description refer to types by number.
func (t *converter) MarshalJSON() ([]byte, error) {
	return strconv.AppendInt(nil, int64(t.number), 10), nil
}

var (
	arrayType   = reflect.TypeFor[*bridge.Array]()
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
	timeType    = reflect.TypeFor[time.Time]()

	converters   = map[reflect.Type]*converter{}
	convertersMu sync.Mutex
	// numbered and byID hold the types that Python knows. They are complete once sealed.
	numbered []*converter
	byID     = map[string]*converter{}
	sealed   bool

	anyConverter, bytesConverter, errorConverter, intConverter *converter
)

func converterFor[T any]() *converter { return converterOf(reflect.TypeFor[T]()) }

// bindCommonTypes makes sure of the types that Python's own values have in an any.
func bindCommonTypes() {
	anyConverter, errorConverter = converterFor[any](), converterFor[error]()
	intConverter, bytesConverter = converterFor[int](), converterFor[rawBytes]()
	for _, example := range []any{
		[]int8{}, []int16{}, []int32{}, []int64{}, []uint8{}, []uint16{}, []uint32{}, []uint64{},
		[]bool{}, []uint{}, []float32{}, []float64{}, []complex64{}, []complex128{},
		[]any{}, map[string]any{}, map[any]any{}, time.Time{}, time.Second, (*bridge.Array)(nil),
	} {
		converterOf(reflect.TypeOf(example))
	}
}

// dynamicConverter is converterOf for use during a call.
func dynamicConverter(of reflect.Type) *converter {
	convertersMu.Lock()
	defer convertersMu.Unlock()
	return converterOf(of)
}

func converterOf(of reflect.Type) *converter {
	if t := converters[of]; t != nil {
		return t
	}
	t := &converter{of: of, number: -1}
	t.Go, t.ID = strings.ReplaceAll(of.String(), "interface {}", "any"), idOf(of)
	t.Name, t.Package = of.Name(), of.PkgPath()
	converters[of] = t
	if !sealed {
		t.number, numbered, byID[t.ID] = int32(len(numbered)), append(numbered, t), t
		n := t.note("")
		t.Doc, t.Constants = n.Doc, n.Constants
		t.HasObjects = hasObjects(of)
		t.IsError = t.Name != "" && (of.Implements(errorType) || reflect.PointerTo(of).Implements(errorType))
	}
	t.synchronized, t.holdsMap = isSynchronized(of), holdsMap(of, map[reflect.Type]bool{})
	t.compose()
	return t
}

func (t *converter) compose() {
	switch k := t.of.Kind(); {
	case t.of == arrayType:
		t.asArray()
	case t.of == timeType:
		t.asTime()
	case dtypes[k] != dtype.None:
		t.asNumber()
	case k == reflect.String:
		t.asString()
	case k == reflect.Slice && dtypes[t.of.Elem().Kind()] != dtype.None:
		t.asSlice()
	case k == reflect.Slice:
		t.asList()
	case k == reflect.Array:
		t.asTuple()
	case k == reflect.Map:
		t.asMap()
	case k == reflect.Struct:
		t.asStruct()
	case k == reflect.Interface:
		t.asInterface()
	case k == reflect.Func:
		t.asFunc()
	case k == reflect.Chan:
		t.asChannel()
	case k == reflect.Pointer && hasObjects(t.of.Elem()):
		t.asReference()
	case k == reflect.Pointer && (t.of.Elem().Kind() != reflect.Pointer || t.of.Elem().Name() == ""):
		t.asPointer()
	default:
		t.Kind, t.decode, t.encode = kindUnbound, t.decodeNothing, t.encodeOpaque
	}
}

func hasObjects(of reflect.Type) bool {
	switch of.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan:
		return true
	case reflect.Struct, reflect.Slice, reflect.Array, reflect.Map:
		return of.Name() != "" && of != timeType && !isReadOnly(of)
	}
	return false
}

func (t *converter) hasMethods() bool { return reflect.PointerTo(t.of).NumMethod() > 0 }

// note gives the type's own, or that of a member.
func (t *converter) note(member string) note {
	name, _, _ := strings.Cut(t.Name, "[")
	return source.Notes[strings.TrimSuffix(t.Package+"."+name+"."+member, ".")]
}

func idOf(of reflect.Type) string {
	switch k := of.Kind(); {
	case of.PkgPath() != "":
		return of.PkgPath() + "." + of.Name()
	case k == reflect.Pointer:
		return "*" + idOf(of.Elem())
	case k == reflect.Slice:
		return "[]" + idOf(of.Elem())
	case k == reflect.Map:
		return "map[" + idOf(of.Key()) + "]" + idOf(of.Elem())
	}
	return strings.ReplaceAll(of.String(), "interface {}", "any")
}

// read fills a value, which must be zero unless it is a struct.
func (t *converter) read(d *decoder, to reflect.Value) { t.readItem(d, d.next(), to) }

func (t *converter) readItem(d *decoder, it *item, to reflect.Value) {
	switch {
	case it.tag == tagObject:
		d.objects[it.word].assignTo(to)
	case it.tag != tagNil || !t.nilable:
		t.decode(d, it, to)
	}
}

// take reads into a new value.
func (t *converter) take(d *decoder) reflect.Value {
	v := reflect.New(t.of).Elem()
	t.read(d, v)
	return v
}

func (t *converter) write(e *encoder, v reflect.Value) {
	if t.nilable && v.IsNil() && (t.Kind != kindSlice || e.exact) {
		e.put(tagNil, 0)
	} else {
		t.encode(e, v)
	}
}

func (t *converter) decodeNothing(*decoder, *item, reflect.Value) {
	refuse(statusWrongType, "holds a value that is no %s", t.Go)
}

// parts are the converters that this one calls.
func (t *converter) parts() []*converter {
	switch {
	case t.Call != nil:
		return append(t.Call.Parameters[:len(t.Call.Parameters):len(t.Call.Parameters)], t.Call.Results...)
	case t.Key != nil:
		return []*converter{t.Key, t.Elem}
	case t.Elem != nil:
		return []*converter{t.Elem}
	case t.Kind == kindStruct && t.Name == "":
		parts := make([]*converter, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = field.Type
		}
		return parts
	}
	return nil
}

// contains reports whether the type or any part of it matches.
func (t *converter) contains(matches func(*converter) bool) bool {
	seen := map[*converter]bool{t: true}
	for queue := []*converter{t}; len(queue) > 0; queue = queue[1:] {
		if matches(queue[0]) {
			return true
		}
		for _, part := range queue[0].parts() {
			if !seen[part] {
				seen[part], queue = true, append(queue, part)
			}
		}
	}
	return false
}

func isUnbound(t *converter) bool { return t.Kind == kindUnbound }

// isLive reports whether Python and Go go on sharing a value once it has crossed.
func isLive(t *converter) bool {
	return t.HasObjects && t.Kind != kindSlice && (t.Wrapped || t.Kind == kindStruct) || t.Kind == kindReference
}
