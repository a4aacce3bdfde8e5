// Package errs holds the sentinel errors of every layer. Package bridge
// re-exports them, and the extension maps each to one Python exception.
package errs

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// The kinds of failure. Match them with errors.Is.
var (
	ErrShape        = errors.New("invalid shape")
	ErrAxis         = errors.New("axis out of range")
	ErrIndex        = errors.New("invalid index")
	ErrDType        = errors.New("invalid dtype")
	ErrValue        = errors.New("invalid value")
	ErrOverflow     = errors.New("value out of range")
	ErrSingular     = errors.New("matrix is singular")
	ErrReadOnly     = errors.New("array is read-only")
	ErrReleased     = errors.New("array was released")
	ErrDevice       = errors.New("wrong or missing device")
	ErrUnsupported  = errors.New("not supported by the device")
	ErrOutOfMemory  = errors.New("out of memory")
	ErrFormat       = errors.New("damaged or unknown format")
	ErrForeignDType = errors.New("unsupported dtype") // one of NumPy's, in a file
	ErrSharing      = errors.New("memory cannot be shared")
	ErrBuild        = errors.New("kernel does not build")
	ErrDriver       = errors.New("driver failure")
	ErrForked       = errors.New("lost in a fork")
	ErrInterrupted  = errors.New("interrupted")
	ErrPanic        = errors.New("panic")
)

// detailed reads as its detail alone, which already names the cause.
type detailed struct{ kind, detail error }

func (e *detailed) Error() string   { return e.detail.Error() }
func (e *detailed) Unwrap() []error { return []error{e.kind, e.detail} }

// New returns an error that matches kind and reads as the formatted text.
func New(kind error, format string, args ...any) error {
	return &detailed{kind, fmt.Errorf(format, args...)}
}

// Recover turns a panic into an ErrPanic that carries the stack. Defer it.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = New(ErrPanic, "panic: %v\n\n%s", cause, debug.Stack())
	}
}

// RecoverFault turns a memory fault into an error, and lets other panics go on.
// A mapped file that has shrunk faults, which would otherwise end the process.
//
//	defer errs.RecoverFault(&err, debug.SetPanicOnFault(true))
func RecoverFault(err *error, previousSetting bool) {
	debug.SetPanicOnFault(previousSetting)
	cause := recover()
	if fault, ok := cause.(interface{ Addr() uintptr }); ok {
		*err = New(ErrFormat, "memory fault at %#x: a mapped file may have been truncated, or its disk be full", fault.Addr())
	} else if cause != nil {
		panic(cause)
	}
}
