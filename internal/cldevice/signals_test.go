package cldevice_test

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"ndbridge/internal/cldevice"
	"ndbridge/internal/cldevice/cltest"
	"ndbridge/internal/device"
)

const childVariable = "NDBRIDGE_TEST_SIGNALS"

// LLVM takes the signals once in a process, so each case needs its own: PoCL
// first runs it at start-up, or else in a build, or else, when the program comes
// from a binary, in a launch.
func TestDriversLeaveSignalsAndStderrAlone(t *testing.T) {
	if mode := os.Getenv(childVariable); mode != "" {
		useDevicesInChild(t, mode)
		return
	}
	cltest.Adapters(t)
	cache := t.TempDir()
	for _, mode := range []string{"start-up", "build", "launch"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childVariable+"="+mode, "NDBRIDGE_CACHE_DIR="+cache)
		if mode != "start-up" {
			child.Env = append(child.Env, "POCL_SIGFPE_HANDLER=0")
		}
		if mode == "launch" {
			child.Env = append(child.Env, "POCL_CACHE_DIR="+t.TempDir())
		}
		var stderr bytes.Buffer
		child.Stderr = &stderr
		if stdout, err := child.Output(); err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v\n%s%s", mode, err, stdout, &stderr)
		}
	}
}

func useDevicesInChild(t *testing.T, mode string) {
	before := cldevice.SignalHandlers()
	cldevice.SetCacheDir(os.Getenv("NDBRIDGE_CACHE_DIR"))
	cltest.Each(t, func(t *testing.T, d *cldevice.Device) {
		m := alloc(t, d, 64, device.Plain)
		// Only PoCL's handler of SIGFPE lets a kernel divide by zero.
		values := bytes.Repeat([]byte{1}, m.Bytes)
		if mode == "start-up" {
			clear(values)
		}
		must(t, d.Upload(m, 0, values))
		entry, err := load(d, "kernel void f(global int *a) { a[3] == 1; /* a warning */ a[0] = (a[1] + 9) / a[2]; }", "f")
		must(t, err)
		must(t, entry.Enqueue(one, one, handle(m)))
		must(t, d.Finish())
	})
	for signal, handler := range cldevice.SignalHandlers() {
		if handler != before[signal] && syscall.Signal(signal) != syscall.SIGFPE {
			t.Errorf("the handler of %q changed", syscall.Signal(signal))
		}
	}
}
