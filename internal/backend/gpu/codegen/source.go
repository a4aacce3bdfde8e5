package codegen

import (
	_ "embed" // for the kernels' text
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// The kernels are fixed text. What depends on the program reaches them as the
// macros, types and functions that this file writes.
var (
	//go:embed cl/common.cl
	commonText string
	//go:embed cl/hints.cl
	hintsText string
	//go:embed cl/axes.cl
	axesText string
	//go:embed cl/flat.cl
	flatText string
	//go:embed cl/strided.cl
	stridedText string
	//go:embed cl/reduce.cl
	reduceText string
	//go:embed cl/rows.cl
	rowsText string
)

// writer gathers the source of one variant.
type writer struct {
	*prepared
	variant *variant
	math    *clmath.Library
	text    strings.Builder
}

func (k *prepared) source(v *variant) string {
	var math clmath.Library
	body := k.body(v, &math)
	return math.Source() + "\n" + body
}

// body is a variant's source, but for the functions that it adds to math.
func (k *prepared) body(v *variant, math *clmath.Library) string {
	w := writer{prepared: k, variant: v, math: math}
	w.sizes()
	w.text.WriteString(hintsText + commonText)
	w.operandMacros()
	if v.form != byRows {
		w.evaluator()
	}
	switch v.form {
	case flat:
		w.printf("typedef %s ResultPack;", packType(k.program.OutputType(), v.lanes))
		w.text.WriteString(flatText)
	case strided:
		w.text.WriteString(axesText + stridedText)
	case byRows:
		w.passes()
		w.text.WriteString(axesText + rowsText)
	case reducing:
		w.combiner()
		w.text.WriteString(axesText + reduceText)
	}
	return w.text.String()
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.text, format+"\n", args...) }

func (w *writer) typeName(t dtype.DType) string {
	w.math.Use(t)
	return clmath.Type(t)
}

// packType names the vector type that holds some elements.
func packType(t dtype.DType, lanes int) string {
	part := dtype.Part(t)
	if width := lanes * t.Size() / part.Size(); width > 1 {
		return fmt.Sprint(clmath.Type(part), width)
	}
	return clmath.Type(part)
}

func (w *writer) sizes() {
	w.printf("#define GROUP %d\n#define LANES %d\n#define AXES %d", w.group, w.variant.lanes, w.variant.capacity())
	w.printf("#define OPERANDS %d\n#define OUT %d", w.operands, len(w.inputs))
	w.printf("#define CONSTANTS %d", w.constantWords)
	w.printf("#define SPILLED %d", flag(w.variant.spilled))
	w.printf("typedef %s Result;", w.typeName(w.program.OutputType()))
}

// operandMacros defines how the inputs are passed and fetched. A lane holds the
// element of a Load, and the position of any other input.
func (w *writer) operandMacros() {
	var buffers, declare, fetch, packs strings.Builder
	for j, in := range w.inputs {
		name := w.typeName(in.Type)
		if in.Code.Writes() {
			fmt.Fprintf(&buffers, " global %s *in%d,", name, j)
		} else if in.Code != kernel.Position {
			fmt.Fprintf(&buffers, " global const %s *in%d,", name, j)
		}
		switch {
		case in.Code == kernel.Reduce:
			continue
		case in.Code != kernel.Load:
			fmt.Fprintf(&declare, " struct { long lane[LANES]; } x%d;", j)
			fmt.Fprintf(&fetch, " x%d.lane[into] = AT(%[1]d, k);", j)
			continue
		case w.variant.form != strided && !w.serial():
			// Lanes past the end may be computed too, so they start as zeros.
			pack := packType(in.Type, w.variant.lanes)
			fmt.Fprintf(&declare, " union { %s pack; %s lane[LANES]; } x%d = {(%[1]s)0};", pack, name, j)
			fmt.Fprintf(&packs, " x%d.pack = *(global const %s *)(in%[1]d + AT(%[1]d, 0));", j, pack)
		default:
			fmt.Fprintf(&declare, " struct { %s lane[LANES]; } x%d;", name, j)
		}
		fmt.Fprintf(&fetch, " x%d.lane[into] = in%[1]d[AT(%[1]d, k)];", j)
	}
	w.printf("#define BUFFERS%s\n#define DECLARE_LANES%s", &buffers, &declare)
	w.printf("#define FETCH(into, k)%s\n#define FETCH_PACKS%s", &fetch, &packs)
}

