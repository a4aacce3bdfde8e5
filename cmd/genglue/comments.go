package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
)

// declaration is what the source says of a name.
type declaration struct {
	doc, signature string
	parameters     []parameter
}

// declarations are keyed by name, or for a field or method by "Type.Name". The
// package's own comment has the empty key.
type declarations map[string]declaration

// readDeclarations skips what it cannot parse, since the compiler has accepted it.
func readDeclarations(files []string) declarations {
	found := declarations{}
	for _, path := range files {
		source, _ := os.ReadFile(path)
		fset := token.NewFileSet()
		if file, err := parser.ParseFile(fset, path, source, parser.ParseComments|parser.SkipObjectResolution); err == nil {
			found.addFile(fset, file, source)
		}
	}
	return found
}

func (d declarations) addFile(fset *token.FileSet, file *ast.File, source []byte) {
	text := func(from, to token.Pos) string { return string(source[from-file.FileStart : to-file.FileStart]) }
	d[""] = declaration{doc: d[""].doc + file.Doc.Text()}
	for _, node := range file.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv != nil {
				name = baseName(node.Recv.List[0].Type) + "." + name
			}
			d[name] = declaration{node.Doc.Text(), text(node.Pos(), node.Type.End()), parametersOf(fset, node.Type)}
		case *ast.GenDecl:
			for _, spec := range node.Specs {
				switch spec := spec.(type) {
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						d[name.Name] = declaration{doc: cmp.Or(spec.Doc, spec.Comment, node.Doc).Text()}
					}
				case *ast.TypeSpec:
					d[spec.Name.Name] = declaration{doc: cmp.Or(spec.Doc, node.Doc, spec.Comment).Text()}
					d.addMembers(spec, text)
				}
			}
		}
	}
}

func (d declarations) addMembers(spec *ast.TypeSpec, text func(from, to token.Pos) string) {
	var members []*ast.Field
	switch t := spec.Type.(type) {
	case *ast.StructType:
		members = t.Fields.List
	case *ast.InterfaceType:
		members = t.Methods.List
	}
	for _, member := range members {
		found := declaration{doc: cmp.Or(member.Doc, member.Comment).Text(), signature: text(member.Pos(), member.Type.End())}
		if member.Names == nil {
			d[spec.Name.Name+"."+baseName(member.Type)] = found
		}
		for _, name := range member.Names {
			d[spec.Name.Name+"."+name.Name] = found
		}
	}
}

// baseName is T for *T, p.T and T[E].
func baseName(t ast.Expr) string {
	switch t := ast.Unparen(t).(type) {
	case *ast.StarExpr:
		return baseName(t.X)
	case *ast.IndexExpr:
		return baseName(t.X)
	case *ast.IndexListExpr:
		return baseName(t.X)
	case *ast.SelectorExpr:
		return t.Sel.Name
	case *ast.Ident:
		return t.Name
	}
	return ""
}

func parametersOf(fset *token.FileSet, f *ast.FuncType) (parameters []parameter) {
	for _, field := range f.Params.List {
		if field.Names == nil {
			parameters = append(parameters, parameter{})
		}
		for _, name := range field.Names {
			at := fset.Position(name.Pos())
			place := fmt.Sprintf("%s:%d:%d", filepath.Base(at.Filename), at.Line, at.Column)
			parameters = append(parameters, parameter{place: place, name: name.Name})
		}
	}
	return parameters
}
