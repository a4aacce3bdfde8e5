package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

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
	partial := func(i int) string { return fmt.Sprintf("Y%d", i) }
	lanes := vectorBytes / r.t.Size()
	e.do("MOVQ x_base+0(FP), SI")
	e.do("MOVQ x_len+8(FP), CX")
	for i := range accumulators {
		e.do("VMOVUPS %s, %s", e.number(r.identity), partial(i))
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
			r.combine(e, "Y8", partial(i))
		}
		e.do("ADDQ $%d, SI", width*vectorBytes)
		e.do("SUBQ $%d, CX", width*lanes)
		e.do("JMP by%d", width)
		e.label(fmt.Sprintf("after%d", width))
	}
	for half := accumulators / 2; half > 0; half /= 2 {
		for i := range half {
			r.combine(e, partial(half+i), partial(i))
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

// integerFunctions fold and search whole vectors of integers.
func integerFunctions(constants *pool, installed *strings.Builder) (all []function) {
	for _, r := range sameType {
		for _, t := range r.types {
			if t.Is(dtype.Integer) && (r.op == "Minimum" || r.op == "Maximum" || r.op == "Add" && t.Size() == 8) {
				name := "fold" + r.op + title(t)
				all = append(all, function{name, "(x unsafe.Pointer, bytes int) uint64", 0, 24, foldIntegers(r.body, t, constants)})
				fmt.Fprintf(installed, "integerFolds[op.%s][dtype.%s] = %s\n", r.op, title(t), name)
			}
		}
	}
	for _, t := range signed {
		all = append(all, function{"find" + title(t), "(x unsafe.Pointer, bytes int, wanted uint64) int", 0, 32, find(t)})
		fmt.Fprintf(installed, "finders[%d] = find%s\n", t.Size(), title(t))
	}
	all = append(all, function{"packTruthsAVX2", "(words *uint64, mask *byte, count int) int", 0, 32, packTruths()})
	installed.WriteString("packsTruths = true\n")
	return all
}

// foldIntegers takes at least FoldBytes, in whole rounds of that many.
func foldIntegers(combine arithmetic, t dtype.DType, constants *pool) string {
	const round = 128
	e := newEmitter(t, constants)
	partials := []int{4, 5, 6, 7}
	into := func(register int) {
		e.do("VMOVUPS Y%d, Y0", register)
		combine(e)
		e.do("VMOVUPS Y0, Y%d", register)
	}
	e.do("MOVQ x+0(FP), SI")
	e.do("MOVQ bytes+8(FP), CX")
	e.do("ADDQ SI, CX")
	for i, register := range partials {
		e.do("VMOVUPS %d(SI), Y%d", i*vectorBytes, register)
	}
	e.label("round")
	e.do("ADDQ $%d, SI", round)
	e.do("CMPQ SI, CX")
	e.do("JEQ merge")
	for i, register := range partials {
		e.do("VMOVUPS %d(SI), Y1", i*vectorBytes)
		into(register)
	}
	e.do("JMP round")
	e.label("merge")
	for _, register := range slices.Backward(partials[1:]) {
		e.do("VMOVUPS Y%d, Y1", register)
		into(partials[0])
	}
	e.do("VEXTRACTI128 $1, Y0, X1")
	combine(e)
	for bytes := 8; bytes >= t.Size(); bytes /= 2 {
		e.do("VPSRLDQ $%d, X0, X1", bytes)
		combine(e)
	}
	e.do("VMOVQ X0, ret+16(FP)")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// find returns the offset of the first lane with the wanted bits, or else bytes.
func find(t dtype.DType) string {
	e := newEmitter(t, nil)
	e.do("MOVQ x+0(FP), SI")
	e.do("MOVQ bytes+8(FP), CX")
	e.do("MOVQ wanted+16(FP), AX")
	e.do("VMOVQ AX, X1")
	e.do("VPBROADCAST{i} X1, Y1")
	e.do("MOVQ $-%d, AX", vectorBytes)
	e.label("next")
	e.do("ADDQ $%d, AX", vectorBytes)
	e.do("CMPQ AX, CX")
	e.do("JEQ done")
	e.do("VPCMPEQ{i} (SI)(AX*1), Y1, Y0")
	e.do("VPMOVMSKB Y0, DX")
	e.do("BSFL DX, DX")
	e.do("JEQ next")
	e.do("ADDQ DX, AX")
	e.label("done")
	e.do("MOVQ AX, ret+24(FP)")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// packTruths turns each 64 bytes into a word, and counts its bits.
func packTruths() string {
	e := newEmitter(dtype.Uint8, nil)
	e.do("MOVQ words+0(FP), DI")
	e.do("MOVQ mask+8(FP), SI")
	e.do("MOVQ count+16(FP), CX")
	e.do("XORL AX, AX")
	e.do("VPXOR Y1, Y1, Y1")
	e.label("next")
	for i, register := range []string{"BX", "DX"} {
		e.do("VPCMPEQB %d(SI), Y1, Y0", i*vectorBytes)
		e.do("VPMOVMSKB Y0, %s", register)
	}
	e.do("SHLQ $32, DX")
	e.do("ORQ BX, DX")
	e.do("NOTQ DX")
	e.do("MOVQ DX, (DI)")
	e.do("POPCNTQ DX, DX")
	e.do("ADDQ DX, AX")
	e.do("ADDQ $64, SI")
	e.do("ADDQ $8, DI")
	e.do("DECQ CX")
	e.do("JNE next")
	e.do("MOVQ AX, ret+24(FP)")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}
