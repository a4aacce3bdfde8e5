package array //bridge:export

import (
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
	ErrSingular    = errs.ErrSingular    // a matrix that is singular, or not positive definite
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
