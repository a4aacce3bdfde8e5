package codegen

import (
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/kernel"
)

// rowsPlanWords counts the words of Params that come before the offsets.
const rowsPlanWords = 5

func (k *prepared) runRows(l *backend.Launch) error {
	last := len(l.Shape) - 1
	k.axes = k.appendAxes(k.axes[:0], l, 0, last)
	v, err := k.compiled(byRows, len(k.axes))
	if err != nil {
		return err
	}
	rows, columns := points(k.axes), l.Shape[last]
	width, tileRows := 1, ceilDiv(cpuTile, columns)
	if !k.serial() {
		// Adding in a register costs less than adding across the group.
		width = min(v.group, ceilPow2(columns))
		for width > sectorItems && columns < 2*minSteps*width && rows*width > v.group*k.busyGroups() {
			width /= 2
		}
		tileRows = v.group / width
	}
	k.setPlan(rows, columns, tileRows, log2(width))
	k.addOperands(l)
	k.addStrides(l, axis{index: last})
	k.addAxes(v, l, k.axes)
	return k.enqueue(v, l, ceilDiv(rows, tileRows), tileRows*columns*kernel.MaxReduces)
}

// total is a reduction in a row program.
type total struct {
	name    string
	how     kernel.Reduction
	terms   kernel.Value
	address string // where it is stored
}

// rowWriter writes the passes of a row program.
type rowWriter struct {
	*writer
	body strings.Builder
}

// passes defines PASSES and DECLARE_SHARED for cl/rows.cl.
func (w *writer) passes() {
	p, r := &w.program, rowWriter{writer: w}
	// A value's depth counts the passes that must come before it.
	depths, perRow := make([]int, len(p.Instrs)), p.PerRow()
	var totals [kernel.MaxReduces + 1][]total
	for i, in := range p.Instrs {
		for _, arg := range in.Operands() {
			depths[i] = max(depths[i], depths[arg])
		}
		if in.Code == kernel.Reduce {
			address := fmt.Sprintf("in%d[at[%[1]d]]", w.operandOf(in))
			totals[depths[i]] = append(totals[depths[i]], total{variable(kernel.Value(i)), in.Reduction, in.Args[0], address})
			depths[i]++
		}
	}
	if result := p.Result(); p.Reduction != kernel.NoReduction {
		totals[depths[result]] = append(totals[depths[result]], total{"result", p.Reduction, result, "out[at[OUT]]"})
	}
	var shared strings.Builder
	for depth, pass := range totals {
		for i, in := range p.Instrs {
			if perRow[i] && depths[i] == depth && in.Code != kernel.Reduce {
				r.define(kernel.Value(i))
			}
		}
		for _, t := range pass {
			of := p.Instrs[t.terms].Type
			fmt.Fprintf(&shared, " local %s %s_shared[GROUP];", w.typeName(of), t.name)
			w.printf("static %[1]s %s_with(%[1]s a, %[1]s b) { return %[3]s; }",
				w.typeName(of), t.name, w.math.Apply(t.how.Op(), of, "a", "b"))
		}
		r.reduce(pass, perRow)
	}
	if p.Reduction == kernel.NoReduction {
		r.line("EACH_STRETCH EACH_COLUMN {")
		r.defineColumn(perRow, p.Result())
		r.line("out[ELEMENT(OUT)] = %s; }", variable(p.Result()))
	}
	w.printf("#define MAX_STEPS %d\n#define DECLARE_SHARED%s\n#define PASSES%s", maxSteps, &shared, &r.body)
}

func (r *rowWriter) line(format string, args ...any) {
	fmt.Fprintf(&r.body, " \\\n  "+format, args...)
}

func (r *rowWriter) reduce(pass []total, perRow []bool) {
	if len(pass) == 0 {
		return
	}
	var terms []kernel.Value
	declare := func(suffix string) {
		for _, t := range pass {
			of := r.program.Instrs[t.terms].Type
			r.line("%s %s%s = %s;", r.typeName(of), t.name, suffix, identity(t.how, of, r.typeName(of)))
			terms = append(terms, t.terms)
		}
	}
	declare("")
	r.line("EACH_STRETCH {")
	declare("_part")
	r.line("EACH_COLUMN {")
	r.defineColumn(perRow, terms...)
	for _, t := range pass {
		r.line("%[1]s_part = %[1]s_with(%[1]s_part, %s);", t.name, variable(t.terms))
	}
	r.line("}")
	for _, t := range pass {
		r.line("%[1]s = %[1]s_with(%[1]s, %[1]s_part);", t.name)
	}
	r.line("}")
	for _, t := range pass {
		r.line("ACROSS_ROW(%[1]s, %[1]s_shared, %[1]s_with);", t.name)
		r.line("%s = %s;", t.name, r.finished(t.how, r.program.Instrs[t.terms].Type, t.name, "p.columns"))
		r.line("if (LEADS) %s = %s;", t.address, t.name)
	}
}

// defineColumn defines what some values need that differs from column to column.
func (r *rowWriter) defineColumn(perRow []bool, values ...kernel.Value) {
	needed := make([]bool, len(perRow))
	for _, v := range values {
		needed[v] = true
	}
	for i, in := range slices.Backward(r.program.Instrs) {
		for _, arg := range in.Operands() {
			needed[arg] = needed[arg] || needed[i] && !perRow[i]
		}
	}
	for i := range needed {
		if needed[i] && !perRow[i] {
			r.define(kernel.Value(i))
		}
	}
}

func (r *rowWriter) define(v kernel.Value) {
	in := r.program.Instrs[v]
	var value string
	switch j := r.operandOf(in); in.Code {
	case kernel.Load:
		value = loaded(in.Type, fmt.Sprintf("in%d[ELEMENT(%[1]d)]", j))
	case kernel.Position:
		value = fmt.Sprintf("ELEMENT(%d)", j)
	case kernel.Gather:
		value = loaded(in.Type, fmt.Sprintf("in%d[ELEMENT(%[1]d) + %s]", j, variable(in.Args[0])))
	case kernel.Const:
		value = r.constant(in)
	default:
		value = r.computed(in)
	}
	r.line("%s %s = %s;", r.typeName(in.Type), variable(v), value)
}
