// Package cuapi opens NVIDIA's libraries at run time, and calls their functions.
package cuapi

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Library is a shared library whose functions return a status, zero for success.
type Library struct {
	// Describe spells a status.
	Describe func(status int) string
	// Companions are patterns for files beside it that it needs and would not find.
	Companions []string
	// Folder is where it was opened, or empty if the loader found it.
	Folder string

	functions []*Func
}

// Func is a function of a library.
type Func struct {
	library *Library
	name    string
	address uintptr
}

// Func declares a function, before the library is opened.
func (l *Library) Func(name string) *Func {
	f := &Func{library: l, name: name}
	l.functions = append(l.functions, f)
	return f
}

var wheelFolders atomic.Pointer[[]string]

// SetWheelFolders says where Python keeps the libraries of NVIDIA's wheels.
func SetWheelFolders(folders []string) { wheelFolders.Store(&folders) }

// WheelFolders returns what SetWheelFolders was given.
func WheelFolders() []string { return *cmp.Or(wheelFolders.Load(), new([]string)) }

// folders lists where to look, in order. The empty name is the loader's own search.
func folders() []string {
	found := filepath.SplitList(os.Getenv("NDBRIDGE_CUDA_PATH"))
	found = append(append(found, WheelFolders()...), "")
	if toolkit := cmp.Or(os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")); toolkit != "" {
		found = append(found, filepath.Join(toolkit, "lib64"))
	}
	return append(found, "/usr/local/cuda/lib64")
}

// Open opens the first of some files that is installed. It prefers a copy that is
// loaded already, since two under one name would mix their companions up.
func (l *Library) Open(files ...string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%s is for Linux", files[0])
	}
	const mode, ifLoaded = purego.RTLD_NOW | purego.RTLD_LOCAL, 4 // RTLD_NOLOAD
	var failure error
	for _, file := range files {
		for _, folder := range folders() {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); folder != "" && err != nil {
				continue
			}
			handle, err := purego.Dlopen(file, mode|ifLoaded)
			if err != nil {
				l.openCompanions(folder, mode)
				handle, err = purego.Dlopen(path, mode)
			}
			if err == nil {
				l.bind(handle, folder)
				return nil
			}
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

func (l *Library) openCompanions(folder string, mode int) {
	entries, _ := os.ReadDir(folder)
	for _, pattern := range l.Companions {
		for _, entry := range entries {
			if matches, _ := filepath.Match(pattern, entry.Name()); matches {
				_, _ = purego.Dlopen(filepath.Join(folder, entry.Name()), mode) // the library says if it matters
			}
		}
	}
}

func (l *Library) bind(handle uintptr, folder string) {
	l.Folder = folder
	for _, f := range l.functions {
		f.address, _ = purego.Dlsym(handle, f.name)
	}
}

// Exists reports whether this version of the library has the function.
func (f *Func) Exists() bool { return f.address != 0 }

// Call calls the function. A pointer to Go's memory must become a uintptr in the
// very list of arguments, which keeps it in place until the call returns.
//
//go:uintptrescapes
func (f *Func) Call(args ...uintptr) error {
	if f.address == 0 {
		return fmt.Errorf("%s is missing from this version of its library", f.name)
	}
	if result, _, _ := purego.SyscallN(f.address, args...); int32(result) != 0 {
		return &Error{f, int(int32(result))}
	}
	return nil
}

// Text calls a function that returns a string in place of a status.
func (f *Func) Text(args ...uintptr) string {
	if f.address == 0 {
		return ""
	}
	result, _, _ := purego.SyscallN(f.address, args...)
	return unix.BytePtrToString((*byte)(Pointer(result)))
}

// Error is the failure of a call.
type Error struct {
	Func   *Func
	Status int
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s failed with status %d", e.Func.name, e.Status)
	if describe := e.Func.library.Describe; describe != nil {
		message += ": " + describe(e.Status)
	}
	return message
}

// Pointer converts an address of memory that C owns.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// CString returns text that has no NUL as C has it.
func CString(text string) *byte { return &append([]byte(text), 0)[0] }

// Pinner keeps Go's memory in place for arguments that are gathered before a call.
type Pinner struct{ runtime.Pinner }

// Address stays valid until Unpin.
func (p *Pinner) Address(word *uintptr) uintptr {
	p.Pin(word)
	return uintptr(unsafe.Pointer(word))
}
