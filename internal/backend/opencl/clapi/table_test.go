package clapi

import (
	"strings"
	"testing"
)

func TestEveryFuncHasARow(t *testing.T) {
	seen := map[string]bool{}
	for fn := range FuncCount {
		if !strings.HasPrefix(fn.String(), "cl") || seen[fn.String()] {
			t.Errorf("function %d is named %q", fn, fn)
		}
		seen[fn.String()] = true
	}
}

func TestMissingLoader(t *testing.T) {
	functions, err := resolve("libNoSuchLoader.so.1", "libNoSuchLoader.so")
	if err == nil || !strings.Contains(err.Error(), "libNoSuchLoader.so.1") {
		t.Errorf("got error %v", err)
	}
	if *functions != [FuncCount]uintptr{} {
		t.Error("found functions in no library")
	}
}
