// Package array is the array and its operations: it validates, promotes, and
// composes them from the primitives of a backend.
//
// A file whose package clause is followed by //bridge:export is public. Package
// bridge repeats its exported names and their comments, and they can never be
// taken back. The exported names of other files are for routines and for pyext.
package array
