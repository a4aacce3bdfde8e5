package backend

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/pcg"
)

// The requests below are the work of the abilities. Unless one
// says otherwise, its output overlaps no input, and Ctrl-C may stop it.

// Dense is elements that lie one after another from Offset, in C order.
type Dense struct {
	Memory Memory
	Offset int // in elements
}

// Scan computes running totals along the middle axis of (Outer, Length, Inner).
// Each total includes its own element, and is the same from run to run.
type Scan struct {
	Scratch
	Reduction            kernel.Reduction // Sum or Prod, of the types that they take
	Type                 dtype.DType
	Out, In              Dense
	Outer, Length, Inner int
}

// Sort orders each row of (Rows, Length), stably in both directions. NaN is
// greater than every number and equal to itself, and -0 equals +0.
type Sort struct {
	Scratch
	Type         dtype.DType // bool, an integer, float32 or float64
	Out, In      Dense
	Rows, Length int
	Descending   bool
	// Positions makes Out the int64 positions in the row, not the values.
	Positions bool
	// Ranks, if any, are the only places in a row that must be as a sort leaves them,
	// with no element on the wrong side of one. They ascend. A backend may ignore them.
	Ranks []int
}

// SelectRanks finds, as (Rows, len(Ranks)), the elements that an ascending Sort would put
// at some places in each row. It may put -0 before +0, and give any NaN for a NaN.
type SelectRanks struct {
	Scratch
	Type         dtype.DType // as for Sort
	Out, In      Dense
	Rows, Length int
	Ranks        []int // one or more
}

// Search finds, as int64, where each of Count values would go in Length sorted
// ones, under Sort's ascending order.
type Search struct {
	Type                dtype.DType // as for Sort
	Out, Sorted, Values Dense
	Length, Count       int
	Right               bool // after equal elements, not before them
}

// Scatter stores each of Count values at the element of Out that its int64
// position names, which is in bounds. A negative position skips its value. Of
// several values for one element, the last wins. Ctrl-C does not stop it.
type Scatter struct {
	Scratch
	Type              dtype.DType
	Out               Memory
	Positions, Values Dense
	Count             int
	// Broadcast says that Values is one element, for every position.
	Broadcast bool
	// Distinct promises that no element is named twice.
	Distinct bool
}

// Compact counts the true elements of a mask, which nothing may change meanwhile, and waits.
type Compact struct {
	Scratch
	Mask   Dense
	Length int
	// Room, if not nil, gives the memory in which to list their int64 positions. It is
	// called once they are counted, unless there are none.
	Room func(count int) (Dense, error)
}

// Tally counts, as int64, how often each integer below Bins occurs among Count
// values, which it reads as unsigned. It passes over any others.
type Tally struct {
	Scratch
	Type        dtype.DType // an integer
	Out, In     Dense
	Count, Bins int
}

// MatMul computes Out (Batch, M, N) as the product of A (Batch, M, K) and
// B (Batch, K, N), each with three strides.
type MatMul struct {
	Scratch
	Type           dtype.DType // one that Sum takes, int32, or a HalfMultiplier's float16
	Out            Dense
	A, B           Operand
	Batch, M, N, K int
}

// FFT computes discrete Fourier transforms along the middle axis of
// (Outer, Length, Inner), and multiplies them by Scale.
type FFT struct {
	Scratch
	Type                 dtype.DType // complex64 or complex128
	Out, In              Dense
	Outer, Length, Inner int // Length is at least 2, and a product of FFTPrimes
	Inverse              bool
	Scale                float64
}

// RealFFT transforms each row of (Rows, Length) real numbers, which start at an even
// offset, into its first Length/2 + 1 frequencies, and multiplies them by Scale.
type RealFFT struct {
	Scratch
	Type         dtype.DType // of Out: complex64 or complex128
	Out, In      Dense
	Rows, Length int
	Scale        float64
}

// FFTPrimes are the factors that a transform's length may have.
var FFTPrimes = []int{2, 3, 5, 7, 11, 13}

// RandomWords fills Count uint64 elements with the next words of a stream.
type RandomWords struct {
	Out    Dense
	Count  int
	Stream pcg.Stream
}

// RandomNormals fills Count float32 or float64 elements with the standard normal
// numbers that package random makes of a stream's next words: two for each pair.
type RandomNormals struct {
	Type   dtype.DType
	Out    Dense
	Count  int
	Stream pcg.Stream
}

// Compiler is a backend that runs the user's own kernels.
type Compiler interface {
	// Build compiles a kernel, or fails with ErrBuild and the compiler's log.
	Build(source, name string) (Custom, error)
}

// Custom is a kernel of the user's.
type Custom interface {
	Params() []Param
	// Run launches it over one to three dimensions. local may be nil.
	Run(global, local []int, args []Arg) error
}

// Param is one parameter of a custom kernel.
type Param struct {
	Name     string
	Spelling string // of its type in the source, such as "float4*"
	// Type is the scalar's type, or that of a pointer's elements or their
	// components. It is None for void, a struct or a typedef.
	Type dtype.DType
	// Lanes counts a vector type's components, and is 1 otherwise.
	Lanes int
	Space Space
	// Const says that the kernel cannot write through a Global pointer.
	Const bool
}

// Space says how a parameter is passed.
type Space uint8

// The ways of passing.
const (
	ByValue Space = iota
	Global        // a __global or __constant pointer
	Local         // a __local pointer
)

// Arg is the argument for one Param, by its Space.
type Arg struct {
	Value      dtype.Bits // ByValue
	Memory     Memory     // Global: from its first byte; the zero Memory is NULL
	LocalBytes int        // Local
}
