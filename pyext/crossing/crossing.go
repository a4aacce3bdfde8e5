// Package crossing carries arrays, memory and errors between two Go runtimes in
// one process, as the structures of crossing.h. The core and every guest each
// have a copy of it. It is no part of the public API.
//
// Its pointers are untyped because cgo gives each package its own C types.
package crossing

/*
#include <stdlib.h>
#include "crossing.h"
*/
import "C"

import (
	"errors"
	"strings"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
)

// ABI is the version of crossing.h. Having it here also makes Go rebuild the
// packages that include that file, whose changes it would not see.
const ABI = C.ND_GUEST_ABI

// ErrArgument marks a number that a parameter cannot hold.
var ErrArgument = errors.New("argument out of range")

var kinds = [...]error{
	C.ND_FAILED:       errs.ErrDevice,
	C.ND_NO_MEMORY:    errs.ErrOutOfMemory,
	C.ND_OUT_OF_RANGE: ErrArgument,
	C.ND_STOPPED:      errs.ErrInterrupted,
}

// Report runs work, and writes its error or panic to an nd_error.
func Report(to unsafe.Pointer, work func() error) {
	status, message := C.int64_t(C.ND_OK), ""
	var panicked error
	func() {
		defer errs.Recover(&panicked) // the methods of a user's error may panic too
		err := work()
		if err == nil {
			return
		}
		status, message = C.ND_FAILED, err.Error()
		for number := C.ND_NO_MEMORY; number < len(kinds); number++ {
			if errors.Is(err, kinds[number]) {
				status = C.int64_t(number)
			}
		}
	}()
	if panicked != nil {
		status, message = C.ND_FAILED, panicked.Error()
	}
	if status != C.ND_OK {
		message = strings.ReplaceAll(message, "\x00", `\x00`) // which would end it early
		*(*C.nd_error)(to) = C.nd_error{status: status, message: C.CString(message)}
	}
}

// Receive takes the error, if any, out of an nd_error.
func Receive(from unsafe.Pointer) error {
	e := (*C.nd_error)(from)
	if e.status == C.ND_OK {
		return nil
	}
	defer C.free(unsafe.Pointer(e.message))
	return errs.New(kinds[e.status], "%s", C.GoString(e.message))
}

// ReadBlock reads an nd_block.
func ReadBlock(from unsafe.Pointer) backend.Memory {
	b := (*C.nd_block)(from)
	return backend.Memory{Handle: uintptr(b.handle), Host: b.host, Bytes: int(b.bytes), Kind: backend.Kind(b.kind)}
}

// WriteBlock writes an nd_block.
func WriteBlock(to unsafe.Pointer, m backend.Memory) {
	*(*C.nd_block)(to) = C.nd_block{handle: C.uintptr_t(m.Handle), host: m.Host, bytes: C.int64_t(m.Bytes), kind: C.int64_t(m.Kind)}
}
