package main

import (
	"fmt"
	"math"

	"ndbridge/internal/dtype"
)

// accumulators is mirrored by package vector's plain sum.
const accumulators = 8

// reduction describes a function that folds a slice of whole vectors to one value.
type reduction struct {
	name     string
	t        dtype.DType
	identity float64
	combine  func(e *emitter, x, into string)
	mirrored bool // it folds the negated elements, and negates the result
}

func reductions() (all []reduction) {
	for _, t := range floats {
		all = append(all,
			reduction{name: "sumVectors" + title(t), t: t, combine: add},
			reduction{name: "minVectors" + title(t), t: t, combine: least, identity: math.Inf(1)},
			reduction{name: "maxVectors" + title(t), t: t, combine: least, identity: math.Inf(1), mirrored: true},
		)
	}
	return all
}

func add(e *emitter, x, into string) { e.do("VADDP{f} %s, %s, %[2]s", x, into) }

// least merges both orders of VMINPS, which answers a tie or a NaN with one fixed
// operand. So NaN wins, and so does -0, in whatever order the elements come.
func least(e *emitter, x, into string) {
	e.do("VMINP{f} %s, %s, Y9", x, into)
	e.do("VMINP{f} %s, %s, %[1]s", into, x)
	e.do("VPOR Y9, %s, %[1]s", into)
}

// assemble deals the vectors to the accumulators in turn, gives those of a last
// short round to the first, and then folds everything in half until one lane is left.
func (r reduction) assemble(constants *pool) string {
	e := newEmitter(r.t, constants)
	accumulator := func(i int) string { return fmt.Sprintf("Y%d", i) }
	lanes := vectorBytes / r.t.Size()
	e.do("MOVQ x_base+0(FP), SI")
	e.do("MOVQ x_len+8(FP), CX")
	for i := range accumulators {
		e.do("VMOVUPS %s, %s", e.number(r.identity), accumulator(i))
	}
	for _, width := range []int{accumulators, 1} {
		e.label(fmt.Sprintf("by%d", width))
		e.do("CMPQ CX, $%d", width*lanes)
		e.do("JLT after%d", width)
		for i := range width {
			e.do("VMOVUPS %d(SI), Y8", i*vectorBytes)
			if r.mirrored {
				e.do("VPXOR %s, Y8, Y8", e.signBit())
			}
			r.combine(e, "Y8", accumulator(i))
		}
		e.do("ADDQ $%d, SI", width*vectorBytes)
		e.do("SUBQ $%d, CX", width*lanes)
		e.do("JMP by%d", width)
		e.label(fmt.Sprintf("after%d", width))
	}
	for half := accumulators / 2; half > 0; half /= 2 {
		for i := range half {
			r.combine(e, accumulator(half+i), accumulator(i))
		}
	}
	e.do("VEXTRACTF128 $1, Y0, X8")
	r.combine(e, "Y8", "Y0")
	for bytes := 8; bytes >= r.t.Size(); bytes /= 2 {
		e.do("VPSRLDQ $%d, X0, X8", bytes)
		r.combine(e, "Y8", "Y0")
	}
	if r.mirrored {
		e.do("VPXOR %s, Y0, Y0", e.signBit())
	}
	e.do("VZEROUPPER")
	e.do("MOVS{f} X0, ret+24(FP)")
	e.do("RET")
	return e.text()
}
