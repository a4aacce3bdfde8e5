package main

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const source = `package p

type T struct{ kept []int; rows [][]int }

// Read says "}) + panic(0) // ` + "`" + `
func (t *T) Read(x []int) int { return x[0] }
func (t *T) Keep(a, b []int, _ []int) { t.kept = b; _ = a }
func (t *T) Pass(x []int) []int { return x }
func (t *T) Row(rows [][]int) { t.kept = rows[0] }
func (t *T) Later(x []int) { go func() { x = x[1:] }() }

type G[E any] struct{ kept E }

func (g *G[E]) First(x []E) { g.kept = x[0] }
func NewG() *G[int] { return nil }
func Sum[S ~[]E, E int | float32](x S) (total E) { return }
`

func generateFor(t *testing.T, text string) (string, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{"go.mod": "module m\ngo 1.26\n", "p.go": text} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return generate(request{
		Dir: dir, Env: append(os.Environ(), "GOWORK=off"), Roots: []string{"m"},
		Files: map[string][]string{"m": {filepath.Join(dir, "p.go")}},
	})
}

func TestGenerate(t *testing.T) {
	glue, err := generateFor(t, source)
	if err == nil {
		_, err = parser.ParseFile(token.NewFileSet(), "", glue, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, wanted := range []string{".Sum[[]int, int]", ".Sum[[]float32, float32]", "case func(*ndbridge_0.T, []int) (int):"} {
		if !strings.Contains(glue, wanted) {
			t.Errorf("no %s in\n%s", wanted, glue)
		}
	}
	var said struct{ Notes map[string]note }
	text, err := strconv.Unquote(regexp.MustCompile(`Notes: (".*")`).FindStringSubmatch(glue)[1])
	if err == nil {
		err = json.Unmarshal([]byte(text), &said)
	}
	if err != nil {
		t.Fatal(err)
	}
	if doc := said.Notes["m.T.Read"].Doc; doc != "Read says \"}) + panic(0) // `\n" {
		t.Errorf("the comment became %q", doc)
	}
	for method, wanted := range map[string][]int{
		"T.Read": {0}, "T.Keep": {0, escapesToHeap, escapesToHeap}, "T.Pass": {escapesToResult},
		"T.Row": {contentEscapes}, "T.Later": {escapesToHeap}, "G.First": nil,
	} {
		if got := said.Notes["m."+method].Escapes; !slices.Equal(got, wanted) {
			t.Errorf("%s has the verdicts %v, want %v", method, got, wanted)
		}
	}
}

func TestACompileErrorIsTheCompilers(t *testing.T) {
	if _, err := generateFor(t, "package p\nvar X = missing\n"); err == nil || !strings.Contains(err.Error(), "p.go:2:9: undefined: missing") {
		t.Errorf("got %v", err)
	}
}
