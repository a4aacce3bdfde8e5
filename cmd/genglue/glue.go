package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const bridgePath = "ndbridge/bridge"

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

type packageNotes struct {
	Name      string         `json:"name"`
	Path      string         `json:"path"`
	Doc       string         `json:"doc"`
	Constants []constantNote `json:"constants,omitempty"`
	Unbound   []unboundNote  `json:"unbound,omitempty"`
}

type constantNote struct {
	Name string `json:"name"`
	Doc  string `json:"doc,omitempty"`
	// Kind is the Python type that reads Value.
	Kind  string `json:"kind"`
	Value string `json:"value"`
	// Type is the ID of a named type.
	Type string `json:"type,omitempty"`
}

type unboundNote struct {
	Name    string `json:"name"`
	Doc     string `json:"doc,omitempty"`
	Source  string `json:"source,omitempty"`
	Refusal string `json:"refusal"`
	IsType  bool   `json:"is_type,omitempty"`
}

// glue collects the parts of the generated file. If a root is package main, the
// file belongs beside its files, and otherwise in a folder of its own.
type glue struct {
	survey   *survey
	roots    []*types.Package
	home     declarations // of package main, if that is a root
	aliases  map[string]string
	packages []packageNotes
	members  strings.Builder
	thunks   map[string]string // by signature
}

func newGlue(roots []*types.Package, s *survey) *glue {
	g := &glue{survey: s, roots: roots, aliases: map[string]string{}, thunks: map[string]string{}}
	for _, root := range roots {
		if root.Name() == "main" {
			g.home = s.declarationsOf(root)
		}
	}
	return g
}

// refer gives the expression for an exported name.
func (g *glue) refer(o types.Object) string {
	if o.Pkg().Name() == "main" {
		return o.Name()
	}
	if g.aliases[o.Pkg().Path()] == "" {
		g.aliases[o.Pkg().Path()] = fmt.Sprintf("ndbridge_%d", len(g.aliases))
	}
	return g.aliases[o.Pkg().Path()] + "." + o.Name()
}

func (g *glue) addMember(o types.Object, format string, args ...any) {
	fmt.Fprintf(&g.members, "\t\t\t{Name: %q, %s},\n", o.Name(), fmt.Sprintf(format, args...))
}

func (g *glue) addPackage(p *types.Package) {
	declared := g.survey.declarationsOf(p)
	notes := packageNotes{Name: p.Name(), Path: pathOf(p), Doc: declared[""].doc}
	g.members.WriteString("\t\t{\n")
	for _, o := range exported(p) {
		var refusal string
		switch o := o.(type) {
		case *types.Func:
			refusal = g.addFunction(o)
		case *types.TypeName:
			refusal = g.addType(o)
		case *types.Var:
			g.survey.notes[keyOf(o)] = &note{Doc: g.survey.docOf(o)}
			g.survey.reach(o.Type())
			g.addMember(o, "Var: &%s", g.refer(o))
		case *types.Const:
			if types.Implements(o.Type(), errorInterface) && !isInteger(o.Type()) {
				g.survey.notes[keyOf(o)] = &note{Doc: g.survey.docOf(o)}
				g.addMember(o, "Const: %s", g.refer(o))
			} else {
				notes.Constants = append(notes.Constants, describeConstant(o, g.survey.docOf(o)))
			}
		default:
			refusal = "it is built into the compiler"
		}
		if _, isType := o.(*types.TypeName); refusal != "" {
			d := declared[o.Name()]
			notes.Unbound = append(notes.Unbound, unboundNote{o.Name(), d.doc, d.signature, refusal, isType})
		}
	}
	g.members.WriteString("\t\t},\n")
	g.packages = append(g.packages, notes)
}

func (g *glue) addFunction(f *types.Func) (refusal string) {
	g.survey.addFunction(keyOf(f), f)
	if f.Signature().TypeParams() == nil {
		g.addMember(f, "Func: %s", g.refer(f))
		g.addThunk(nil, f.Signature())
		return ""
	}
	refusal = "it is generic, and no number, string or any satisfies its constraints: " +
		"add a function that calls it with a concrete type"
	for _, instance := range instancesOf(f.Signature()) {
		if arguments, ok := g.spellAll(instance.arguments); ok {
			g.addMember(f, "Instance: %q, Func: %s[%s]", instance.label, g.refer(f), strings.Join(arguments, ", "))
			refusal = ""
		}
	}
	return refusal
}

func isGeneric(t types.Type) bool {
	generic, is := t.(interface {
		TypeParams() *types.TypeParamList
		TypeArgs() *types.TypeList
	})
	return is && generic.TypeParams().Len() > generic.TypeArgs().Len()
}

