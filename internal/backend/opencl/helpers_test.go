package opencl_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/host"
)

// ctrlC is the state of the user's keyboard.
var ctrlC atomic.Bool

func installHooks() { host.Install(host.Hooks{Yield: func() {}, Interrupted: ctrlC.Load}) }

func TestMain(m *testing.M) {
	installHooks()
	os.Exit(m.Run())
}

// useCache gives a test a kernel cache of its own.
func useCache(t *testing.T) string {
	dir := t.TempDir()
	gpu.SetCacheDir(dir)
	t.Cleanup(func() { gpu.SetCacheDir("") })
	return dir
}

// increment serves every test that just needs some kernel, to save compiles.
const increment = `kernel void increment(global uchar *a) { a[get_global_id(0)] += 1; }`

var one = []int{1}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q with %q", err, kind, text)
	}
}

func alloc(t testing.TB, d *opencl.Device, bytes int, kind backend.Kind) backend.Memory {
	t.Helper()
	m, err := d.Alloc(bytes, kind)
	must(t, err)
	t.Cleanup(func() { d.Free(m) })
	return m
}

func load(d *opencl.Device, source, name string) (codegen.Entry, error) {
	module, err := d.Load(source)
	if err != nil {
		return nil, err
	}
	return module.Entry(name)
}

func incrementer(t testing.TB, d *opencl.Device) codegen.Entry {
	t.Helper()
	entry, err := load(d, increment, "increment")
	must(t, err)
	return entry
}

// handle is a block as a kernel's argument.
func handle(m backend.Memory) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&m.Handle)), unsafe.Sizeof(m.Handle))
}

func noise(bytes int) []byte {
	data := make([]byte, bytes)
	_, _ = rand.NewChaCha8([32]byte{byte(bytes)}).Read(data)
	return data
}

func download(t testing.TB, d *opencl.Device, m backend.Memory, at, bytes int) []byte {
	t.Helper()
	data := make([]byte, bytes)
	must(t, d.Download(data, m, at))
	return data
}
