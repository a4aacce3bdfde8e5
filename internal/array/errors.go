package bridge

import (
	"errors"

	"ndbridge/internal/errs"
)

// Every error of this package matches one of these under [errors.Is], but for
// those that come from the caller's own reader or writer.
var (
	ErrShape       = errs.ErrShape       // shapes that are invalid or do not fit together
	ErrAxis        = errs.ErrAxis        // an axis that the array lacks
	ErrIndex       = errs.ErrIndex       // an index out of bounds, or not an index
	ErrDType       = errs.ErrDType       // a type that the operation does not take
	ErrValue       = errs.ErrValue       // any other invalid argument
	ErrOverflow    = errs.ErrOverflow    // a scalar that its dtype cannot hold
	ErrReadOnly    = errs.ErrReadOnly    // a write to a read-only array
	ErrReleased    = errs.ErrReleased    // use after Release
	ErrDevice      = errs.ErrDevice      // a missing device, or arrays on different ones
	ErrUnsupported = errs.ErrUnsupported // a dtype or feature that the device lacks
	ErrOutOfMemory = errs.ErrOutOfMemory // on the device or the host
	ErrFormat      = errs.ErrFormat      // a damaged or unknown file
	ErrSharing     = errs.ErrSharing     // memory that cannot be shared without a copy
	ErrBuild       = errs.ErrBuild       // a kernel that does not compile
	ErrDriver      = errs.ErrDriver      // a failure inside the OpenCL driver
	ErrPanic       = errs.ErrPanic       // a recovered panic, with its stack
)

// opError names the operation that the user called.
type opError struct {
	name  string
	cause error
}

func (e *opError) Error() string { return e.name + ": " + e.cause.Error() }
func (e *opError) Unwrap() error { return e.cause }

// during puts an operation's name on an error, in place of that of any
// operation that it was made from.
func during(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*opError](err); ok {
		err = inner.cause
	}
	return &opError{name, err}
}

// failed returns an array that only carries an error.
func failed(err error) *Array { return &Array{err: err} }

func failf(name string, kind error, format string, args ...any) *Array {
	return failed(during(name, errs.New(kind, format, args...)))
}

// invalid fails a step of a composed operation, which adds its own name.
func invalid(kind error, format string, args ...any) *Array {
	return failed(errs.New(kind, format, args...))
}
