package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
)

// A chain is threaded code for a machine with one accumulator, of four vectors of
// AVX-512. Each link is a function that ends by jumping to the next. Between them:
//
//	DI        the link            Z16 to Z19   the accumulator
//	AX        the element         Z20 to Z23   the condition that a choice goes by
//	R8        the Chain           K1 to K4     the lanes that are within the line
//	R9        lines that are left
const chainVectors = 4

var (
	chainTypes = types{dtype.Float32, dtype.Float64, dtype.Int32, dtype.Int64, dtype.Uint32, dtype.Uint64}
	// Longer formulas gain little from staying in registers.
	chainedFormulas = []row{
		{"Exp", 1, floats, formulaOf(1, func(_ *formula, x []*value) *value { return exp(x[0]) })},
	}
	reversible = []string{"Subtract", "Divide"}
)

// operandForm is how a link finds its operand's lanes, by package vector's name.
type operandForm struct{ name, suffix string }

var operandForms = []operandForm{{"Dense", ""}, {"Repeated", ".BCST"}}

// linker collects links. Those that come out alike are written once.
type linker struct {
	constants       *pool
	code, installed strings.Builder
	names, texts    []string
}

func accumulator(i int) string { return fmt.Sprint("Z", 16+i) }
func condition(i int) string   { return fmt.Sprint("Z", 20+i) }

// add writes a link from what it does to each vector, given its operand's address.
func (l *linker) add(name, slot string, t dtype.DType, addressed bool, each func(e *emitter, i int, operand string)) {
	e := newEmitter(t, l.constants)
	if addressed {
		e.do("MOVQ Link_Step(DI), SI")
		e.do("IMULQ AX, SI")
		e.do("ADDQ Link_Address(DI), SI")
		e.do("MOVQ Link_Spacing(DI), DX")
		e.do("LEAQ (SI)(DX*2), BX")
	}
	for i, operand := range [chainVectors]string{"(SI)", "(SI)(DX*1)", "(BX)", "(BX)(DX*1)"} {
		each(e, i, operand)
	}
	const next = "\tADDQ $Link__size, DI\n"
	text := strings.Join(append(e.heldLoads("Z"), e.lines...), "\n") + "\n"
	ahead := ""
	if addressed { // Short rows are all trimmed, so they are prefetched by hand.
		ahead = "\tMOVQ Link_Pitch(DI), CX\n\tPREFETCHT0 (SI)(CX*8)\n\tPREFETCHT0 (BX)(CX*8)\n"
	}
	l.file(name+title(t), slot, text+ahead+next+jumpToLink(trimmed), laneMask.ReplaceAllString(text, "")+next+jumpToLink(whole))
}

// A link has two entries. A round of whole vectors takes the one with no masks, which on
// some processors keep memory from being prefetched, and a spill from being forwarded.
const trimmed, whole = 0, 1

var laneMask = regexp.MustCompile(`\.Z\b|, K[1-4]\b`)

func jumpToLink(entry int) string {
	return fmt.Sprintf("\tMOVQ Link_Code(DI), CX\n\tMOVQ %d(CX), CX\n\tJMP CX\n", 8*entry)
}

func (l *linker) file(name, slot, trimmedText, wholeText string) {
	at := slices.Index(l.texts, trimmedText)
	if at < 0 {
		at, l.names, l.texts = len(l.texts), append(l.names, "link"+name), append(l.texts, trimmedText)
		fmt.Fprintf(&l.code, "TEXT %s<>(SB), NOSPLIT|NOFRAME, $0-0\n%s\n", l.names[at], trimmedText)
		fmt.Fprintf(&l.code, "TEXT %sWhole<>(SB), NOSPLIT|NOFRAME, $0-0\n%s\n", l.names[at], wholeText)
	}
	fmt.Fprintf(&l.installed, "%s = uintptr(unsafe.Pointer(&linkCodes[%d]))\n", slot, at)
}

// load emits a masked read of one vector.
func (form operandForm) load(e *emitter, i int, operand, into string) {
	if form.suffix == "" {
		e.do("VMOVUP{f}.Z %s, K%d, %s", operand, i+1, into)
	} else {
		e.do("VBROADCASTS{f}.Z %s, K%d, %s", operand, i+1, into)
	}
}

// addMoves writes the links that move lanes of a size. A truth fills its lane.
func (l *linker) addMoves(t dtype.DType) {
	slot := func(field string) string { return fmt.Sprintf("moves[%d].%s", t.Size(), field) }
	for _, form := range operandForms {
		l.add("Load"+form.name, slot("Load["+form.name+"]"), t, true, func(e *emitter, i int, operand string) {
			form.load(e, i, operand, accumulator(i))
		})
		l.add("Choose"+form.name, slot("Choose["+form.name+"]"), t, true, func(e *emitter, i int, operand string) {
			e.do("VPTERNLOG{i}%s $0xe2, %s, %s, K%d, %s", form.suffix, operand, condition(i), i+1, accumulator(i))
		})
	}
	l.add("Store", slot("Store"), t, true, func(e *emitter, i int, operand string) {
		e.do("VMOVUP{f} %s, K%d, %s", accumulator(i), i+1, operand)
	})
	l.add("Hold", slot("Hold"), t, false, func(e *emitter, i int, _ string) { e.do("VMOVUPS %s, %s", accumulator(i), condition(i)) })
	l.add("LoadTruths", slot("LoadTruths"), t, true, func(e *emitter, i int, operand string) {
		e.do("VPMOVZXB{i}.Z %s, K%d, Z0", operand, i+1)
		e.do("VPTESTM{i} Z0, Z0, K5")
		e.do("VPMOVM2{i} K5, %s", accumulator(i))
	})
	l.add("StoreTruths", slot("StoreTruths"), t, true, func(e *emitter, i int, operand string) {
		e.do("VPSRL{i} $%d, %s, Z0", 8*t.Size()-1, accumulator(i))
		e.do("VPMOV{i}B Z0, K%d, %s", i+1, operand)
	})
}

