package goload

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// signature is a function type as Python sees it: without a first context or a last error.
type signature struct {
	Parameters []*converter `json:"parameters,omitempty"`
	Results    []*converter `json:"results,omitempty"`
	Variadic   bool         `json:"variadic,omitempty"`
	Context    bool         `json:"context,omitempty"`
	Fails      bool         `json:"fails,omitempty"`
}

// signatureOf skips the receiver, if there is one, in its search for a context.
func signatureOf(of reflect.Type, receivers int) signature {
	s := signature{Variadic: of.IsVariadic()}
	for i := range of.NumIn() {
		if i == receivers && of.In(i) == contextType {
			s.Context = true
		} else {
			s.Parameters = append(s.Parameters, converterOf(of.In(i)))
		}
	}
	for i := range of.NumOut() {
		if s.Fails = i == of.NumOut()-1 && of.Out(i) == errorType; !s.Fails {
			s.Results = append(s.Results, converterOf(of.Out(i)))
		}
	}
	return s
}

// escape is the compiler's verdict on a parameter, as cmd/genglue encodes it.
type escape int

const (
	escapesToResult escape = 1 << iota
	contentEscapes
	escapesToHeap
)

// function is anything that Python can call: a function, a method, the accessor
// of a field, or an operation behind one of Python's protocols.
type function struct {
	signature
	Number   int      `json:"number"`
	Name     string   `json:"name"`
	Instance string   `json:"instance,omitempty"`
	Doc      string   `json:"doc,omitempty"`
	Source   string   `json:"source,omitempty"`
	Names    []string `json:"names,omitempty"`
	Promoted bool     `json:"promoted,omitempty"`
	Refusal  string   `json:"refusal,omitempty"`
	// Lends says for each parameter whether it gets Python's memory, and not a copy.
	Lends []bool `json:"lends,omitempty"`

	// owner is the type that it is a member of, if any.
	owner *converter
	run   func(*call)
	// of is the type of a Go function, with any receiver first.
	of    reflect.Type
	value reflect.Value
	// releases says that no object takes part, so that an array among the
	// arguments ends with the call, and one among the results passes to Python.
	releases, givesArrays bool
	// lendsAll says that no argument can hold a slice that needs a copy.
	lendsAll bool
	// independent results share nothing with the receiver.
	independent bool
	// monitor guards a package's variable.
	monitor *monitor
	calls   sync.Pool
}

var functions []*function

func register(f *function) *function {
	f.Number, functions = len(functions), append(functions, f)
	return f
}

func (f *function) label() string {
	if f.owner == nil {
		return f.Name
	}
	return f.owner.title() + "." + f.Name
}

func (t *converter) title() string {
	if t.Name == "" {
		return t.Go
	}
	return t.Name
}

func bindFunction(name string, n note, value reflect.Value) *function {
	return newFunction(nil, name, n, value.Type()).calling(value)
}

// newFunction takes the type of a Go function, whose first parameter is the receiver if it has an owner.
func newFunction(owner *converter, name string, n note, of reflect.Type) *function {
	f := register(&function{Name: name, Doc: n.Doc, Source: n.Signature, Promoted: n.Promoted, owner: owner, of: of})
	var escapes []escape
	if owner != nil {
		f.Names, escapes = []string{"self"}, []escape{escapesToHeap}
	}
	receivers := len(f.Names)
	f.signature = signatureOf(of, receivers)
	for i := range of.NumIn() - receivers {
		name, verdict := fmt.Sprintf("_%d", i+1), escapesToHeap
		if i < len(n.Names) {
			name = n.Names[i]
		}
		if i < len(n.Escapes) {
			verdict = n.Escapes[i]
		}
		if i > 0 || !f.Context {
			f.Names, escapes = append(f.Names, name), append(escapes, verdict)
		}
	}
	f.decideLending(escapes)
	f.findRefusal()
	return f
}

func (f *function) decideLending(escapes []escape) {
	live := func(t *converter) bool { return t.contains(isLive) }
	liveResults := slices.ContainsFunc(f.Results, live)
	f.releases = f.owner == nil && !liveResults && !slices.ContainsFunc(f.Parameters, live)
	f.givesArrays = slices.ContainsFunc(f.Results, func(t *converter) bool { return t.Kind == kindArray })
	f.lendsAll = true
	for i, t := range f.Parameters {
		harmless := escape(0)
		if !liveResults {
			harmless |= escapesToResult // which is copied before the call ends
		}
		if t.Kind == kindSlice {
			harmless |= contentEscapes
		}
		hasRows := t.Kind == kindList && t.Elem.Kind == kindSlice
		lends := f.releases && (t.Kind == kindSlice || t.Kind == kindArray || hasRows)
		// An array holds pointers to what a view of it would keep, so its verdict says too little.
		proven := escapes[i]&^harmless == 0 && t.Kind != kindArray
		f.Lends = append(f.Lends, lends || proven)
		sliceless := t.Kind == kindNumber || t.Kind == kindString || i < f.receivers() && t.Kind == kindReference
		f.lendsAll = f.lendsAll && (lends || proven || sliceless)
	}
}

func (f *function) findRefusal() {
	const reason = "Python has nothing like an unsafe.Pointer: add a function that takes or gives a slice"
	for i, t := range f.Results {
		if t.contains(isUnbound) {
			f.Refusal = fmt.Sprintf("result %d has type %s, and %s", i+1, t.Go, reason)
		}
	}
	for i, t := range f.Parameters {
		if (i > 0 || f.owner == nil) && t.contains(isUnbound) {
			f.Refusal = fmt.Sprintf("parameter %s has type %s, and %s", f.Names[i], t.Go, reason)
		}
	}
}

// calling makes f call one Go function.
func (f *function) calling(value reflect.Value) *function {
	f.value = value
	if thunk := offered.Direct(value.Interface()); thunk != nil {
		f.run = func(c *call) {
			c.readArguments()
			thunk(c.pointers)
			c.writeResults()
		}
		return f
	}
	return f.running(func(c *call) { c.reflectively(value, 0) })
}

// running surrounds the call proper with the conversion of its arguments and results.
func (f *function) running(callGo func(*call)) *function {
	f.run = func(c *call) {
		c.readArguments()
		callGo(c)
		c.writeResults()
	}
	return f
}

// operation binds a function that reads its own arguments and writes its own results.
func operation(owner *converter, name string, s signature, run func(*call)) *function {
	names := []string{"self", "value", "other"}
	if owner == nil {
		names = names[1:]
	}
	return register(&function{signature: s, Name: name, Names: names[:len(s.Parameters)], owner: owner, run: run})
}
