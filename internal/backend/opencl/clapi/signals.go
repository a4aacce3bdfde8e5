package clapi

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

const (
	saOnStack = 0x08000000
	sigIgnore = 1 // SIG_IGN; SIG_DFL is zero
)

// signalHandlers are the process's handlers, by signal.
type signalHandlers [65]sigaction

var libc = sync.OnceValue(func() (c struct{ sigaction, dladdr uintptr }) {
	if runtime.GOOS == "linux" {
		c.sigaction, _ = purego.Dlsym(purego.RTLD_DEFAULT, "sigaction")
		c.dladdr, _ = purego.Dlsym(purego.RTLD_DEFAULT, "dladdr")
	}
	return c
})

// KeepSignals returns a function that undoes the harm that a driver does to the
// process's signal handlers as it starts or compiles.
//
// LLVM, inside PoCL and other drivers, takes SIGINT, SIGSEGV and a dozen more the
// first time that it runs, which would turn Go's nil dereferences and Python's
// Ctrl-C over to a compiler's crash handler. It does not notice when they are
// taken back. Compiling at a launch, as PoCL does on its own threads, leaves
// signals alone.
//
// Any other handler stays, since its owner may need it: PoCL's for SIGFPE lets a
// kernel divide by zero, and Intel's for SIGSEGV migrates pages. But it must run
// on the signal stack, or Go ends the process when a goroutine gets the signal.
func KeepSignals() (restore func()) {
	if libc().sigaction == 0 || libc().dladdr == 0 {
		return func() {}
	}
	saved := readHandlers()
	return func() {
		for signal, now := range readHandlers() {
			wanted := now
			if now.handler != saved[signal].handler && signal != int(syscall.SIGFPE) && inCompiler(now.handler) {
				wanted = saved[signal]
			}
			if wanted.handler > sigIgnore {
				wanted.flags |= saOnStack
			}
			if wanted != now {
				purego.SyscallN(libc().sigaction, uintptr(signal), uintptr(unsafe.Pointer(&wanted)), 0)
			}
		}
	}
}

func readHandlers() *signalHandlers {
	handlers := new(signalHandlers)
	for signal := 1; signal < len(handlers); signal++ {
		purego.SyscallN(libc().sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(&handlers[signal])))
	}
	return handlers
}

// inCompiler reports whether code belongs to LLVM, or to a driver that holds it.
func inCompiler(code uintptr) bool {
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
