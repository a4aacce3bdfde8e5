package clapi

import (
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// KeepEnvironment returns a function that undoes what starting the loader does to
// C's environment. Khronos's loader splits its lists of paths in place, which
// hides every driver but the first from the processes that C or Python starts.
func KeepEnvironment() (restore func()) {
	saved := map[*byte]string{}
	if address, err := purego.Dlsym(purego.RTLD_DEFAULT, "getenv"); err == nil {
		var getenv func(name string) *byte
		purego.RegisterFunc(&getenv, address)
		for _, name := range []string{"OCL_ICD_FILENAMES", "OPENCL_LAYERS"} {
			if value := getenv(name); value != nil {
				saved[value] = unix.BytePtrToString(value)
			}
		}
	}
	return func() {
		for value, text := range saved {
			copy(unsafe.Slice(value, len(text)), text)
		}
	}
}
