// Command genglue writes the Go source that offers packages to Python, for
// nd.go.load. It reads a request as JSON, and prints a file of package main.
//
// The glue names each exported function, type and variable, and package goload
// binds those by reflection. What reflection cannot tell goes along as notes:
// comments, the names of parameters, constants, and which parameters escape. Of the
// user's text only identifiers become code.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// request says how to run the go command as the build will.
type request struct {
	Dir   string
	Env   []string
	Flags []string
	// Roots are the import paths of the packages to offer.
	Roots []string
	// Files are the Go files of the roots and all their dependencies, by import path.
	Files map[string][]string
}

func main() {
	var r request
	err := json.NewDecoder(os.Stdin).Decode(&r)
	var glue string
	if err == nil {
		glue, err = generate(r)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(glue)
}

func generate(r request) (string, error) {
	roots, err := loadTypes(r)
	if err != nil {
		return "", err
	}
	g := newGlue(roots, newSurvey(r.Files))
	for _, root := range roots {
		g.addPackage(root)
	}
	related := g.related()
	if err := g.survey.addEscapes(r); err != nil {
		return "", err
	}
	return g.source(related, keepsPull(r))
}

// loadTypes reads the compiler's export data, which the build then finds in Go's
// cache. Checking the dependencies' source instead would take seconds.
func loadTypes(r request) ([]*types.Package, error) {
	config := packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: r.Dir, Env: r.Env, BuildFlags: r.Flags}
	loaded, err := packages.Load(&config, r.Roots...)
	if err != nil {
		return nil, err
	}
	roots := make([]*types.Package, len(r.Roots))
	for i, path := range r.Roots {
		at := slices.IndexFunc(loaded, func(p *packages.Package) bool { return p.PkgPath == path })
		if at < 0 {
			return nil, fmt.Errorf("the go command does not list %s", path)
		}
		if loaded[at].IllTyped || len(loaded[at].Errors) > 0 {
			return nil, compileError(r, loaded[at])
		}
		roots[i] = loaded[at].Types
	}
	return roots, nil
}

// compileError prefers the compiler's own words, which also cover the dependencies.
func compileError(r request, p *packages.Package) error {
	if output, err := r.compile(nil, r.Roots); err != nil {
		return errors.New(output)
	}
	return fmt.Errorf("cannot read the types of %s, perhaps because this Go is newer than ndbridge: %v", p.PkgPath, p.Errors)
}
