package main

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// writer declares in package bridge what one package exports.
type writer struct {
	*source
	public map[string]*ast.TypeSpec // by qualified name
	used   map[string]bool          // import paths
	out    bytes.Buffer
	err    error

	name   string   // that is being declared
	params []string // its type parameters
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.out, format, args...) }

func (w *writer) refuse(format string, args ...any) {
	w.err = cmp.Or(w.err, fmt.Errorf("%s.%s is in a file marked %s, but %s",
		w.importPath, w.name, directive, fmt.Sprintf(format, args...)))
}

func (w *writer) quote(node ast.Node) string {
	return string(w.text[node.Pos()-w.FileStart : node.End()-w.FileStart])
}

// comment copies a comment, with its links to package array made local.
func (w *writer) comment(group *ast.CommentGroup) string {
	if group == nil {
		return ""
	}
	return strings.ReplaceAll(w.quote(group), "[array.", "[")
}

func (w *writer) begin(name string, doc *ast.CommentGroup) {
	if w.name, w.params = name, nil; doc == nil {
		w.refuse("has no comment")
	}
	w.printf("\n%s\n", w.comment(doc))
}

// qualify spells a name of the internal package.
func (w *writer) qualify(name string) string {
	w.used[w.importPath] = true
	return w.Name.Name + "." + name
}

var typeName = regexp.MustCompile(`\w+(\.\w+)?`)

// spell writes a type for bridge's signatures or, if inner, for its conversions.
// The two differ only if it mentions a type that has a twin.
func (w *writer) spell(t ast.Expr, inner bool) string {
	local := slices.Clone(w.params)
	for node := range ast.Preorder(t) {
		if f, ok := node.(*ast.Field); ok {
			local = append(local, names(f.Names)...)
		}
	}
	return typeName.ReplaceAllStringFunc(types.ExprString(t), func(name string) string {
		pkg, base, qualified := strings.Cut(name, ".")
		if !qualified {
			if types.Universe.Lookup(name) != nil || token.IsKeyword(name) || slices.Contains(local, name) {
				return name
			}
			pkg, base = w.Name.Name, name
		}
		switch spec := w.public[pkg+"."+base]; {
		case name == "dtype.DType":
			return "DType"
		case spec != nil && (!inner || spec.Assign.IsValid()):
			return base
		case spec == nil && strings.HasPrefix(w.imports[pkg], "ndbridge/internal/"):
			w.refuse("mentions %s, which is not public", name)
		}
		w.used[w.imports[pkg]] = true
		return pkg + "." + base
	})
}

// convert spells a value of type t on its way in, or else out.
func (w *writer) convert(value string, t ast.Expr, inward bool) string {
	outer := w.spell(t, false)
	switch {
	case inward && outer == "any":
		return "operand(" + value + ")"
	case inward && outer == "[]any":
		return "operands(" + value + ")"
	case slices.Contains(typeName.FindAllString(outer, -1), "any"):
		w.refuse("has an any that is not an operand, in which an array would go unconverted")
	}
	inner := w.spell(t, true)
	if inner == outer {
		return value
	}
	to := map[bool]string{true: inner, false: outer}[inward]
	if spec := w.public[strings.TrimPrefix(inner, "*")]; spec != nil && !hasPublicFields(spec) {
		return fmt.Sprintf("(%s)(%s)", to, value)
	}
	return fmt.Sprintf("twin[%s](%s)", to, value)
}

func hasPublicFields(spec *ast.TypeSpec) bool {
	s, ok := spec.Type.(*ast.StructType)
	return ok && slices.ContainsFunc(s.Fields.List, func(f *ast.Field) bool {
		return slices.ContainsFunc(f.Names, (*ast.Ident).IsExported)
	})
}

func names(idents []*ast.Ident) (list []string) {
	for _, ident := range idents {
		list = append(list, ident.Name)
	}
	return list
}

func (w *writer) fields(list *ast.FieldList) string {
	var spelled []string
	for _, f := range cmp.Or(list, new(ast.FieldList)).List {
		spelled = append(spelled, strings.Join(names(f.Names), ", ")+" "+w.spell(f.Type, false))
	}
	return strings.Join(spelled, ", ")
}

func (w *writer) declare(declaration ast.Decl) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Name.IsExported() && (d.Recv == nil || ast.IsExported(strings.TrimPrefix(w.quote(d.Recv.List[0].Type), "*"))) {
			w.function(d)
		}
	case *ast.GenDecl:
		if d.Tok == token.CONST || d.Tok == token.VAR {
			w.values(d)
		}
		for _, spec := range d.Specs {
			if t, ok := spec.(*ast.TypeSpec); ok && t.Name.IsExported() {
				w.begin(t.Name.Name, cmp.Or(t.Doc, d.Doc))
				w.twin(t)
			}
		}
	}
}