// evaluator defines EVALUATE(k), the program's value in lane k. With further
// totals, that is a Total of all their terms.
func (w *writer) evaluator() {
	var params, args, body []string
	pass := func(typeName, name, arg string) string {
		params, args = append(params, typeName+" "+name), append(args, arg)
		return name
	}
	results := []string{variable(w.program.Result())}
	for i, in := range w.program.Instrs {
		input := w.operandOf(in)
		name, given, lane := w.typeName(in.Type), fmt.Sprint("a", i), fmt.Sprintf("x%d.lane[k]", input)
		var value string
		switch in.Code {
		case kernel.Load, kernel.Position:
			value = loaded(in.Type, pass(name, given, lane))
		case kernel.Gather:
			buffer := fmt.Sprint("in", input)
			pass("global const "+name, "*"+buffer, buffer)
			value = loaded(in.Type, fmt.Sprintf("%s[%s + %s]", buffer, pass("long", given, lane), variable(in.Args[0])))
		case kernel.Const:
			value = pass(name, given, w.constant(in))
		case kernel.Store:
			buffer := fmt.Sprint("in", input)
			pass("global "+name, "*"+buffer, buffer)
			value = fmt.Sprintf("%s[%s] = %s", buffer, pass("long", given, lane), variable(in.Args[0]))
		case kernel.Reduce:
			results = append(results, variable(in.Args[0]))
			continue
		default:
			value = w.computed(in)
		}
		body = append(body, fmt.Sprintf("  %s %s = %s;", name, variable(kernel.Value(i)), value))
	}
	w.printf("typedef %s Value;", w.typeName(w.program.ValueType()))
	yields, result := "Value", results[0]
	if len(results) > 1 {
		w.printf("typedef struct { Value of[%d]; } Total;", len(results))
		yields, result = "Total", "terms"
		body = append(body, fmt.Sprintf("  Total terms = {{%s}};", strings.Join(results, ", ")))
	}
	w.printf("static %s evaluate(%s) {\n%s", yields, strings.Join(params, ", "), strings.Join(body, "\n"))
	w.printf("  return %s;\n}", result)
	w.printf("#define EVALUATE(k) evaluate(%s)", strings.Join(args, ", "))
}

// operandOf returns the number of an instruction's operand, or -1.
func (w *writer) operandOf(in kernel.Instr) int { return slices.Index(w.inputs, in) }

// computed spells a Cast or an Apply.
func (w *writer) computed(in kernel.Instr) string {
	var operands []string
	for _, arg := range in.Operands() {
		operands = append(operands, variable(arg))
	}
	if in.Code == kernel.Cast {
		return w.math.Cast(w.program.OperandType(in), in.Type, operands[0])
	}
	return w.math.Apply(in.Op, w.program.OperandType(in), operands...)
}

func variable(v kernel.Value) string { return fmt.Sprint("v", int(v)) }

// loaded makes a value of an element from memory, where a bool may be any byte.
func loaded(t dtype.DType, element string) string {
	if t == dtype.Bool {
		return element + " != 0"
	}
	return element
}

// constant decodes a constant from Params.
func (w *writer) constant(in kernel.Instr) string {
	t, word := in.Type, 0
	for _, earlier := range w.constants[:slices.Index(w.constants, in)] {
		word += wordsOf(earlier.Type)
	}
	if wordsOf(t) == 2 {
		return fmt.Sprintf("as_%s((ulong2)(p.constants[%d], p.constants[%d]))", clmath.Type(t), word, word+1)
	}
	return fmt.Sprintf("as_%s((%s)p.constants[%d])", clmath.Type(t), clmath.Type(dtype.Of(dtype.Unsigned, t.Size())), word)
}

