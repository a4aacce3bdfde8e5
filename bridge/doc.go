// Package bridge is an n-dimensional array that lives on any OpenCL device or
// on the built-in cpu device. It needs no cgo and no Python.
//
// # Errors
//
// Operations return one *[Array], which carries any error and passes it on, so
// an expression reads as an expression. [Array.Err] reports it, as does every
// call that reads or writes data. It wraps a sentinel such as [ErrShape].
//
// # Operands
//
// Where a parameter has type any, it takes an *Array or a Go number. Types and
// shapes combine as in NumPy 2, and a Go number is as weak as a Python one:
// float32 elements times 2.5 stay float32.
//
// A negative axis counts from the end. Giving no axes, or a nil slice, differs
// from giving an empty slice: x.Sum() adds everything, and x.Sum([]int{}...)
// reduces no axis. The same goes for the shape of [FromSlice].
//
// # Devices
//
// [Devices] lists them, and [Array.To] copies between them; arrays on different
// devices do not mix. Where an array is made, a nil *[Device] means
// [DefaultDevice].
//
// # Data in and out
//
// [FromSlice], [ToSlice], [Item] and [At] copy; [Wrap], [View] and [MapFile]
// share. [Load] and [Save] speak NumPy's .npy format, [LoadPickle] and
// [SavePickle] Python's pickles, [FromImage] and [ToImage] images, and
// [FromMatrix] and [ToDense] gonum's matrices. An *[Array] also works with fmt,
// log/slog, and encoding's json, xml and gob.
//
// # Ownership
//
// The caller owns each array that it is given, views included.
// [Array.Release] frees one, a [Scope] frees all that were made through it, and
// the garbage collector frees the rest, run early as array memory grows.
// The one exception is an array given to [View], which must be released.
//
// # Evaluation
//
// Elementwise results stay pending until they are needed, and then run as one
// kernel. That never changes a value: a write first evaluates whatever still
// reads the old contents. [Evaluate] runs pending work and waits for it.
package bridge

//go:generate go run ndbridge/cmd/genops
//go:generate go run ndbridge/cmd/genbridge
