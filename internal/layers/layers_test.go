// Package layers_test holds the module's imports to one direction.
package layers_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// beneath gives what each layer stands on. A package may import those, what
// they stand on in turn, and the other packages of its own layer.
var beneath = map[string][]string{
	"pyext":                {"bridge"},
	"bridge":               {"routines"},
	"routines":             {"array"},
	"array":                {"lazy", "pickle", "atomicfile", "backend/cpu", "backend/opencl", "backend/cuda"},
	"lazy":                 {"backend", "schedule"},
	"schedule":             {"kernel"},
	"backend/cpu":          {"backend", "parallel"},
	"backend/opencl":       {"backend/gpu", "opencl"},
	"backend/cuda":         {"backend/gpu"},
	"backend/gpu":          {"backend", "parallel"},
	"opencl":               {"backend/opencl/clapi"},
	"backend/opencl/clapi": {},
	"pickle":               {"npy"},
	"npy":                  {"dtype", "layout"},
	"backend":              {"kernel", "profile", "pcg"},
	"profile":              {"host"},
	"pcg":                  {},
	"kernel":               {"op", "layout"},
	"op":                   {"dtype"},
	"parallel":             {"host"},
	"dtype":                {"errs"},
	"layout":               {"errs"},
	"host":                 {"errs"},
	"atomicfile":           {},
	"errs":                 {},
}

// layerOf finds the innermost folder that has a row.
func layerOf(dir string) string {
	layer := strings.TrimPrefix(dir, "internal/")
	for beneath[layer] == nil && strings.Contains(layer, "/") {
		layer = path.Dir(layer)
	}
	return layer
}

func reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(beneath[from], func(next string) bool { return reaches(next, to) })
}

// isTooling tells the helpers of tests, which the product may not import.
func isTooling(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return name == "seeded" || name == "testdata" || strings.HasSuffix(name, "test")
	})
}

// productImports maps each file, whatever its build tags, to what it imports of this module.
func productImports(t *testing.T) map[string][]string {
	module, imports := os.DirFS("../.."), map[string][]string{}
	visit := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || isTooling(path.Dir(file)) {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports[file] = nil
		for _, spec := range parsed.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "ndbridge/"); ours {
				imports[file] = append(imports[file], dir)
			}
		}
		return nil
	}
	for _, root := range []string{"bridge", "internal", "npy", "opencl", "pyext"} {
		if err := fs.WalkDir(module, root, visit); err != nil {
			t.Fatal(err)
		}
	}
	return imports
}

func TestImportsRunOneWay(t *testing.T) {
	seen := map[string]bool{}
	for file, imports := range productImports(t) {
		layer := layerOf(file)
		seen[layer] = true
		if beneath[layer] == nil {
			t.Errorf("%s is in no layer: give %s a row in the table", file, layer)
			continue
		}
		for _, dir := range imports {
			if isTooling(dir) || !reaches(layer, layerOf(dir)) {
				t.Errorf("%s imports %s, which is not beneath %s", file, dir, layer)
			}
		}
	}
	for layer := range beneath {
		if !seen[layer] {
			t.Errorf("the layer %s has no files", layer)
		}
	}
}