// combiner defines a reduction's running Total: its identity, how two combine,
// the TERM that a lane adds, and how to STORE the result.
func (w *writer) combiner() {
	t, reduction := w.program.ValueType(), w.program.Reduction
	start := identity(reduction, t, "Value")
	w.printf("#define MAX_STEPS %d\n#define IN_ORDER %d", maxSteps, flag(w.inOrder()))
	if len(w.totals) > 0 {
		w.jointCombiner()
		return
	}
	w.printf("#define STORE(total) out[origin[OUT]] = RESULT(total)")
	if w.inOrder() {
		w.text.WriteString(clmath.Product(t))
		w.printf("#define TERM(lane, k) total_of(EVALUATE(lane))\n#define RESULT(total) value_of(total)")
		w.printf("static Total identity(void) { return total_of(%s); }", start)
		return
	}
	if !w.ranked() {
		w.printf("typedef Value Total;\n#define TERM(lane, k) EVALUATE(lane)\n#define RESULT(total) %s",
			w.finished(reduction, t, "total", "p.count"))
		w.printf("static Total identity(void) { return %s; }", start)
		w.printf("static Total combine(Total a, Total b) { return %s; }", w.math.Apply(reduction.Op(), t, "a", "b"))
		return
	}
	beats := "a < b"
	if reduction == kernel.ArgMax {
		beats = "a > b"
	}
	if t.Is(dtype.Float) {
		beats += " || (a != a && b == b)"
	}
	w.printf(`typedef struct { long position; Value value; } Total;
#define TERM(lane, k) term(EVALUATE(lane), AT(OUT + 1, k))
#define RESULT(total) total.position
static Total term(Value value, long position) { Total t = {position, value}; return t; }
static Total identity(void) { return term(%s, LONG_MAX); }
static bool beats(Value a, Value b) { return %s; }
static Total combine(Total a, Total b) {
  bool keep = beats(a.value, b.value) || (!beats(b.value, a.value) && a.position < b.position);
  return term(keep ? a.value : b.value, keep ? a.position : b.position);
}`, start, beats)
}

// finished spells the result of a reduction, given its total of so many terms.
func (w *writer) finished(how kernel.Reduction, t dtype.DType, total, count string) string {
	if how != kernel.Mean {
		return total
	}
	return w.math.Apply(op.Divide, t, total, w.math.Cast(dtype.Int64, t, count))
}

// jointCombiner is combiner for several reductions in one pass.
func (w *writer) jointCombiner() {
	t := w.program.ValueType()
	var starts, combined, stores []string
	add := func(how kernel.Reduction, address string) {
		part := fmt.Sprintf(".of[%d]", len(starts))
		starts = append(starts, identity(how, t, "Value"))
		combined = append(combined, w.math.Apply(how.Op(), t, "a"+part, "b"+part))
		stores = append(stores, address+" = "+w.finished(how, t, "total"+part, "p.count"))
	}
	add(w.program.Reduction, "out[origin[OUT]]")
	for _, in := range w.totals {
		add(in.Reduction, fmt.Sprintf("in%d[origin[%[1]d]]", w.operandOf(in)))
	}
	w.printf("#define TERM(lane, k) EVALUATE(lane)\n#define STORE(total) %s", strings.Join(stores, ", "))
	w.printf("static Total identity(void) { Total t = {{%s}}; return t; }", strings.Join(starts, ", "))
	w.printf("static Total combine(Total a, Total b) { Total t = {{%s}}; return t; }", strings.Join(combined, ", "))
}

// identity spells the value that leaves any other unchanged, in the named type.
func identity(r kernel.Reduction, t dtype.DType, name string) string {
	least := r == kernel.Max || r == kernel.ArgMax
	switch {
	case r.Op() == op.Add, least && t.Is(dtype.Boolean|dtype.Unsigned):
		return "(" + name + ")0"
	case r == kernel.Prod && t.Is(dtype.Complex):
		return "(" + name + ")(1, 0)"
	case r == kernel.Prod, t == dtype.Bool:
		return "1"
	case t.Is(dtype.Float) && least:
		return "-INFINITY"
	case t.Is(dtype.Float):
		return "INFINITY"
	}
	_, greatest := dtype.Range(t)
	if least {
		return fmt.Sprintf("-%dL - 1", greatest) // the least long has no literal
	}
	return fmt.Sprintf("(%s)%dUL", name, greatest)
}
