// Package goload is the half of nd.go.load that is linked into a user's library.
// It describes the packages in it, converts arguments and results, and holds the
// objects that Python refers to. Only the glue that cmd/genglue writes may import
// it. It is no part of the public API.
package goload

import (
	"encoding/json"
	"reflect"
	"sync"
)

// These let the glue do without any predeclared name, which a package main may have taken.
type (
	// Any is any.
	Any = any
	// Values point to a call's arguments, and then to its results.
	Values = []any
	// Thunk calls one function without reflection.
	Thunk = func(Values)
	// Members are those of one package.
	Members = []Member
)

// Library is what the glue offers.
type Library struct {
	// Packages are in the order of the notes' packages.
	Packages []Members
	// Related are zero-length arrays of further types that interfaces may hold.
	Related Values
	// Direct returns nil for a signature that it does not know.
	Direct func(function any) Thunk
	// Notes is JSON, with what reflection cannot tell.
	Notes string
}

// Member is an exported name. One of Func, Type, Var and Const is set.
type Member struct {
	Name string
	Func any
	// Instance names the type arguments of a generic Func.
	Instance string
	// Type is a zero-length array of the type.
	Type any
	// Var is a pointer to the variable.
	Var any
	// Const is set only for a constant that is an error.
	Const any
}

// note is what the source says of a declaration. Its key is the path of its
// package, its name, and for a field or method its type's name between those.
type note struct {
	Doc       string   `json:"doc,omitempty"`
	Signature string   `json:"signature,omitempty"`
	Names     []string `json:"names,omitempty"`
	// Escapes has the compiler's verdict on each parameter.
	Escapes  []escape `json:"escapes,omitempty"`
	Promoted bool     `json:"promoted,omitempty"`
	// Constants are the names and values of an integer type's.
	Constants [][2]string `json:"constants,omitempty"`
}

type packageDescription struct {
	Name      string          `json:"name"`
	Path      string          `json:"path"`
	Doc       string          `json:"doc"`
	Constants json.RawMessage `json:"constants,omitempty"`
	Unbound   json.RawMessage `json:"unbound,omitempty"`
	Functions []*function     `json:"functions,omitempty"`
	Types     []typeName      `json:"types,omitempty"`
	Variables []*attribute    `json:"variables,omitempty"`
	Sentinels []*sentinel     `json:"sentinels,omitempty"`
}

type typeName struct {
	Name string     `json:"name"`
	Type *converter `json:"type"`
}

var (
	offered Library
	source  struct {
		Packages []*packageDescription `json:"packages"`
		Notes    map[string]note       `json:"notes"`
		// KeepsPull says that an iter.Pull may outlive the call that made it.
		KeepsPull bool `json:"keeps_pull"`
	}
	// binding waits for the first use, by when every init function of the user's has run.
	binding sync.Once
)

// Offer makes a library's packages usable from Python.
func Offer(l Library) { offered = l }

// bind numbers the types and functions. A forked child starts the library afresh,
// and must arrive at the same numbers.
func bind() {
	if err := json.Unmarshal([]byte(offered.Notes), &source); err != nil {
		panic(err)
	}
	bindCommonTypes()
	for i, members := range offered.Packages {
		for _, m := range members {
			source.Packages[i].add(m)
		}
	}
	for _, related := range offered.Related {
		converterOf(reflect.TypeOf(related).Elem())
	}
	bindClasses()
}

func (p *packageDescription) add(m Member) {
	n := source.Notes[p.Path+"."+m.Name]
	switch {
	case m.Func != nil:
		f := bindFunction(m.Name, n, reflect.ValueOf(m.Func))
		f.Instance = m.Instance
		p.Functions = append(p.Functions, f)
	case m.Type != nil:
		p.Types = append(p.Types, typeName{m.Name, converterOf(reflect.TypeOf(m.Type).Elem())})
	case m.Const != nil:
		p.Sentinels = append(p.Sentinels, bindSentinel(m.Name, n, reflect.ValueOf(m.Const)))
	default:
		variable := reflect.ValueOf(m.Var).Elem()
		if variable.Type().Implements(errorType) {
			if s := bindSentinel(m.Name, n, variable); s.value() != nil {
				p.Sentinels = append(p.Sentinels, s)
				return
			}
		}
		find := func(*call) reflect.Value { return variable }
		p.Variables = append(p.Variables, bindAttribute(m.Name, n, variable.Type(), nil, find))
	}
}

// describe gives the JSON that python/ndbridge/go/_description.py spells out.
func describe() ([]byte, error) {
	binding.Do(bind)
	described := make([]*typeDescription, len(numbered))
	for i, t := range numbered {
		described[i] = &t.typeDescription
	}
	return json.Marshal(map[string]any{"packages": source.Packages, "types": described})
}
