// Package opencl is a thin binding to the part of OpenCL 1.2, and of the shared
// virtual memory of 2.0, that a compute library needs. It opens the ICD loader
// at run time, so building it takes neither cgo nor OpenCL's headers.
//
// Start from [Platforms]. Each type is the C handle of the same name, and each
// method is one C function, or the pair of calls that fetches a list. Nothing is
// released for you. A failure is an [*Error], which wraps a [Status].
//
// Calls that start a driver or its compiler also repair the signal handlers that
// it installs, which would otherwise make a nil dereference in Go fatal.
package opencl

import (
	"bytes"
	"unsafe"

	"ndbridge/internal/backend/opencl/clapi"
)

// call makes a call that returns no object.
func call(f *clapi.Frame, fn clapi.Func, args ...uintptr) error {
	_, err := create[uintptr](f, fn, args...)
	return err
}

// create makes a call that returns an object.
func create[T ~uintptr](f *clapi.Frame, fn clapi.Func, args ...uintptr) (T, error) {
	object, status := f.Call(fn, args...)
	if status != 0 {
		return 0, &Error{fn.String(), Status(status)}
	}
	return T(object), nil
}

// plain makes a call that takes no address of Go's.
func plain(fn clapi.Func, args ...uintptr) error {
	f := clapi.NewFrame()
	defer f.Close()
	return call(f, fn, args...)
}

// number asks a clGet*Info function for an integer or a handle.
func number[T ~int | ~uintptr](fn clapi.Func, subject ...uintptr) (T, error) {
	f := clapi.NewFrame()
	defer f.Close()
	var args [6]uintptr
	// A narrower value fills the low bytes: every supported host is little-endian.
	value := &f.Words[0]
	err := call(f, fn, append(append(args[:0], subject...), unsafe.Sizeof(*value), clapi.Ref(f, value), 0)...)
	return T(*value), err
}

// list asks first for a length and then for that many elements.
func list[T any](fn clapi.Func, subject ...uintptr) ([]T, error) {
	f := clapi.NewFrame()
	defer f.Close()
	length := &f.Words[0]
	if err := call(f, fn, append(subject, 0, 0, clapi.Ref(f, length))...); err != nil || *length == 0 {
		return nil, err
	}
	elements := make([]T, *length)
	if err := call(f, fn, append(subject, *length, first(f, elements), 0)...); err != nil {
		return nil, err
	}
	return elements, nil
}

// text asks a clGet*Info function for a string.
func text(fn clapi.Func, subject ...uintptr) (string, error) {
	value, err := list[byte](fn, subject...)
	value, _, _ = bytes.Cut(value, []byte{0})
	return string(bytes.TrimSpace(value)), err
}

// first is the address of a slice's first element, or NULL for a nil slice.
func first[T any](f *clapi.Frame, elements []T) uintptr {
	return clapi.Ref(f, unsafe.SliceData(elements))
}

func cString(f *clapi.Frame, s string) uintptr { return first(f, append([]byte(s), 0)) }
