package vector

import (
	"unsafe"

	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// A loop of one operation spends most of its time on loads and stores. A chain takes
// a few vectors through a whole expression in an accumulator, at the cost of a jump
// for each operation. It needs AVX-512, whose masks trim a line's last vectors, and
// its links are made of the loops' own arithmetic.

// The accumulator is so many vectors, of so many bytes each.
const (
	ChainVectors     = 4
	ChainVectorBytes = 64
)

// Form says how a link reads its operand.
type Form uint8

// The forms.
const (
	Dense    Form = iota // an element for each lane
	Repeated             // one element for all the lanes of a vector
)

// Codes has the address of a link's entries for each form, or zeros if there is no such link.
type Codes [2]uintptr

// Moves are the links that compute nothing, for lanes of one size. A truth is a lane
// of all ones or of zeros, and in memory a byte.
type Moves struct {
	Load Codes
	// Choose keeps the accumulator where the truths last held are true, and loads elsewhere.
	Choose                               Codes
	Store, Hold, LoadTruths, StoreTruths uintptr
}

var (
	forward, reversed [op.Count][dtype.Count]Codes
	moves             [9]Moves
	// LastLink ends every chain.
	LastLink uintptr
)

// Chains reports whether the processor can run chains.
func Chains() bool { return width == 64 }

// MovesOf returns the moves of 4 or of 8 bytes.
func MovesOf(size int) *Moves { return &moves[size] }

// Links returns the links of an operation whose first operand is the accumulator, and
// those whose second is. An operation of one operand has only the Dense form.
func Links(o op.Op, t dtype.DType) (first, second Codes) { return forward[o][t], reversed[o][t] }

// Link is one step of a chain. Vector v of its operand, at element i of line l, lies at
// Address + i·Step + v·Spacing + l·Pitch.
type Link struct {
	Code, Address        uintptr
	Step, Spacing, Pitch int
}

// Chain is a run of links over some lines of elements.
type Chain struct {
	Links         *Link // the first
	Lines, Length int
	// A round takes Advance elements, and each vector starts Stagger past the one before.
	// With no stagger, the vectors lie in as many rows.
	Advance, Stagger int
}

// Run leaves the links' addresses at the last line.
func (c *Chain) Run() { runChain(c) }

// CopyRows copies short rows of lanes of 4 or 8 bytes, whose pitches count bytes. It needs
// [Chains]. A Repeated source has one element for each row.
//
//go:nosplit
func CopyRows(size int, dst, src unsafe.Pointer, form Form, rows, length, dstPitch, srcPitch int) {
	lanes, step := ChainVectorBytes/size, size
	if form == Repeated {
		step = 0
	}
	// The stack, where either may lie, cannot move from here on.
	links := [...]Link{
		{moves[size].Load[form], uintptr(src), step, srcPitch, ChainVectors * srcPitch},
		{moves[size].Store, uintptr(dst), size, dstPitch, ChainVectors * dstPitch},
		{Code: LastLink},
	}
	if rows >= ChainVectors {
		runChain(&Chain{&links[0], rows / ChainVectors, length, lanes, 0})
	}
	if left := rows % ChainVectors; left > 0 {
		links[0] = Link{links[0].Code, uintptr(src) + uintptr((rows-left)*srcPitch), step, lanes * step, srcPitch}
		links[1] = Link{links[1].Code, uintptr(dst) + uintptr((rows-left)*dstPitch), size, ChainVectorBytes, dstPitch}
		runChain(&Chain{&links[0], left, length, ChainVectors * lanes, lanes})
	}
}
