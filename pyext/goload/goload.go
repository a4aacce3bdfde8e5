// Package goload is the runtime of a library that nd.go.load builds: it describes
// the user's functions, and converts their arguments and results. Only the glue
// that internal/glue writes may import it. It is no part of the public API.
package goload

/*
#include "../crossing/crossing.h"
*/
import "C"

import (
	"encoding/json"
	"unsafe"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/pyext/crossing"
)

// Package is what the glue says of the user's package.
type Package struct {
	Name      string     `json:"name"`
	Doc       string     `json:"doc"`
	Functions []Function `json:"functions"`
}

// Function is an exported function.
type Function struct {
	// Func is nil for a generic function, which has no value.
	Func      any    `json:"-"`
	Name      string `json:"name"`
	Doc       string `json:"doc"`
	Signature string `json:"signature"`
	Names     Names  `json:"names"`

	// Offer works out the rest.
	Parameters []slot `json:"parameters"`
	Results    []slot `json:"results"`
	Refusal    string `json:"refusal"`
	fails      bool   // it also returns an error
}

// Names are those of a function's parameters.
type Names = []string

// Functions lets the glue do without any predeclared name, which the user's
// package may have taken.
type Functions = []Function

var offered Package

// Offer makes the functions callable from Python.
func Offer(p Package) {
	for i := range p.Functions {
		if err := p.Functions[i].bind(); err != nil {
			p.Functions[i].Refusal = err.Error()
		}
	}
	offered = p
}

//export nd_guest_describe
func nd_guest_describe() *C.char {
	description, _ := json.Marshal(offered) // it holds only strings and numbers
	return C.CString(string(description))
}

//export nd_guest_call
func nd_guest_call(number C.int64_t, values *C.nd_value, failure *C.nd_error) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		f := &offered.Functions[number]
		all := unsafe.Slice(values, len(f.Parameters)+len(f.Results))
		return f.call(all[:len(f.Parameters)], all[len(f.Parameters):])
	})
}

//export nd_guest_collect
func nd_guest_collect(failure *C.nd_error) {
	crossing.Report(unsafe.Pointer(failure), func() error {
		leftovers.collectIfAny()
		return nil
	})
}

//export nd_guest_halt
func nd_guest_halt() {
	var ignored error // the process is ending
	defer errs.Recover(&ignored)
	array.HaltOpenCL()
}
