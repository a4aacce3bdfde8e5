package main

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// note is as in package goload.
type note struct {
	Doc       string      `json:"doc,omitempty"`
	Signature string      `json:"signature,omitempty"`
	Names     []string    `json:"names,omitempty"`
	Escapes   []int       `json:"escapes,omitempty"`
	Promoted  bool        `json:"promoted,omitempty"`
	Constants [][2]string `json:"constants,omitempty"`

	parameters []parameter
}

// survey makes notes on everything that the offered packages' signatures and fields reach.
type survey struct {
	notes   map[string]*note
	files   map[string][]string
	sources map[string]declarations
	visited map[*types.TypeName]bool
	// undecided are the functions whose escapes matter, by import path.
	undecided map[string][]*note
}

func newSurvey(files map[string][]string) *survey {
	return &survey{
		notes: map[string]*note{}, files: files, sources: map[string]declarations{},
		visited: map[*types.TypeName]bool{}, undecided: map[string][]*note{},
	}
}

// pathOf is as reflection gives it.
func pathOf(p *types.Package) string {
	if p.Name() == "main" {
		return "main"
	}
	return p.Path()
}

func keyOf(o types.Object) string { return pathOf(o.Pkg()) + "." + o.Name() }

func (s *survey) declarationsOf(p *types.Package) declarations {
	if p == nil {
		return nil
	}
	if s.sources[p.Path()] == nil {
		s.sources[p.Path()] = readDeclarations(s.files[p.Path()])
	}
	return s.sources[p.Path()]
}

func (s *survey) docOf(o types.Object) string { return s.declarationsOf(o.Pkg())[o.Name()].doc }

func (s *survey) addFunction(key string, f *types.Func) *note {
	f = f.Origin()
	name, signature := f.Name(), f.Signature()
	if signature.Recv() != nil {
		if owner := namedIn(signature.Recv().Type()); owner != nil {
			name = owner.Obj().Name() + "." + name
		}
	}
	d := s.declarationsOf(f.Pkg())[name]
	n := &note{Doc: d.doc, Signature: d.signature, Names: namesOf(signature), parameters: d.parameters}
	// The compiler's verdict on a generic function holds only for the instances that it saw.
	generic := signature.TypeParams() != nil || signature.RecvTypeParams() != nil
	if d.parameters != nil && !generic && mayKeep(signature) {
		s.undecided[f.Pkg().Path()] = append(s.undecided[f.Pkg().Path()], n)
	}
	s.notes[key] = n
	s.reach(signature)
	return n
}

// namesOf calls a parameter with no name by its position.
func namesOf(signature *types.Signature) (names []string) {
	for p := range signature.Params().Variables() {
		if p.Name() == "" || p.Name() == "_" {
			names = append(names, fmt.Sprintf("_%d", len(names)+1))
		} else {
			names = append(names, p.Name())
		}
	}
	return names
}

// mayKeep reports whether a call is given slices or callbacks, and involves more
// than numbers. Only then is the compiler's verdict worth asking for.
func mayKeep(signature *types.Signature) bool {
	parameters := slices.Collect(signature.Params().Variables())
	lent := slices.ContainsFunc(parameters, func(v *types.Var) bool {
		switch v.Type().Underlying().(type) {
		case *types.Slice, *types.Signature:
			return true
		}
		return false
	})
	rich := slices.ContainsFunc(slices.AppendSeq(parameters, signature.Results().Variables()), func(v *types.Var) bool {
		t := v.Type().Underlying()
		if slice, is := t.(*types.Slice); is {
			t = slice.Elem().Underlying()
		}
		_, basic := t.(*types.Basic)
		return !basic && v.Type().String() != "error" && v.Type().String() != "*"+bridgePath+".Array"
	})
	return lent && (rich || signature.Recv() != nil)
}

// namedIn gives T for T or *T.
func namedIn(t types.Type) *types.Named {
	if pointer, is := types.Unalias(t).(*types.Pointer); is {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

func (s *survey) reach(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			s.reach(argument)
		}
		s.addType(t.Origin())
	case *types.Map:
		s.reach(t.Key())
		s.reach(t.Elem())
	case interface{ Elem() types.Type }:
		s.reach(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			s.reach(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				s.reach(field.Type())
			}
		}
	}
}

func (s *survey) addType(t *types.Named) {
	name := t.Obj()
	if s.visited[name] || name.Pkg() == nil || keyOf(name) == bridgePath+".Array" {
		return
	}
	s.visited[name] = true
	key := keyOf(name)
	n := &note{Doc: s.docOf(name), Constants: constantsOf(t)}
	if signature, is := t.Underlying().(*types.Signature); is {
		n.Names = namesOf(signature)
	}
	s.notes[key] = n
	s.addFields(key, t, map[*types.Named]bool{})
	s.reach(t.Underlying())
	var receiver types.Type = t
	if !types.IsInterface(t) {
		receiver = types.NewPointer(t)
	}
	for selection := range types.NewMethodSet(receiver).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			s.addFunction(key+"."+method.Name(), method).Promoted = len(selection.Index()) > 1
		}
	}
}

// addFields takes in promoted fields after those that may hide them.
func (s *survey) addFields(key string, owner *types.Named, seen map[*types.Named]bool) {
	if owner == nil || seen[owner] {
		return
	}
	seen[owner] = true
	fields, is := owner.Underlying().(*types.Struct)
	if !is {
		return
	}
	for field := range fields.Fields() {
		if at := key + "." + field.Name(); field.Exported() && s.notes[at] == nil {
			s.notes[at] = &note{Doc: s.declarationsOf(owner.Obj().Pkg())[owner.Obj().Name()+"."+field.Name()].doc}
		}
	}
	for field := range fields.Fields() {
		if field.Embedded() {
			s.addFields(key, namedIn(field.Type()), seen)
		}
	}
}

// exported lists a package's names in the order of its source.
func exported(p *types.Package) (found []types.Object) {
	for _, name := range p.Scope().Names() {
		if o := p.Scope().Lookup(name); o.Exported() {
			found = append(found, o)
		}
	}
	slices.SortStableFunc(found, func(a, b types.Object) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return found
}

func isInteger(t types.Type) bool {
	basic, is := t.Underlying().(*types.Basic)
	return is && basic.Info()&types.IsInteger != 0
}

func constantsOf(t *types.Named) (constants [][2]string) {
	if !isInteger(t) {
		return nil
	}
	for _, o := range exported(t.Obj().Pkg()) {
		if c, is := o.(*types.Const); is && types.Identical(c.Type(), t) {
			constants = append(constants, [2]string{c.Name(), c.Val().ExactString()})
		}
	}
	return constants
}

func isImportable(p *types.Package) bool {
	elements := strings.Split(p.Path(), "/")
	return p.Name() != "main" && !slices.Contains(elements, "internal") && !slices.Contains(elements, "vendor")
}
