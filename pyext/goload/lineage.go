package goload

import "unsafe"

// A goroutine inherits the profiler's labels from the one that starts it, and that
// is Go's only record of whom it works for. Package runtime/pprof cannot read them
// back, but the runtime keeps these two for outside packages, and says so.

//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(unsafe.Pointer)

// newLabel is known by its address. To a profiler its zeros are an empty set of labels.
func newLabel() unsafe.Pointer { return unsafe.Pointer(new([4]*byte)) }
