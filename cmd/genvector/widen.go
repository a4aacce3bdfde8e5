package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// widener rewrites arithmetic for AVX2 as the same arithmetic on the 64-byte vectors
// of AVX-512, so that each formula is written once and gives the same bits in both.
//
// There, a comparison yields a mask register and not a vector. The widener notes which
// mask stands for which vector, and expands it only if something reads it as one.
type widener struct {
	masks   []mask // the least recently assigned first
	lines   []string
	refused bool // an instruction has no wide form
}

type mask struct {
	name, vector string // the vector is "" if the mask is free
	lanes        string // their integer suffix
	expanded     bool
}

func newWidener(firstMask int) *widener {
	w := new(widener)
	for k := firstMask; k < 8; k++ {
		w.masks = append(w.masks, mask{name: fmt.Sprint("K", k)})
	}
	return w
}

var (
	renamed = map[string]string{
		"VMOVDQU": "VMOVDQU64", "VPAND": "VPANDQ", "VPANDN": "VPANDNQ", "VPOR": "VPORQ", "VPXOR": "VPXORQ",
		"VROUNDPS": "VRNDSCALEPS", "VROUNDPD": "VRNDSCALEPD", "VCVTPD2PSY": "VCVTPD2PS", "VCVTTPD2DQY": "VCVTTPD2DQ",
		"VEXTRACTF128": "VEXTRACTF64X4",
	}
	narrowOnly = regexp.MustCompile(`^(VPACK|VEXTRACTI128|VHADD|VPERMPD|VPBLENDD)`)
	// These read at most a quarter of a wide vector, which an X register holds.
	quarters   = regexp.MustCompile(`^VPMOV[SZ]X(BD|BQ|WQ)`)
	floatLanes = map[byte]string{'S': "D", 'D': "Q"}
)

// add takes one instruction.
func (w *widener) add(line string) {
	name, rest, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(name, "V") {
		w.lines = append(w.lines, "\t"+line)
		return
	}
	w.refused = w.refused || narrowOnly.MatchString(name)
	args := strings.Split(rest, ", ")
	for i, arg := range args {
		if arg[0] == 'Y' {
			args[i] = "Z" + arg[1:]
		} else if arg[0] == 'X' && !quarters.MatchString(name) {
			args[i] = "Y" + arg[1:]
		}
	}
	last, result := name[len(name)-1], args[len(args)-1]
	switch {
	case strings.HasPrefix(name, "VCMPP"):
		w.compare(name, args, floatLanes[last])
	case strings.HasPrefix(name, "VPCMP"):
		w.compare(name, args, string(last))
	case strings.HasPrefix(name, "VTESTP"):
		w.lines = append(w.lines, fmt.Sprintf("\tKORTESTW %s, %[1]s", w.maskOf(result, floatLanes[last]).name))
	case strings.Contains(name, "BLENDV"):
		m := w.maskOf(args[0], floatLanes[last])
		w.emit("VPBLENDM"+m.lanes, args[1], args[2], m.name, result)
	case strings.HasPrefix(name, "VADDSUBP"):
		even := w.take("", "").name
		w.lines = append(w.lines, "\tMOVL $0x5555, R10", "\tKMOVW R10, "+even)
		w.emit("VADDP"+string(last), args[0], args[1], "Z16")
		w.emit("VSUBP"+string(last), args[0], args[1], even, "Z16")
		w.emit("VMOVUPS", "Z16", result)
	case name == "VMOVUPS" && isConstant(args[0]):
		w.lines = append(w.lines, "\tVPBROADCASTQ "+args[0]+", "+result)
		w.forget(result)
	case renamed[name] != "":
		w.emit(renamed[name], args...)
	default:
		w.emit(name, args...)
	}
}

func isConstant(operand string) bool { return strings.HasPrefix(operand, "constants") }

// emit writes a wide instruction, whose destination comes last.
func (w *widener) emit(name string, args ...string) {
	result := args[len(args)-1]
	for _, arg := range args[:len(args)-1] {
		w.expand(arg)
	}
	if strings.HasPrefix(name, "VF") { // which reads its destination
		w.expand(result)
	}
	if slices.ContainsFunc(args, isConstant) && !quarters.MatchString(name) {
		name += ".BCST"
	}
	w.lines = append(w.lines, "\t"+name+" "+strings.Join(args, ", "))
	w.forget(result)
}

// standsFor reports whether the mask is that of a register, under any of its names.
func (m *mask) standsFor(operand string) bool {
	return m.vector != "" && strings.ContainsAny(operand[:1], "XYZ") && m.vector[1:] == operand[1:]
}

func (w *widener) expand(vector string) {
	for i := range w.masks {
		if m := &w.masks[i]; m.standsFor(vector) && !m.expanded {
			w.lines = append(w.lines, fmt.Sprintf("\tVPMOVM2%s %s, %s", m.lanes, m.name, m.vector))
			m.expanded = true
		}
	}
}

func (w *widener) forget(vector string) {
	for i := range w.masks {
		if w.masks[i].standsFor(vector) {
			w.masks[i].vector = ""
		}
	}
}

// take assigns a free mask, or else the oldest.
func (w *widener) take(vector, lanes string) *mask {
	i := max(0, slices.IndexFunc(w.masks, func(m mask) bool { return m.vector == "" }))
	if old := w.masks[i]; old.vector != "" {
		w.expand(old.vector)
	}
	name := w.masks[i].name
	w.masks = append(slices.Delete(w.masks, i, i+1), mask{name: name, vector: vector, lanes: lanes})
	return &w.masks[len(w.masks)-1]
}

func (w *widener) compare(name string, args []string, lanes string) {
	m, result := w.take("", lanes), args[len(args)-1]
	w.emit(name, append(args[:len(args)-1], m.name)...)
	w.forget(result)
	m.vector = result
}

// maskOf returns the top bits of a vector's lanes.
func (w *widener) maskOf(vector, lanes string) mask {
	if i := slices.IndexFunc(w.masks, func(m mask) bool { return m.standsFor(vector) }); i >= 0 {
		return w.masks[i]
	}
	m := w.take(vector, lanes)
	w.lines, m.expanded = append(w.lines, fmt.Sprintf("\tVPMOV%s2M %s, %s", lanes, vector, m.name)), true
	return *m
}