func isConstraint(t types.Type) bool {
	iface, is := t.Underlying().(*types.Interface)
	return is && !iface.IsMethodSet()
}

func (g *glue) addType(name *types.TypeName) (refusal string) {
	switch {
	case isGeneric(name.Type()):
		return "it is generic: call a function that returns one, or declare an alias with concrete types"
	case isConstraint(name.Type()):
		return "it is a constraint, which has no values"
	}
	g.survey.reach(name.Type())
	g.addMember(name, "Type: [0]%s{}", g.refer(name))
	if _, isStruct := name.Type().Underlying().(*types.Struct); isStruct && !name.IsAlias() {
		receiver := types.NewPointer(name.Type())
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				g.addThunk(receiver, method.Type().(*types.Signature))
			}
		}
	}
	return ""
}

// related lists the exported types that implement an interface of their own
// package, so that what such as png.Decode returns has its own class.
func (g *glue) related() (rows []string) {
	interfaces := map[*types.Package][]*types.Interface{}
	for name := range g.survey.visited {
		if iface, is := name.Type().Underlying().(*types.Interface); is && iface.NumMethods() > 0 && !isGeneric(name.Type()) {
			interfaces[name.Pkg()] = append(interfaces[name.Pkg()], iface)
		}
	}
	byPath := func(a, b *types.Package) int { return cmp.Compare(a.Path(), b.Path()) }
	for _, p := range slices.SortedFunc(maps.Keys(interfaces), byPath) {
		if slices.Contains(g.roots, p) || !isImportable(p) {
			continue
		}
		for _, o := range exported(p) {
			implements := func(iface *types.Interface) bool { return types.Implements(types.NewPointer(o.Type()), iface) }
			if _, isType := o.(*types.TypeName); isType && !isGeneric(o.Type()) && slices.ContainsFunc(interfaces[p], implements) {
				g.survey.reach(o.Type())
				rows = append(rows, fmt.Sprintf("\t\t[0]%s{},\n", g.refer(o)))
			}
		}
	}
	return rows
}

func describeConstant(c *types.Const, doc string) constantNote {
	n := constantNote{Name: c.Name(), Doc: doc}
	if named, is := types.Unalias(c.Type()).(*types.Named); is {
		n.Type = keyOf(named.Obj())
	}
	float := func(v constant.Value) float64 {
		nearest, _ := constant.Float64Val(v)
		return nearest
	}
	switch info := c.Type().Underlying().(*types.Basic).Info(); {
	case info&types.IsBoolean != 0:
		n.Kind, n.Value = "bool", c.Val().String()
	case info&types.IsString != 0:
		n.Kind, n.Value = "str", constant.StringVal(c.Val())
	case info&types.IsInteger != 0:
		n.Kind, n.Value = "int", constant.ToInt(c.Val()).ExactString()
	case info&types.IsFloat != 0:
		n.Kind, n.Value = "float", strconv.FormatFloat(float(c.Val()), 'g', -1, 64)
	default:
		n.Kind, n.Value = "complex", fmt.Sprintf("%g%+gj", float(constant.Real(c.Val())), float(constant.Imag(c.Val())))
	}
	return n
}

func (g *glue) source(related []string, keepsPull bool) (string, error) {
	notes, err := json.Marshal(map[string]any{"packages": g.packages, "notes": g.survey.notes, "keeps_pull": keepsPull})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString("// Code generated by ndbridge. DO NOT EDIT.\n\npackage main\n\nimport (\n")
	out.WriteString("\tndbridge_goload \"ndbridge/pyext/goload\"\n")
	for _, root := range g.roots {
		if root.Name() != "main" {
			fmt.Fprintf(&out, "\t_ %q\n", root.Path())
		}
	}
	direct := g.direct()
	body := g.members.String() + strings.Join(related, "") + direct
	for _, path := range slices.Sorted(maps.Keys(g.aliases)) {
		// A signature that could not be spelled whole may have left an alias unused.
		if strings.Contains(body, g.aliases[path]+".") {
			fmt.Fprintf(&out, "\t%s %q\n", g.aliases[path], path)
		}
	}
	out.WriteString(")\n")
	if _, hasMain := g.home["main"]; !hasMain {
		out.WriteString("\nfunc main() {}\n")
	}
	fmt.Fprintf(&out, "\nfunc init() {\n\tndbridge_goload.Offer(ndbridge_goload.Library{Packages: []ndbridge_goload.Members{\n"+
		"%s\t}, Related: ndbridge_goload.Values{\n%s\t}, Direct: ndbridge_direct, Notes: %q})\n}\n%s",
		&g.members, strings.Join(related, ""), notes, direct)
	return out.String(), nil
}
