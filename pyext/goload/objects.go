package goload

import (
	"context"
	"reflect"
)

// provenance says how an object came to Python, which decides whether an
// interface is given its pointer or its value.
type provenance int

const (
	fromPlace provenance = iota // a field, a variable, or made by Python
	fromCopy
	fromPointer
	fromInterface // which held it by value
)

// object is a Go value that Python refers to, by a handle.
type object struct {
	class *converter
	// pointer is to a value of the class's type.
	pointer    reflect.Value
	provenance provenance
	monitor    *monitor
	holdsMap   bool
	identity   identity
	// madeBy is the serial of the call that first returned it, or zero.
	madeBy uint64
	// references counts the times that Python has been given the handle.
	references int64
	cancel     context.CancelFunc
}

type identity struct {
	class   *converter
	of      reflect.Type
	address uintptr
}

// The table of objects, under mu. No object has handle zero.
var (
	objects = make([]*object, 1)
	vacant  []int64
	handles = map[identity]int64{}
)

// boxed returns a pointer to a copy.
func boxed(v reflect.Value) reflect.Value {
	box := reflect.New(v.Type())
	box.Elem().Set(v)
	return box
}

func (t *converter) asReference() {
	t.Kind, t.nilable, t.Elem = kindReference, true, converterOf(t.of.Elem())
	t.decode = func(d *decoder, it *item, to reflect.Value) {
		to.Set(reflect.New(t.Elem.of))
		t.Elem.readItem(d, it, to.Elem())
	}
	t.encode = func(e *encoder, v reflect.Value) {
		switch {
		case !t.Elem.HasObjects:
			t.encodeOpaque(e, v)
		case t.Elem.Kind == kindInterface && e.exact:
			refuse(statusWrongType, "holds a pointer to an interface")
		case t.Elem.IsError && t.of.Implements(errorType) && !e.exact:
			e.putError(v.Interface().(error))
		default:
			e.putObject(t.Elem, v.Convert(reflect.PointerTo(t.Elem.of)), fromPointer)
		}
	}
}

func (t *converter) encodeCopy(e *encoder, v reflect.Value) {
	switch {
	case !t.HasObjects:
		t.encodeOpaque(e, v)
	case t.IsError && !e.exact:
		box := boxed(v)
		if t.of.Implements(errorType) {
			box = box.Elem()
		}
		e.putError(box.Interface().(error))
	default:
		e.putObject(t, boxed(v), fromCopy)
	}
}

// encodeOpaque makes an object that Python can only hand back.
func (t *converter) encodeOpaque(e *encoder, v reflect.Value) {
	if e.exact {
		refuse(statusWrongType, "holds a %s", t.Go)
	}
	e.putOpaque(v.Interface())
}

func (e *encoder) putOpaque(value any) *object {
	return e.putObject(anyConverter, reflect.ValueOf(&value), fromInterface)
}

// putObject gives the same handle for as long as Python holds the same pointer.
func (e *encoder) putObject(class *converter, pointer reflect.Value, from provenance) *object {
	id, dynamic := identity{class, nil, pointer.Pointer()}, class
	if held := pointer.Elem(); class.Kind == kindInterface && from != fromPointer && !held.IsNil() {
		dynamic = dynamicConverter(held.Elem().Type())
		if held.Elem().Kind() == reflect.Pointer {
			id.of, id.address = held.Elem().Type(), held.Elem().Pointer()
		}
	}
	mu.Lock()
	defer mu.Unlock()
	handle := handles[id]
	if handle == 0 {
		o := &object{class: class, pointer: pointer, provenance: from, identity: id, holdsMap: dynamic.holdsMap, madeBy: e.serial}
		switch {
		case dynamic.synchronized:
		case e.monitor != nil:
			o.monitor = e.monitor
		case e.mapMonitor != nil && o.holdsMap:
			o.monitor = e.mapMonitor
		default:
			o.monitor = new(monitor)
		}
		if last := len(vacant) - 1; last >= 0 {
			handle, vacant = vacant[last], vacant[:last]
		} else {
			handle, objects = int64(len(objects)), append(objects, nil)
		}
		objects[handle] = o
		// Values of no size may all have one address.
		if class.of.Size() > 0 || from == fromPointer {
			handles[id] = handle
		}
	}
	objects[handle].references++
	e.items = append(e.items, item{tag: tagObject, typ: class.number, word: handle})
	return objects[handle]
}

func release(handle, references int64) {
	mu.Lock()
	o := objects[handle]
	o.references -= references
	gone := o.references == 0
	if gone {
		if handles[o.identity] == handle {
			delete(handles, o.identity)
		}
		objects[handle], vacant = nil, append(vacant, handle)
	}
	mu.Unlock()
	leftovers.dropped.Store(true)
	if gone && o.cancel != nil {
		o.cancel()
	}
}

// findObjects looks up the handles in a stream. It needs mu.
func (d *decoder) findObjects() {
	for i := range d.items {
		if it := &d.items[i]; it.tag == tagObject {
			d.objects = append(d.objects, objects[it.word])
			it.word = int64(len(d.objects) - 1)
		}
	}
}

func (o *object) assignTo(to reflect.Value) {
	wanted := to.Type()
	if o.pointer.Type() == wanted {
		to.Set(o.pointer)
		return
	}
	first, second := o.pointer, o.pointer.Elem()
	switch {
	case o.class.Kind == kindInterface && o.provenance != fromPointer:
		if first = second.Elem(); !first.IsValid() {
			return
		}
	case o.prefersValue(wanted):
		first, second = second, first
	}
	switch {
	case first.Type().AssignableTo(wanted):
		to.Set(first)
	case second.Type().AssignableTo(wanted):
		to.Set(second)
	default:
		refuseType(first.Type(), wanted)
	}
}

// prefersValue guesses what a Go programmer would put in an interface.
func (o *object) prefersValue(wanted reflect.Type) bool {
	switch {
	case o.provenance == fromPointer || o.provenance == fromInterface:
		return o.provenance == fromInterface
	case o.class.Kind != kindStruct:
		return true
	case wanted.Kind() == reflect.Interface && wanted.NumMethod() > 0:
		return o.class.of.NumMethod() == o.pointer.Type().NumMethod()
	}
	return o.provenance == fromCopy // and otherwise such as json.Unmarshal can write to it
}
