// Package released holds the public packages to what each release offered.
package released

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var record = flag.String("record", "", "a file to write the API to, such as testdata/0.2.0.txt")

func TestReleasedNamesAndSignatures(t *testing.T) {
	offered := features(t)
	if *record != "" {
		if err := os.WriteFile(*record, []byte(strings.Join(offered, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	releases, _ := filepath.Glob("testdata/*.txt")
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, release := range releases {
		text, err := os.ReadFile(release)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			if _, found := slices.BinarySearch(offered, strings.TrimSpace(line)); !found {
				t.Errorf("%s had, and the module now lacks: %s", release, line)
			}
		}
	}
}

// features lists, in order, each thing that a user's code may rely on.
func features(t *testing.T) []string {
	// With NeedDeps it reads the source, so go test sees a change to that and runs again.
	const mode = packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps
	config := &packages.Config{Mode: mode, Dir: "../..", Env: append(os.Environ(), "CGO_ENABLED=0")}
	public, err := packages.Load(config, "./bridge", "./npy", "./opencl")
	if err != nil || packages.PrintErrors(public) > 0 {
		t.Fatal("the public packages do not load: ", err)
	}
	l := listing{publicNames: map[string]string{}}
	var exported []types.Object
	for _, name := range []string{"bridge", "npy", "opencl"} {
		scope := public[slices.IndexFunc(public, func(p *packages.Package) bool { return p.Name == name })].Types.Scope()
		for _, member := range scope.Names() {
			if object := scope.Lookup(member); object.Exported() {
				exported = append(exported, object)
				l.learn(object)
			}
		}
	}
	for _, object := range exported {
		l.describe(object)
	}
	slices.Sort(l.lines)
	return l.lines
}

type listing struct {
	lines []string
	// An internal type may move, so it goes by the name of its first public alias.
	publicNames map[string]string
}

var qualifiedName = regexp.MustCompile(`[\w/.]+\.\w+`)

func (l *listing) learn(object types.Object) {
	if _, isType := object.(*types.TypeName); !isType {
		return
	}
	if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
		own := named.Obj().Pkg().Path() + "." + named.Obj().Name()
		if l.publicNames[own] == "" {
			l.publicNames[own] = object.Pkg().Name() + "." + object.Name()
		}
		l.publicNames[object.Pkg().Path()+"."+object.Name()] = l.publicNames[own]
	}
}

func (l *listing) add(format string, values ...any) {
	line := qualifiedName.ReplaceAllStringFunc(fmt.Sprintf(format, values...), func(name string) string {
		if public, ok := l.publicNames[name]; ok && strings.Contains(name, "/") {
			return public
		}
		return name
	})
	l.lines = append(l.lines, line)
}

func (l *listing) describe(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		l.add("const %s %s = %s", name, object.Type(), object.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", name, spell(object.Type()))
	case *types.Func:
		l.add("func %s%s", name, strings.TrimPrefix(spell(object.Type()), "func"))
	case *types.TypeName:
		l.describeType(name, types.Unalias(object.Type()))
	}
}

func (l *listing) describeType(name string, of types.Type) {
	if fields, ok := of.Underlying().(*types.Struct); ok {
		l.add("type %s struct", name)
		for field := range fields.Fields() {
			if field.Exported() {
				l.add("field %s.%s %s", name, field.Name(), spell(field.Type()))
			}
		}
	} else {
		l.add("type %s %s", name, spell(of.Underlying()))
	}
	if types.Comparable(of) {
		l.add("comparable %s", name)
	}
	onValue := types.NewMethodSet(of)
	for method := range types.NewMethodSet(types.NewPointer(of)).Methods() {
		if m := method.Obj(); m.Exported() {
			signature := strings.TrimPrefix(spell(m.Type()), "func")
			l.add("method (*%s) %s%s", name, m.Name(), signature)
			if onValue.Lookup(m.Pkg(), m.Name()) != nil {
				l.add("method (%s) %s%s", name, m.Name(), signature)
			}
		}
	}
}

// spell leaves out the names of parameters, which no caller can use.
func spell(of types.Type) string {
	signature, ok := of.(*types.Signature)
	if !ok {
		return of.String()
	}
	list := func(tuple *types.Tuple, variadic bool) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		if variadic {
			parts[len(parts)-1] = "..." + strings.TrimPrefix(parts[len(parts)-1], "[]")
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	generic := ""
	for parameter := range signature.TypeParams().TypeParams() {
		generic += fmt.Sprintf("[%s %s]", parameter, parameter.Constraint())
	}
	results := strings.TrimSuffix(" "+list(signature.Results(), false), " ()")
	return "func" + generic + list(signature.Params(), signature.Variadic()) + results
}
