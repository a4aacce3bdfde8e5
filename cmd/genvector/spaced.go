package main

import (
	"strings"

	"ndbridge/internal/dtype"
)

// spacedCopies pack whole vectors of every second element, or of elements in reverse.
func spacedCopies(installed *strings.Builder) (all []function) {
	for _, c := range []struct {
		name       string
		size, step int
		shuffle    []string
	}{
		{"copyEvery2nd32", 4, 2, []string{"VMOVUPS (SI), Y0", "VSHUFPS $0x88, 32(SI), Y0, Y0", "VPERMPD $0xd8, Y0, Y0"}},
		{"copyEvery2nd64", 8, 2, []string{"VMOVUPS (SI), Y0", "VUNPCKLPD 32(SI), Y0, Y0", "VPERMPD $0xd8, Y0, Y0"}},
		{"copyReversed32", 4, -1, []string{"VPERMILPS $0x1b, -28(SI), Y0", "VPERMPD $0x4e, Y0, Y0"}},
		{"copyReversed64", 8, -1, []string{"VPERMPD $0x1b, -24(SI), Y0"}},
	} {
		e := newEmitter(dtype.Int64, nil)
		e.do("MOVQ dst+0(FP), DI")
		e.do("MOVQ src+8(FP), SI")
		e.do("MOVQ vectors+16(FP), CX")
		e.label("next")
		for _, line := range c.shuffle {
			e.do("%s", line)
		}
		e.do("VMOVUPS Y0, (DI)")
		e.do("ADDQ $%d, SI", c.step*vectorBytes)
		e.do("ADDQ $%d, DI", vectorBytes)
		e.do("DECQ CX")
		e.do("JNE next")
		e.do("VZEROUPPER")
		e.do("RET")
		all = append(all, function{c.name, "(dst, src unsafe.Pointer, vectors int)", 0, 24, e.text()})
	}
	installed.WriteString("copiesSpaced = true\n")
	return all
}
