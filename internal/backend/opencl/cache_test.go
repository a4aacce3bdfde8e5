package opencl_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/opencl/cltest"
)

func TestKernelCache(t *testing.T) {
	for _, adapter := range cltest.Adapters(t) {
		// expect loads a kernel twice on a new device, and runs it.
		expect := func(cache string, compiles int) {
			t.Helper()
			d, before := cltest.Open(t, adapter), backend.KernelsCompiled.Value()
			m := alloc(t, d, 1, backend.Plain)
			must(t, d.Upload(m, 0, []byte{7}))
			for range 2 {
				must(t, incrementer(t, d).Enqueue(one, one, handle(m)))
			}
			got, compiled := download(t, d, m, 0, 1)[0], backend.KernelsCompiled.Value()-before
			if got != 9 || compiled != compiles {
				t.Errorf("%s cache: got %d after %d compiles, want 9 after %d", cache, got, compiled, compiles)
			}
		}
		dir := useCache(t)
		expect("cold", 1)
		expect("warm", 0)

		files, _ := filepath.Glob(filepath.Join(dir, "kernels", "*"))
		if len(files) != 1 {
			t.Fatalf("the cache holds %v", files)
		}
		sound, err := os.ReadFile(files[0])
		must(t, err)
		flipped := append([]byte{}, sound...)
		flipped[len(flipped)/2] ^= 1
		for _, damaged := range [][]byte{nil, sound[:len(sound)/2], flipped} {
			must(t, os.WriteFile(files[0], damaged, 0o600))
			expect("damaged", 1)
			expect("repaired", 0)
		}

		gpu.SetCacheDir(files[0])
		expect("unwritable", 1)
		gpu.SetCacheDir("")
		expect("disabled", 1)
	}
}

func TestCacheKeepsWhatWasUsedLast(t *testing.T) {
	adapter, cache := cltest.Adapters(t)[0], useCache(t)
	incrementer(t, cltest.Open(t, adapter))
	used, _ := filepath.Glob(filepath.Join(cache, "kernels", "*"))
	must(t, os.Chtimes(used[0], time.Time{}, time.Now().Add(-100*time.Hour)))

	stays := map[string]bool{used[0]: true}
	for age, name := range []string{"new.bin", "old.bin", "older.tmp", "foreign.txt"} {
		path := filepath.Join(cache, "kernels", name)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Truncate(path, gpu.MaxCacheBytes/2)) // sparse
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(1+age)*time.Hour)))
		stays[path] = name == "new.bin" || name == "foreign.txt"
	}

	gpu.SetCacheDir(cache) // as in a new process
	d := cltest.Open(t, adapter)
	incrementer(t, d)
	_, err := d.Load(increment + " // another")
	must(t, err)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %t", filepath.Base(path), err, want)
		}
	}
}
