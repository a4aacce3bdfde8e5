package clmath

import (
	"regexp"
	"strings"
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// The values that these expressions compute are tested with the op table.

// everything writes each operation and cast of the types that keep accepts.
func everything(keep func(dtype.DType) bool) (*Library, string) {
	var l Library
	var expressions []string
	for _, t := range dtype.All {
		for o := range op.Count {
			if keep(t) && o.Runs(t) {
				expressions = append(expressions, l.Apply(o, t, []string{"x", "y", "z"}[:o.Row().Arity]...))
			}
		}
		for _, to := range dtype.All {
			if keep(t) && keep(to) {
				expressions = append(expressions, l.Cast(t, to, "x"))
			}
		}
	}
	return &l, l.Source() + strings.Join(expressions, "\n")
}

func TestNarrowTypesNeedNoDoublePrecision(t *testing.T) {
	_, source := everything(func(t dtype.DType) bool { return !dtype.NeedsFP64(t) })
	for _, word := range regexp.MustCompile(`double|fp64|DBL_|\bM_\w+`).FindAllString(source, -1) {
		if !strings.HasSuffix(word, "_F") {
			t.Errorf("the source mentions %s", word)
		}
	}
	floating := regexp.MustCompile(`^0x.*p|^[\d]*[.e]`)
	for _, literal := range regexp.MustCompile(`\b\d(?:[ep][+-]|[\w.])*`).FindAllString(source, -1) {
		if floating.MatchString(literal) && !strings.HasSuffix(literal, "f") {
			t.Errorf("the literal %s is a double", literal)
		}
	}
}

func TestHelpersAreAllDefinedAndAllUsed(t *testing.T) {
	l, _ := everything(func(dtype.DType) bool { return true })
	used := map[string]bool{}
	for instance := range l.defined {
		name := instance[len("nd_"):strings.LastIndex(instance, "_")] + "_T"
		if used[name] = true; helpers()[name] == "" {
			t.Errorf("%s is called and not defined", name)
		}
	}
	for name := range helpers() {
		if !used[name] {
			t.Errorf("%s is defined and never called", name)
		}
	}
}

func TestSourceHoldsOnlyWhatWasUsed(t *testing.T) {
	var l Library
	l.Apply(op.Add, dtype.Float32, "x", "y")
	if got := l.Source(); got != "#pragma OPENCL FP_CONTRACT OFF\n" {
		t.Errorf("a sum of floats has the prelude %q", got)
	}
	l.Apply(op.Square, dtype.Complex128, "x")
	l.Apply(op.Multiply, dtype.Complex128, "x", "y")
	if got := l.Source(); strings.Count(got, "nd_") != 1 || !strings.Contains(got, "cl_khr_fp64") {
		t.Errorf("two complex products have the prelude %q", got)
	}
}

func TestArgumentsAreNotTakenForPlaceholders(t *testing.T) {
	var l Library
	if got, want := l.Apply(op.Subtract, dtype.Float32, "b", "T + a"), "((float)(b - (T + a)))"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
