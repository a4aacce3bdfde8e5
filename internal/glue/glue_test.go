package glue

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrite(t *testing.T) {
	for source, wanted := range map[string][]string{
		"package p\n// F \"}\nfunc F(a, _ int, b []byte) {}": {
			`ndbridge_user "m/p"`, `Doc: "F \"}\n"`, `Names{"a", "_2", "b"}, Func: ndbridge_user.F}`, "func main() {}",
		},
		"package p\nfunc G[T any](T) {}":  {`_ "m/p"`, `Signature: "func G[T any](T)"}`},
		"package main\nfunc F(int) error": {`Names{"_1"}, Func: F}`, "func main() {}"},
	} {
		file := filepath.Join(t.TempDir(), "p.go")
		if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		glue, err := Write("m/p", []string{file})
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), "", glue, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range wanted {
			if !strings.Contains(glue, text) {
				t.Errorf("no %s in\n%s", text, glue)
			}
		}
	}
}
