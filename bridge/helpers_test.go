package bridge_test

import (
	"errors"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
)

var (
	cpu    = bridge.CPU()
	stress = os.Getenv("NDBRIDGE_STRESS") == "1"
)

func TestMain(m *testing.M) {
	if err := os.Setenv("NDBRIDGE_DEVICE", "cpu"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// openCL returns a GPU if there is one, and else any OpenCL device.
func openCL(t *testing.T) *bridge.Device {
	t.Helper()
	d, err := bridge.FindDevice("gpu")
	if err != nil {
		if d, err = bridge.FindDevice("opencl"); err != nil {
			t.Skip(err)
		}
	}
	return d
}

func onEachDevice(t *testing.T, test func(t *testing.T, d *bridge.Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, cpu) })
	t.Run("opencl", func(t *testing.T) { test(t, openCL(t)) })
	if d, err := bridge.FindDevice("cuda"); err == nil {
		t.Run("cuda", func(t *testing.T) { test(t, d) })
	}
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q with %q", err, kind, text)
	}
}

func elements[T bridge.Element](t tester, a *bridge.Array) []T {
	t.Helper()
	data, err := bridge.ToSlice[T](a)
	must(t, err)
	return data
}

// want checks an array's type and elements, and its shape if one is given.
func want[T bridge.Element](t tester, a *bridge.Array, data []T, shape ...int) {
	t.Helper()
	if got := elements[T](t, a); !slices.Equal(got, data) || shape != nil && !slices.Equal(a.Shape(), shape) {
		t.Errorf("got %v of shape %v, want %v of shape %v", got, a.Shape(), data, shape)
	}
}

// counting returns 0, 1, ..., n-1.
func counting[T int32 | int64 | float32 | float64](n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(i)
	}
	return data
}

// counted returns how far work moves a counter.
func counted(counter backend.Counter, work func()) int {
	before := counter.Value()
	work()
	return counter.Value() - before
}

// collect frees every unreachable array.
func collect() {
	runtime.GC()
	cleanups := []metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	for metrics.Read(cleanups); cleanups[1].Value.Uint64() < cleanups[0].Value.Uint64(); metrics.Read(cleanups) {
		runtime.Gosched()
	}
}

// noLeaks fails the test if it leaves a buffer for the collector to free.
func noLeaks(t *testing.T) {
	collect()
	before := backend.LiveBuffers.Value()
	t.Cleanup(func() {
		if leaked := backend.LiveBuffers.Value() - before; leaked != 0 {
			t.Errorf("%d buffers leaked", leaked)
		}
	})
}

// scoped returns a scope that ends with the test, which must leak nothing.
func scoped(t *testing.T) *bridge.Scope {
	noLeaks(t)
	s := new(bridge.Scope)
	t.Cleanup(s.Release)
	return s
}
