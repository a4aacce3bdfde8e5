package cldevice

import (
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// sigaction is the struct of that name in Linux's C libraries.
type sigaction struct {
	handler  uintptr
	mask     [16]uint64
	flags    int32
	restorer uintptr
}

const saOnStack = 0x08000000

// signalHandlers are the process's handlers, by signal.
//
// LLVM, inside PoCL and other drivers, takes SIGINT, SIGSEGV and a dozen more the
// first time that it runs, which would turn Go's nil dereferences and Python's
// Ctrl-C over to a compiler's crash handler. It does not notice when they are
// taken back. That first time is in discovery or a build: compiling at a launch,
// as PoCL does on its own threads, leaves signals alone.
type signalHandlers [32]sigaction

var libc = sync.OnceValue(func() (c struct{ sigaction, dladdr uintptr }) {
	if runtime.GOOS == "linux" {
		c.sigaction, _ = purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
		c.dladdr, _ = purego.Dlsym(purego.RTLD_DEFAULT, "dladdr")
	}
	return c
})

// saveSignals reads the handlers, or returns nil where they need no guard.
func saveSignals() *signalHandlers {
	if libc().sigaction == 0 || libc().dladdr == 0 {
		return nil
	}
	saved := new(signalHandlers)
	for signal := 1; signal < len(saved); signal++ {
		purego.SyscallN(libc().sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(&saved[signal])))
	}
	return saved
}

// restore puts back each handler that a driver has replaced. One that another
// thread has installed meanwhile stays.
func (saved *signalHandlers) restore() {
	if saved == nil {
		return
	}
	for signal, now := range saveSignals() {
		action := &saved[signal]
		if now.handler == action.handler || !inDriver(now.handler) {
			continue
		}
		// PoCL's handler is what lets a user's kernel survive a division by zero,
		// and Go checks its divisors itself. Go only needs it on the signal stack.
		if signal == int(syscall.SIGFPE) {
			*action = now
			action.flags |= saOnStack
		}
		purego.SyscallN(libc().sigaction, uintptr(signal), uintptr(unsafe.Pointer(action)), 0)
	}
}

// inDriver reports whether code belongs to an OpenCL driver or its compiler.
func inDriver(code uintptr) bool {
	var info struct {
		file *byte
		_    [3]uintptr
	}
	if found, _, _ := purego.SyscallN(libc().dladdr, code, uintptr(unsafe.Pointer(&info))); int32(found) == 0 {
		return false
	}
	matched, _ := regexp.MatchString(`(?i)^lib.*(llvm|clang|ocl|opencl|comgr)`, filepath.Base(unix.BytePtrToString(info.file)))
	return matched
}
