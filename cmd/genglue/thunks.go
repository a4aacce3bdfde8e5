package main

// A call by reflection costs more than all the rest of a crossing, so the glue
// calls the plainer signatures directly.

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Longer signatures would add more to each build than they save in a call.
const mostThunkValues = 8

// spell writes a type as the glue can name it. Identical types are spelled alike.
func (g *glue) spell(t types.Type) (string, bool) {
	predeclared := func(name string) (string, bool) {
		_, taken := g.home[name]
		return name, !taken
	}
	prefixed := func(prefix string, elem types.Type) (string, bool) {
		rest, ok := g.spell(elem)
		return prefix + rest, ok
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() != types.UnsafePointer {
			return predeclared(types.Typ[t.Kind()].Name())
		}
	case *types.Interface:
		return "ndbridge_goload.Any", t.Empty()
	case *types.Slice:
		return prefixed("[]", t.Elem())
	case *types.Pointer:
		return prefixed("*", t.Elem())
	case *types.Map:
		key, ok := g.spell(t.Key())
		whole, alsoOK := prefixed("map["+key+"]", t.Elem())
		return whole, ok && alsoOK
	case *types.Named:
		name := t.Obj()
		if name.Pkg() == nil {
			return predeclared(name.Name())
		}
		arguments, ok := g.spellAll(slices.Collect(t.TypeArgs().Types()))
		if !ok || !name.Exported() || !slices.Contains(g.roots, name.Pkg()) && name.Pkg().Path() != bridgePath {
			break
		}
		if arguments == nil {
			return g.refer(name), true
		}
		return g.refer(name) + "[" + strings.Join(arguments, ", ") + "]", true
	}
	return "", false
}

func (g *glue) spellAll(all []types.Type) (spelled []string, ok bool) {
	for _, t := range all {
		one, ok := g.spell(t)
		if !ok {
			return nil, false
		}
		spelled = append(spelled, one)
	}
	return spelled, true
}

// addThunk takes a method's receiver, which becomes the first parameter, or nil.
func (g *glue) addThunk(receiver types.Type, signature *types.Signature) {
	var all []types.Type
	if receiver != nil {
		all = append(all, receiver)
	}
	for _, v := range slices.AppendSeq(slices.Collect(signature.Params().Variables()), signature.Results().Variables()) {
		all = append(all, v.Type())
	}
	spelled, ok := g.spellAll(all)
	if !ok || signature.Variadic() || len(all) > mostThunkValues {
		return
	}
	places := make([]string, len(all))
	for i, t := range spelled {
		places[i] = fmt.Sprintf("*v[%d].(*%s)", i, t)
	}
	count := len(all) - signature.Results().Len()
	statement := "f(" + strings.Join(places[:count], ", ") + ")"
	if count < len(all) {
		statement = strings.Join(places[count:], ", ") + " = " + statement
	}
	g.thunks[fmt.Sprintf("func(%s) (%s)", strings.Join(spelled[:count], ", "), strings.Join(spelled[count:], ", "))] = statement
}

// direct writes the function that finds a thunk for a function.
func (g *glue) direct() string {
	g.addThunk(nil, types.NewSignatureType(nil, nil, nil, nil, nil, false)) // Go wants f used
	var out strings.Builder
	out.WriteString("\nfunc ndbridge_direct(function ndbridge_goload.Any) (thunk ndbridge_goload.Thunk) {\n")
	out.WriteString("\tswitch f := function.(type) {\n")
	for _, signature := range slices.Sorted(maps.Keys(g.thunks)) {
		fmt.Fprintf(&out, "\tcase %s:\n\t\tthunk = func(v ndbridge_goload.Values) { %s }\n", signature, g.thunks[signature])
	}
	out.WriteString("\t}\n\treturn thunk\n}\n")
	return out.String()
}