func (w *writer) twin(t *ast.TypeSpec) {
	s, isStruct := t.Type.(*ast.StructType)
	switch {
	case t.Assign.IsValid():
		w.printf("type %s = %s\n", w.name, w.qualify(w.name))
	case !isStruct:
		w.spell(t.Type, false)
		w.printf("type %s\n", w.quote(t))
	case !hasPublicFields(t):
		w.printf("type %s %s\n", w.name, w.qualify(w.name))
	default:
		w.printf("type %s struct {\n", w.name)
		for _, f := range s.Fields.List {
			if w.convert("", f.Type, false); f.Names == nil || !f.Names[0].IsExported() {
				w.refuse("has both public and private fields")
			}
			w.printf("%s %s %s\n", strings.TrimSpace(w.comment(f.Doc)+"\n"+strings.Join(names(f.Names), ", ")),
				w.spell(f.Type, false), w.comment(f.Comment))
		}
		w.printf("}\n")
	}
}

// values declares a group of constants or variables.
func (w *writer) values(d *ast.GenDecl) {
	var lines []string
	var t ast.Expr // which a constant with no value takes from the one before
	for _, spec := range d.Specs {
		v := spec.(*ast.ValueSpec)
		if v.Values != nil {
			t = v.Type
			if call, ok := v.Values[0].(*ast.CallExpr); ok && d.Tok == token.CONST {
				t = call.Fun
			}
		}
		for _, name := range slices.DeleteFunc(names(v.Names), func(name string) bool { return !ast.IsExported(name) }) {
			if lines == nil {
				w.begin(name, d.Doc)
			}
			value := w.qualify(name)
			if t != nil {
				value = w.spell(t, false) + "(" + value + ")"
			}
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s\n%s = %s %s", w.comment(v.Doc), name, value, w.comment(v.Comment))))
		}
	}
	if lines != nil {
		w.printf("%s (\n%s\n)\n", d.Tok, strings.Join(lines, "\n"))
	}
}

func (w *writer) function(f *ast.FuncDecl) {
	if w.begin(f.Name.Name, f.Doc); !strings.HasPrefix(f.Doc.Text(), w.name+" ") {
		w.refuse("its comment does not start with its name")
	}
	head, callee := w.name, w.qualify(w.name)
	if f.Recv != nil {
		receiver := f.Recv.List[0]
		name := append(names(receiver.Names), "_")[0]
		if name == "_" {
			name = "receiver"
		}
		head = fmt.Sprintf("(%s %s) %s", name, w.spell(receiver.Type, false), w.name)
		callee = w.convert(name, receiver.Type, true) + "." + w.name
	}
	if generic := f.Type.TypeParams; generic != nil {
		for _, p := range generic.List {
			w.params = append(w.params, names(p.Names)...)
		}
		head, callee = head+"["+w.fields(generic)+"]", callee+"["+strings.Join(w.params, ", ")+"]"
	}
	var args, locals, results []string
	for _, p := range f.Type.Params.List {
		t, spread := p.Type, ""
		if variadic, ok := t.(*ast.Ellipsis); ok {
			t, spread = &ast.ArrayType{Elt: variadic.Elt}, "..."
		}
		for _, name := range names(p.Names) {
			args = append(args, w.convert(name, t, true)+spread)
		}
	}
	var outs []ast.Expr
	for _, r := range cmp.Or(f.Type.Results, new(ast.FieldList)).List {
		outs = append(outs, slices.Repeat([]ast.Expr{r.Type}, max(len(r.Names), 1))...)
	}
	for i, t := range outs {
		locals = append(locals, fmt.Sprint("r", i))
		results = append(results, w.convert(locals[i], t, false))
	}
	body := callee + "(" + strings.Join(args, ", ") + ")"
	switch {
	case len(outs) == 1:
		body = "return " + w.convert(body, outs[0], false)
	case !slices.Equal(locals, results):
		body = fmt.Sprintf("%s := %s\nreturn %s", strings.Join(locals, ", "), body, strings.Join(results, ", "))
	case outs != nil:
		body = "return " + body
	}
	w.printf("func %s(%s) (%s) {\n%s\n}\n", head, w.fields(f.Type.Params), w.fields(f.Type.Results), body)
}
