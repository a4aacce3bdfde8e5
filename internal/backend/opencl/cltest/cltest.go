// Package cltest gives tests the machine's OpenCL devices.
package cltest

import (
	"os"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
)

// Saving a binary costs PoCL a second compile, and tests leave nothing behind.
func init() { gpu.SetCacheDir("") }

// Adapters lists the devices, or only the GPUs if NDBRIDGE_DEVICE is "gpu". With
// none, it skips the test, or fails it under CI=true.
func Adapters(t testing.TB) []*opencl.Adapter {
	t.Helper()
	found, err := opencl.Discover()
	var adapters []*opencl.Adapter
	for _, a := range found {
		if a.Info().Unusable == "" && (a.Info().GPU || os.Getenv("NDBRIDGE_DEVICE") != "gpu") {
			adapters = append(adapters, a)
		}
	}
	switch {
	case len(adapters) > 0:
	case len(found) > 0:
		t.Fatal("NDBRIDGE_DEVICE is gpu, and no OpenCL device is one")
	case os.Getenv("CI") == "true":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
	return adapters
}

// IsLLVMpipe reports whether a device is Mesa's software one.
func IsLLVMpipe(d backend.Backend) bool { return strings.HasPrefix(d.Info().Name, opencl.LLVMpipe) }

// SkipUnfit skips a disguise whose kernels the device cannot run, and is never given.
func SkipUnfit(t testing.TB, d backend.Backend, disguise codegen.Limits) {
	if !disguise.GPU && IsLLVMpipe(d) {
		t.Skip("llvmpipe ends loops after 65,535 rounds, which a CPU's kernels exceed")
	}
}

// Open opens a device until the end of the test.
func Open(t testing.TB, a *opencl.Adapter) *opencl.Device {
	t.Helper()
	d, err := a.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

// Each runs a subtest, or a sub-benchmark, on each of the Adapters.
func Each[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, test func(T, *opencl.Device)) {
	t.Helper()
	for _, a := range Adapters(t) {
		t.Run(a.Info().Name, func(t T) { test(t, Open(t, a)) })
	}
}
