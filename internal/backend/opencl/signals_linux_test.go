package opencl_test

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/backend/opencl/cltest"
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
	before := signalHandlers()
	gpu.SetCacheDir(os.Getenv("NDBRIDGE_CACHE_DIR"))
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		m := alloc(t, d, 64, backend.Plain)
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
	for signal, handler := range signalHandlers() {
		if handler != before[signal] && syscall.Signal(signal) != syscall.SIGFPE {
			t.Errorf("the handler of %q changed", syscall.Signal(signal))
		}
	}
}

// action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uintptr }

const onStack = 0x08000000

func swapAction(signal syscall.Signal, to *action) (old action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old.mask), 0, 0)
	return old
}

func signalHandlers() (handlers [32]uintptr) {
	for signal := range handlers {
		handlers[signal] = swapAction(syscall.Signal(signal), nil).handler
	}
	return handlers
}

// Intel's GPU driver installs a handler of SIGSEGV that passes faults on to the
// one before it, and leaves SA_ONSTACK out. To Go that is its own without the flag.
func TestHandlersAreMovedToTheSignalStack(t *testing.T) {
	adapter := cltest.Adapters(t)[0]
	signals := []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, 40}
	for _, culprit := range []clapi.Func{clapi.GetPlatformIDs, clapi.GetDeviceIDs, clapi.CreateContext, clapi.BuildProgram} {
		restore := clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
			for _, signal := range signals {
				if now := swapAction(signal, nil); fn == culprit {
					now.flags &^= onStack
					swapAction(signal, &now)
				}
			}
			return f.Forward(fn)
		})
		cltest.Adapters(t)
		if d := cltest.Open(t, adapter); culprit == clapi.BuildProgram {
			incrementer(t, d)
		}
		restore()
		if slices.ContainsFunc(signals, func(s syscall.Signal) bool { return swapAction(s, nil).flags&onStack == 0 }) {
			t.Fatalf("%v left a handler off the signal stack", culprit)
		}
	}
	defer func() { _ = recover() }()
	var nowhere *int
	t.Error("a nil dereference gave", *nowhere)
}