// addOperation writes a link whose accumulator is the operation's first operand, or its second.
func (l *linker) addOperation(r row, t dtype.DType, form operandForm, reversed bool) {
	name, table, own, other := r.op+form.name, "forward", "Z0", "Z1"
	if reversed {
		name, table, own, other = "Reversed"+name, "reversed", other, own
	}
	slot := fmt.Sprintf("%s[op.%s][dtype.%s][%s]", table, r.op, title(t), form.name)
	l.add(name, slot, t, r.arity == 2, func(e *emitter, i int, operand string) {
		start := len(e.lines)
		e.widened(r.body, chainVectors+1)
		body := slices.Clone(e.lines[start:])
		e.lines = e.lines[:start]
		if instruction, plain := strings.CutSuffix(body[0][1:], " Z1, Z0, Z0"); plain && len(body) == 1 {
			if reversed {
				form.load(e, i, operand, "Z0")
				e.do("%s %s, Z0, %[2]s", instruction, accumulator(i))
				return
			}
			if strings.HasSuffix(instruction, "Q") && t.Size() == 4 { // bitwise, but the mask counts lanes
				instruction = strings.TrimSuffix(instruction, "Q") + "D"
			}
			e.do("%s%s %s, %s, K%d, %[4]s", instruction, form.suffix, operand, accumulator(i), i+1)
			return
		}
		if r.arity == 2 {
			form.load(e, i, operand, other)
		}
		e.do("VMOVUPS %s, %s", accumulator(i), own)
		e.lines = append(e.lines, body...)
		e.do("VMOVUPS Z0, %s", accumulator(i))
	})
}

// chainFile returns the assembly of the links, and the Go that files them.
func chainFile(constants *pool) (code, installed string, count int) {
	l := &linker{constants: constants}
	l.file("Last", "LastLink", lastLink(), lastLink())
	for _, t := range floats {
		l.addMoves(t)
	}
	for _, r := range slices.Concat(sameType, predicates, chainedFormulas) {
		for _, t := range r.types {
			if !slices.Contains(chainTypes, t) {
				continue
			}
			for _, form := range operandForms[:r.arity] {
				l.addOperation(r, t, form, false)
				if slices.Contains(reversible, r.op) {
					l.addOperation(r, t, form, true)
				}
			}
		}
	}
	fmt.Fprintf(&l.code, "TEXT ·runChain(SB), NOSPLIT|NOFRAME, $0-8\n%s\n", firstLink())
	for i, name := range l.names {
		fmt.Fprintf(&l.code, "DATA ·linkCodes+%d(SB)/8, $%s<>(SB)\n", 16*i, name)
		fmt.Fprintf(&l.code, "DATA ·linkCodes+%d(SB)/8, $%sWhole<>(SB)\n", 16*i+8, name)
	}
	fmt.Fprintf(&l.code, "GLOBL ·linkCodes(SB), NOPTR, $%d\n\n", 16*len(l.names))
	return l.code.String(), l.installed.String(), len(l.names)
}

// startRound jumps to the first link, and first sets the masks if the line ends within the round.
func startRound(e *emitter) {
	e.do("MOVQ Chain_Links(R8), DI")
	e.do("MOVQ Chain_Length(R8), CX")
	e.do("SUBQ AX, CX")
	e.do("CMPQ CX, Chain_Advance(R8)")
	e.do("JLT trim")
	e.lines = append(e.lines, jumpToLink(whole))
	e.label("trim")
	e.do("MOVQ $-1, DX")
	e.do("BZHIQ CX, DX, DX")
	e.do("MOVQ Chain_Stagger(R8), CX")
	for i := range chainVectors {
		e.do("KMOVW DX, K%d", i+1)
		e.do("SHRXQ CX, DX, DX")
	}
	e.lines = append(e.lines, jumpToLink(trimmed))
}

func firstLink() string {
	e := newEmitter(dtype.Int64, nil)
	e.do("MOVQ c+0(FP), R8")
	e.do("MOVQ Chain_Lines(R8), R9")
	e.do("XORL AX, AX")
	startRound(e)
	return e.text()
}

// lastLink starts the next round, or the next line, or returns.
func lastLink() string {
	e := newEmitter(dtype.Int64, nil)
	e.do("ADDQ Chain_Advance(R8), AX")
	e.do("CMPQ AX, Chain_Length(R8)")
	e.do("JGE line")
	e.label("round")
	startRound(e)
	e.label("line")
	e.do("DECQ R9")
	e.do("JEQ done")
	e.do("XORL AX, AX")
	e.do("MOVQ Chain_Links(R8), SI")
	e.label("next")
	e.do("MOVQ Link_Pitch(SI), DX")
	e.do("ADDQ DX, Link_Address(SI)")
	e.do("ADDQ $Link__size, SI")
	e.do("CMPQ SI, DI")
	e.do("JNE next")
	e.do("JMP round")
	e.label("done")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}
