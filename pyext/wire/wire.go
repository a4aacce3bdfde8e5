// Package wire is the one description of what crosses between C and Go: the
// headers here, which the C modules and the core both include.
package wire

// #include "abi.h"
import "C"

import "embed"

// Headers makes Go rebuild this package's importers when a header changes. It
// does not watch those that a package includes from another folder.
//
//go:embed *.h
var Headers embed.FS

// The tags of enum nd_tag.
const (
	None        = C.ND_NONE
	Bool        = C.ND_BOOL
	Int         = C.ND_INT
	Float       = C.ND_FLOAT
	Complex     = C.ND_COMPLEX
	DType       = C.ND_DTYPE
	Tuple       = C.ND_TUPLE
	Text        = C.ND_TEXT
	Bytes       = C.ND_BYTES
	Array       = C.ND_ARRAY
	Element     = C.ND_ELEMENT
	Typed       = C.ND_TYPED
	BigInt      = C.ND_BIG_INT
	Slice       = C.ND_SLICE
	Ellipsis    = C.ND_ELLIPSIS
	View        = C.ND_VIEW
	Error       = C.ND_ERROR
	Interrupted = C.ND_INTERRUPTED
	Loan        = C.ND_LOAN
)

// The functions of enum nd_direct.
const (
	NoFunction = C.ND_NO_FUNCTION
	Apply      = C.ND_APPLY
	ApplyInto  = C.ND_APPLY_INTO
	Index      = C.ND_INDEX
	SetIndex   = C.ND_SET_INDEX
	Store      = C.ND_STORE
	Window     = C.ND_WINDOW
	Release    = C.ND_RELEASE
	Assign     = C.ND_ASSIGN
	Copy       = C.ND_COPY
	MatMul     = C.ND_MATMUL
)
