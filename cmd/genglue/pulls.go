package main

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
)

// keepsPull reports whether a library may resume an iter.Pull from a call or a
// goroutine other than the one that made it. Like readDeclarations, it skips what
// it cannot parse.
func keepsPull(r request) bool {
	for _, paths := range r.Files {
		for _, path := range paths {
			if source, _ := os.ReadFile(path); bytes.Contains(source, []byte("Pull")) {
				file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
				if err == nil && fileKeepsPull(file) {
					return true
				}
			}
		}
	}
	return slices.Contains(r.Roots, "iter")
}

// fileKeepsPull goes by names alone, so it may say yes needlessly.
func fileKeepsPull(file *ast.File) (keeps bool) {
	importsIter := func(spec *ast.ImportSpec) bool { return spec.Path.Value[1:len(spec.Path.Value)-1] == "iter" }
	if !slices.ContainsFunc(file.Imports, importsIter) {
		return false
	}
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		if name, is := node.(*ast.Ident); is && (name.Name == "Pull" || name.Name == "Pull2") {
			keeps = keeps || !isConfined(name, parents)
		}
		return !keeps
	})
	return keeps
}

// isConfined recognizes "next, stop := iter.Pull(s)" in a block that only calls the two.
func isConfined(pull *ast.Ident, parents []ast.Node) bool {
	for i, parent := range slices.Backward(parents) {
		if define, is := parent.(*ast.AssignStmt); is && define.Tok == token.DEFINE && len(define.Rhs) == 1 {
			call, isCall := define.Rhs[0].(*ast.CallExpr)
			return isCall && baseName(call.Fun) == pull.Name && pull.End() <= call.Lparen &&
				!slices.ContainsFunc(define.Lhs, func(result ast.Expr) bool { return leaves(parents[i-1], result) })
		}
	}
	return false
}

// leaves reports whether a block does more with a variable than call it on its own goroutine.
func leaves(block ast.Node, variable ast.Expr) (left bool) {
	name := baseName(variable)
	elsewhere := func(node ast.Node) bool {
		switch node.(type) {
		case *ast.FuncLit, *ast.GoStmt:
			return true
		}
		return false
	}
	ast.PreorderStack(block, nil, func(node ast.Node, parents []ast.Node) bool {
		if use, is := node.(*ast.Ident); is && use != variable && use.Name == name && name != "_" {
			call, isCall := parents[len(parents)-1].(*ast.CallExpr)
			left = left || !isCall || call.Fun != use || slices.ContainsFunc(parents, elsewhere)
		}
		return !left
	})
	return left
}
