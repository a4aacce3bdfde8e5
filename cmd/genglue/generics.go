package main

import (
	"go/types"
	"slices"
	"strings"
)

var anyType = types.Universe.Lookup("any").Type()

// candidates are the type arguments to try, in the order in which Python prefers
// them. The first few are also tried in pairs.
var candidates = []types.Type{
	types.Typ[types.Float64], types.Typ[types.Int64], types.Typ[types.Float32], types.Typ[types.Int32],
	types.Typ[types.String], anyType,
	types.Typ[types.Int16], types.Typ[types.Int8],
	types.Typ[types.Uint64], types.Typ[types.Uint32], types.Typ[types.Uint16], types.Typ[types.Uint8],
	types.Typ[types.Complex128], types.Typ[types.Complex64],
}

const pairedCandidates = 6

// standIns are tried where a constraint has no room for a candidate.
var standIns = map[types.Type]types.Type{
	types.Typ[types.Int64]: types.Typ[types.Int], types.Typ[types.Uint64]: types.Typ[types.Uint],
}

type instance struct {
	// label names the arguments that do not follow from the others.
	label     string
	arguments []types.Type
	signature *types.Signature
}

// instancesOf lists the instantiations of a generic function that satisfy its constraints.
func instancesOf(generic *types.Signature) (instances []instance) {
	var free []*types.TypeParam
	for p := range generic.TypeParams().TypeParams() {
		if shapeOf(p) == nil {
			free = append(free, p)
		}
	}
	for _, choice := range choices(len(free)) {
		found, ok := instantiate(generic, free, choice)
		if !ok {
			for i, t := range choice {
				if standIn := standIns[t]; standIn != nil {
					choice[i] = standIn
				}
			}
			found, ok = instantiate(generic, free, choice)
		}
		if ok {
			instances = append(instances, found)
		}
	}
	return instances
}

func choices(count int) (all [][]types.Type) {
	if count == 0 {
		return [][]types.Type{nil}
	}
	for _, t := range candidates {
		all = append(all, slices.Repeat([]types.Type{t}, count))
	}
	for _, a := range candidates[:pairedCandidates] {
		for _, b := range candidates[:pairedCandidates] {
			if count == 2 && a != b {
				all = append(all, []types.Type{a, b})
			}
		}
	}
	return all
}

func instantiate(generic *types.Signature, free []*types.TypeParam, choice []types.Type) (found instance, ok bool) {
	chosen, names := map[types.Type]types.Type{}, make([]string, len(free))
	for i, p := range free {
		chosen[p], names[i] = choice[i], choice[i].String()
	}
	for p := range generic.TypeParams().TypeParams() {
		argument := chosen[p]
		if argument == nil {
			if argument = substitute(shapeOf(p), chosen); argument == nil {
				return found, false
			}
		}
		found.arguments = append(found.arguments, argument)
	}
	made, err := types.Instantiate(nil, generic, found.arguments, true)
	if err != nil {
		return found, false
	}
	found.label, found.signature = "["+strings.Join(names, ",")+"]", made.(*types.Signature)
	return found, true
}

// shapeOf gives []E for a parameter such as S ~[]E, and otherwise nil.
func shapeOf(p *types.TypeParam) types.Type {
	constraint := p.Underlying().(*types.Interface)
	if constraint.NumEmbeddeds() != 1 {
		return nil
	}
	term := constraint.EmbeddedType(0)
	if union, is := term.(*types.Union); is && union.Len() == 1 {
		term = union.Term(0).Type()
	}
	switch term.(type) {
	case *types.Slice, *types.Map:
		return term
	}
	return nil
}

// substitute returns nil for a type that it cannot make.
func substitute(t types.Type, chosen map[types.Type]types.Type) types.Type {
	switch t := t.(type) {
	case *types.Basic:
		return t
	case *types.Slice:
		if elem := substitute(t.Elem(), chosen); elem != nil {
			return types.NewSlice(elem)
		}
	case *types.Map:
		if key, elem := substitute(t.Key(), chosen), substitute(t.Elem(), chosen); key != nil && elem != nil {
			return types.NewMap(key, elem)
		}
	}
	return chosen[t]
}
