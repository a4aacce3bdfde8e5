package goload

import (
	"fmt"
	"reflect"
	"slices"
)

// attribute is a field, or a package's variable.
type attribute struct {
	Name    string     `json:"name"`
	Doc     string     `json:"doc,omitempty"`
	Type    *converter `json:"type"`
	Get     *function  `json:"get,omitempty"`
	Set     *function  `json:"set,omitempty"`
	Refusal string     `json:"refusal,omitempty"`
	// Promoted says that it belongs to an embedded struct.
	Promoted bool `json:"promoted,omitempty"`
	index    []int
}

// bindClasses binds the members of every type, and of those that they reach in turn.
func bindClasses() {
	for i := 0; i < len(numbered); i++ {
		numbered[i].bindClass()
	}
	sealed = true
	for _, t := range numbered {
		if t.IsError && t != errorConverter {
			errorTypes = append(errorTypes, t)
		}
		if t.Kind != kindInterface || t.of.NumMethod() == 0 {
			continue
		}
		for _, other := range numbered {
			if other != t && other.Name != "" && other.implements(t.of) {
				t.Implementers = append(t.Implementers, other)
			}
		}
	}
}

func (t *converter) bindClass() {
	if t.Kind == kindStruct && t.Name != "" {
		t.bindFields()
	}
	switch {
	case t.Kind == kindInterface:
		t.bindInterfaceMethods()
	case t.Kind == kindTime && !slices.ContainsFunc(source.Packages, func(p *packageDescription) bool { return p.Path == "time" }):
	case t.Name != "":
		t.bindMethods()
	}
	if t.HasObjects {
		t.bindOperations()
	}
}

// implements reports whether an object of the class has an interface's methods.
func (t *converter) implements(iface reflect.Type) bool {
	return t.of.Implements(iface) || t.HasObjects && reflect.PointerTo(t.of).Implements(iface)
}

// receiver gives what has the methods of an object, from the value that it points to.
func (t *converter) receiver(self reflect.Value) any {
	if t.Kind == kindInterface {
		return self.Interface()
	}
	return self.Addr().Interface()
}

func (t *converter) bindMethods() {
	for method := range reflect.PointerTo(t.of).Methods() {
		n := t.note(method.Name)
		byValue, exists := t.of.MethodByName(method.Name)
		if !t.HasObjects && exists {
			method = byValue
		}
		f := newFunction(t, method.Name, n, method.Type).calling(method.Func)
		if !t.HasObjects && !exists {
			f.Refusal = fmt.Sprintf("it may change its %s, and Python's is immutable: add a function that returns the new value", t.Go)
		}
		f.independent = method.Name == "Clone"
		t.Methods = append(t.Methods, f)
	}
}

// withReceiver gives a function's type one more parameter, at the front.
func withReceiver(receiver, of reflect.Type) reflect.Type {
	return reflect.FuncOf(slices.AppendSeq([]reflect.Type{receiver}, of.Ins()), slices.Collect(of.Outs()), of.IsVariadic())
}

func (t *converter) bindInterfaceMethods() {
	for method := range t.of.Methods() {
		if method.IsExported() {
			f := newFunction(t, method.Name, t.note(method.Name), withReceiver(t.of, method.Type))
			t.Methods = append(t.Methods, f.running(func(c *call) { c.reflectively(c.values[0].Method(method.Index), 1) }))
		}
	}
}

func (t *converter) bindFields() {
	t.fieldsByName = map[string]*attribute{}
	for _, field := range reflect.VisibleFields(t.of) {
		if _, hidden := reflect.PointerTo(t.of).MethodByName(field.Name); hidden || !field.IsExported() {
			continue
		}
		a := &attribute{Name: field.Name, Type: converterOf(field.Type)}
		if t.HasObjects {
			a = bindAttribute(field.Name, t.note(field.Name), field.Type, t, func(c *call) reflect.Value {
				return fieldOf(c.self(), field.Index)
			})
		}
		a.index, a.Promoted = field.Index, len(field.Index) > 1
		t.Fields, t.fieldsByName[a.Name] = append(t.Fields, a), a
	}
}

// bindAttribute gives a struct, or a container with methods, as a view of its place.
func bindAttribute(name string, n note, of reflect.Type, owner *converter, find func(*call) reflect.Value) *attribute {
	t := converterOf(of)
	a := &attribute{Name: name, Doc: n.Doc, Type: t}
	var self []*converter
	if owner != nil {
		self = owner.takingSelf().Parameters
	}
	isContainer := t.Kind == kindList || t.Kind == kindTuple || t.Kind == kindMap
	isView := t.HasObjects && !t.IsError && (t.Kind == kindStruct || isContainer && t.Wrapped)
	a.Get = operation(owner, name, signature{Parameters: self, Results: []*converter{t}}, func(c *call) {
		if place := find(c); isView && (!t.nilable || !place.IsNil()) {
			c.out.putObject(t, place.Addr(), fromPlace)
		} else {
			t.write(&c.out, place)
		}
	})
	a.Set = operation(owner, name, signature{Parameters: append(slices.Clip(self), t)}, func(c *call) {
		find(c).Set(c.take(len(self)))
	})
	if owner == nil {
		a.Get.monitor = new(monitor)
		a.Set.monitor = a.Get.monitor
	}
	if t.contains(isUnbound) {
		a.Refusal = fmt.Sprintf("it has type %s, and Python has nothing like an unsafe.Pointer", t.Go)
		a.Get.Refusal, a.Set.Refusal = a.Refusal, a.Refusal
	}
	return a
}
