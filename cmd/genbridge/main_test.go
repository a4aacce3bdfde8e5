package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	present, _ := filepath.Glob("../../bridge/*_gen.go")
	if len(present) != len(files) {
		t.Errorf("bridge has %v, and should have %d generated files", present, len(files))
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join("../../bridge", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale (%v): run go generate ./bridge", name, err)
		}
	}
}

// routine generates bridge for a module that has one file of routines.
func routine(t *testing.T, declarations string) (string, error) {
	module := t.TempDir()
	err := os.CopyFS(module, fstest.MapFS{
		"internal/array/array.go": {Data: []byte("package array //bridge:export\n// Array is.\ntype Array struct{ n int }")},
		"internal/array/steps.go": {Data: []byte("package array\n// Step is.\ntype Step int")},
		"internal/routines/fft/fft.go": {Data: []byte("package fft //bridge:export\n" +
			`import ("ndbridge/internal/array"; "ndbridge/internal/lazy")` + "\n" + declarations)},
	})
	if err != nil {
		t.Fatal(err)
	}
	files, err := generate(module)
	return string(files["fft_gen.go"]), err
}

func TestARoutineAppearsWithItsComment(t *testing.T) {
	got, err := routine(t, "// FFT takes an [array.Array].\nfunc FFT(a *array.Array, by any) ([]*array.Array, error)\nfunc plan()")
	want := `// FFT takes an [Array].
func FFT(a *Array, by any) ([]*Array, error) {
	r0, r1 := fft.FFT((*array.Array)(a), operand(by))
	return twin[[]*Array](r0), r1
}
`
	if err != nil || !strings.HasSuffix(got, want) {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestNothingInternalGetsOut(t *testing.T) {
	for declaration, want := range map[string]string{
		"// F is.\nfunc F(*lazy.Array)":              "lazy.Array, which is not public",
		"// F is.\nfunc F() []array.Step":            "array.Step, which is not public",
		"// F is.\nfunc F(p plan)":                   "plan, which is not public",
		"// F is.\nfunc F() any":                     "not an operand",
		"// T is.\ntype T struct{ Fill any }":        "not an operand",
		"// T is.\ntype T struct{ N int; size int }": "both public and private",
		"// It is.\nfunc F()":                        "does not start with its name",
		"func F()":                                   "no comment",
	} {
		if _, err := routine(t, declaration); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", declaration, err, want)
		}
	}
}
