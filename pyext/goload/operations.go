package goload

// The operations behind Python's protocols, for the types that have objects.

import (
	"hash/maphash"
	"reflect"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ndbridge/bridge"
	"ndbridge/internal/array"
	"ndbridge/internal/dtype"
)

// takingSelf is the signature of an operation on an object.
func (t *converter) takingSelf(others ...*converter) signature {
	self := t
	if t.Kind != kindInterface {
		self = converterOf(reflect.PointerTo(t.of))
	}
	return signature{Parameters: append([]*converter{self}, others...)}
}

func (t *converter) addOperation(name string, s signature, run func(*call)) {
	t.Operations[name] = operation(t, name, s, run)
}

func (t *converter) bindOperations() {
	t.Operations = map[string]*function{}
	switch t.Kind {
	case kindIterator:
		t.bindIteration()
		fallthrough
	case kindFunc:
		f := newFunction(t, "call", t.note(""), withReceiver(t.of, t.of))
		t.Operations[f.Name] = f.running(func(c *call) { c.reflectively(c.values[0], 1) })
	case kindChannel:
		if t.of.ChanDir()&reflect.RecvDir != 0 {
			t.bindReceiving()
		}
	case kindSlice, kindList, kindTuple, kindMap:
		t.bindElements()
	case kindStruct:
		t.bindEquality()
	}
	if t.Name != "" && t.Kind != kindInterface && t.Kind != kindChannel {
		t.bindConstruction()
		t.bindState()
	}
	t.bindStreams()
	t.bindMatrix()
}

func (t *converter) bindConstruction() {
	t.addOperation("new", signature{}, func(c *call) {
		pointer := reflect.New(t.of)
		if t.Kind == kindMap {
			pointer.Elem().Set(reflect.MakeMap(t.of))
		}
		c.out.putObject(t, pointer, fromPlace)
	})
	t.addOperation("assign", t.takingSelf(t), func(c *call) {
		if self := c.self(); t.Kind == kindStruct {
			c.read(1, self)
		} else {
			self.Set(c.take(1))
		}
		c.shareMonitor()
	})
}

// bindElements leaves a missing key or index to Python, by giving None.
func (t *converter) bindElements() {
	key := intConverter
	if t.Kind == kindMap {
		key = t.Key
	}
	element := func(self, at reflect.Value) reflect.Value {
		if t.Kind == kindMap {
			return self.MapIndex(at)
		}
		if i := int(at.Int()); -self.Len() <= i && i < self.Len() {
			return self.Index((i + self.Len()) % self.Len())
		}
		return reflect.Value{}
	}
	t.addOperation("data", t.takingSelf(), func(c *call) { t.encodeData(&c.out, c.self()) })
	t.addOperation("len", t.takingSelf(), func(c *call) { c.out.put(tagInt, int64(c.self().Len())) })
	t.addOperation("get", t.takingSelf(key), func(c *call) {
		if found := element(c.self(), c.take(1)); found.IsValid() {
			c.out.put(tagTuple, 1)
			t.Elem.write(&c.out, found)
		}
	})
	t.addOperation("set", t.takingSelf(key, t.Elem), func(c *call) {
		self, at, value := c.self(), c.take(1), c.take(2)
		if t.Kind == kindMap {
			self.SetMapIndex(at, value)
		} else if found := element(self, at); found.IsValid() {
			found.Set(value)
		} else {
			return
		}
		c.out.putBool(true)
	})
	if t.Kind == kindMap {
		t.addOperation("delete", t.takingSelf(key), func(c *call) {
			self, at := c.self(), c.take(1)
			c.out.putBool(self.MapIndex(at).IsValid())
			self.SetMapIndex(at, reflect.Value{})
		})
	}
}

var hashSeed = maphash.MakeSeed()

// bindEquality makes a struct that Go treats as a value, such as a point, compare as one.
// One that Go gave as a pointer is equal only to itself, as it is in Go.
func (t *converter) bindEquality() {
	if !t.of.Comparable() || !isRecord(t.of, t.of.NumMethod() > 0) || hasMutators(t.of) {
		return
	}
	comparand := func(c *call) any {
		o := c.object()
		if o.provenance == fromPointer {
			return o.pointer.Interface()
		}
		return o.pointer.Elem().Interface()
	}
	t.addOperation("equals", t.takingSelf(t), func(c *call) {
		a, b := comparand(c), comparand(c)
		c.out.putBool(a == b)
	})
	t.addOperation("hash", t.takingSelf(), func(c *call) {
		c.out.put(tagInt, int64(maphash.Comparable(hashSeed, comparand(c))))
	})
}

// isRecord reports whether a type is made of numbers and strings alone. An opaque
// one, such as netip.Addr, may have hidden fields, and pointers among those.
func isRecord(of reflect.Type, opaque bool) bool {
	switch of.Kind() {
	case reflect.Array:
		return isRecord(of.Elem(), opaque)
	case reflect.Struct:
		for field := range of.Fields() {
			pointer := field.Type.Kind() == reflect.Pointer && !field.IsExported()
			if !opaque && !field.IsExported() || !pointer && !isRecord(field.Type, opaque) {
				return false
			}
		}
		return true
	}
	return of.Kind() == reflect.String || dtypes[of.Kind()] != dtype.None
}

// hasMutators looks for pointer methods other than those that any value has for decoding.
func hasMutators(of reflect.Type) bool {
	for method := range reflect.PointerTo(of).Methods() {
		decodes := strings.HasPrefix(method.Name, "Unmarshal") || method.Name == "GobDecode" || method.Name == "Scan"
		if _, byValue := of.MethodByName(method.Name); !byValue && !decodes {
			return true
		}
	}
	return false
}

func (t *converter) bindMatrix() {
	if !t.implements(reflect.TypeFor[mat.Matrix]()) {
		return
	}
	t.addOperation("matrix", t.takingSelf(), func(c *call) {
		a := (*array.Array)(bridge.FromMatrix(t.receiver(c.self()).(mat.Matrix), bridge.CPU()))
		defer a.Release()
		c.out.putArray(a, true)
	})
}
