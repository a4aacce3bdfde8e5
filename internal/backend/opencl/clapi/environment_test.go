package clapi

import (
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

func TestKeepEnvironmentMendsAListThatWasSplitInPlace(t *testing.T) {
	const name, list = "OCL_ICD_FILENAMES", "first.so:second.so"
	var (
		getenv   func(name string) *byte
		setenv   func(name, value string, overwrite int32) int32
		unsetenv func(name string) int32
	)
	purego.RegisterLibFunc(&getenv, purego.RTLD_DEFAULT, "getenv")
	purego.RegisterLibFunc(&setenv, purego.RTLD_DEFAULT, "setenv")
	purego.RegisterLibFunc(&unsetenv, purego.RTLD_DEFAULT, "unsetenv")
	if old := getenv(name); old != nil {
		defer setenv(name, unix.BytePtrToString(old), 1)
	} else {
		defer unsetenv(name)
	}
	setenv(name, list, 1)

	restore := KeepEnvironment()
	unsafe.Slice(getenv(name), len(list))[len("first.so")] = 0
	restore()
	if got := unix.BytePtrToString(getenv(name)); got != list {
		t.Errorf("%s is %q, want %q", name, got, list)
	}
}
