package main

import (
	"fmt"
	"slices"
	"strings"

	"ndbridge/internal/dtype"
)

// formula collects arithmetic on values that are each assigned once, and then
// gives them registers. Constants stay in memory.
type formula struct {
	precision
	t     dtype.DType
	steps []*value
	// hard marks the lanes that the formula cannot compute, if there are any.
	hard *value
}

// value is a vector: an operand, a constant, or the result of an instruction.
type value struct {
	f           *formula
	instruction string // with a verb for each of args; the destination follows
	args        []*value
	constant    bool
	lane        uint64
	register    string
}

// formulaOf turns a function of values into a loop's arithmetic.
func formulaOf(arity int, compute func(f *formula, operands []*value) *value) arithmetic {
	return formulasOf(arity, func(f *formula, operands []*value) []*value { return []*value{compute(f, operands)} })
}

// formulasOf is formulaOf for one result or two.
func formulasOf(arity int, compute func(f *formula, operands []*value) []*value) arithmetic {
	return func(e *emitter) {
		f, operands := &formula{precision: precisions[e.t], t: e.t}, make([]*value, arity)
		for i := range operands {
			operands[i] = &value{f: f, register: fmt.Sprint("Y", i)}
		}
		f.emit(e, operands, compute(f, operands))
	}
}

func (f *formula) bits(lane uint64) *value { return &value{f: f, constant: true, lane: lane} }
func (f *formula) number(x float64) *value { return f.bits(encode(f.t, x)) }
func (f *formula) signBit() *value         { return f.bits(1 << (8*f.t.Size() - 1)) }

// of takes a value, or a number for a constant.
func (f *formula) of(x any) *value {
	switch x := x.(type) {
	case int:
		return f.number(float64(x))
	case float64:
		return f.number(x)
	}
	return x.(*value)
}

// do adds an instruction, of whose arguments only the one at memory may lie there.
func (f *formula) do(instruction string, memory int, args ...any) *value {
	result := &value{f: f, instruction: instruction}
	for i, arg := range args {
		v := f.of(arg)
		if v.constant && i != memory {
			v = f.do("VMOVUPS %s", 0, v)
		}
		result.args = append(result.args, v)
	}
	f.steps = append(f.steps, result)
	return result
}

// leave adds lanes to those that the plain loop must compute.
func (f *formula) leave(lanes *value) {
	if f.hard != nil {
		lanes = lanes.or(f.hard)
	}
	f.hard = lanes
}

// with applies an instruction of two operands, which Go writes in reverse.
func (v *value) with(instruction string, w any) *value { return v.f.do(instruction+" %s, %s", 0, w, v) }

func (v *value) add(w any) *value    { return v.with("VADDP{f}", w) }
func (v *value) sub(w any) *value    { return v.with("VSUBP{f}", w) }
func (v *value) mul(w any) *value    { return v.with("VMULP{f}", w) }
func (v *value) div(w any) *value    { return v.with("VDIVP{f}", w) }
func (v *value) and(w any) *value    { return v.with("VPAND", w) }
func (v *value) or(w any) *value     { return v.with("VPOR", w) }
func (v *value) xor(w any) *value    { return v.with("VPXOR", w) }
func (v *value) except(w any) *value { return v.f.of(w).with("VPANDN", v) }
func (v *value) sqrt() *value        { return v.f.do("VSQRTP{f} %s", 0, v) }
func (v *value) sign() *value        { return v.and(v.f.signBit()) }
func (v *value) negated() *value     { return v.xor(v.f.signBit()) }
func (v *value) abs() *value         { return v.and(v.f.bits(v.f.signBit().lane - 1)) }

// atMost and atLeast pass on a NaN in v.
func (v *value) atMost(w any) *value  { return v.f.of(w).with("VMINP{f}", v) }
func (v *value) atLeast(w any) *value { return v.f.of(w).with("VMAXP{f}", v) }

func (v *value) is(predicate int, w any) *value {
	return v.with(fmt.Sprintf("VCMPP{f} $%d,", predicate), w)
}

// by applies an instruction that takes a literal, such as a shift.
func (v *value) by(instruction string, literal int) *value {
	return v.f.do(fmt.Sprintf("%s $%d, %%s", instruction, literal), -1, v)
}

// choose goes by the top bit of each of v's lanes.
func (v *value) choose(yes, no any) *value { return v.f.do("VBLENDVP{f} %s, %s, %s", 1, v, yes, no) }

// mulAdd is v·w + x, mulSub v·w - x, and subFrom x - v·w, each rounded once.
func (v *value) mulAdd(w, x any) *value  { return v.fuse("VFMADD", w, x) }
func (v *value) mulSub(w, x any) *value  { return v.fuse("VFMSUB", w, x) }
func (v *value) subFrom(w, x any) *value { return v.fuse("VFNMADD", w, x) }

// fuse picks the form whose memory operand is a constant. Either form overwrites
// its last argument.
func (v *value) fuse(name string, w, x any) *value {
	if v.f.of(w).constant {
		return v.f.do(name+"231P{f} %s, %s", 0, w, v, x)
	}
	return v.f.do(name+"213P{f} %s, %s", 0, x, w, v)
}

// polynomial takes the constant term first. A long one is split into even and odd
// terms, which do not wait for each other.
func (v *value) polynomial(coefficients []float64) *value {
	if len(coefficients) > 7 {
		var halves [2][]float64
		for i, c := range coefficients {
			halves[i%2] = append(halves[i%2], c)
		}
		square := v.mul(v)
		return square.polynomial(halves[1]).mulAdd(v, square.polynomial(halves[0]))
	}
	sum := v.f.number(coefficients[len(coefficients)-1])
	for _, c := range slices.Backward(coefficients[:len(coefficients)-1]) {
		sum = sum.mulAdd(v, c)
	}
	return sum
}

// emit writes the steps that the results need, and leaves those in Y0 and Y1.
func (f *formula) emit(e *emitter, operands, results []*value) {
	uses := map[*value]int{f.hard: 1}
	for _, result := range results {
		uses[result]++
	}
	for _, step := range slices.Backward(f.steps) {
		for _, arg := range step.args {
			uses[arg] += min(uses[step], 1)
		}
	}
	var free []string
	for i := registers - 1; i >= len(operands); i-- {
		free = append(free, fmt.Sprint("Y", i))
	}
	for _, step := range f.steps {
		if uses[step] == 0 {
			continue
		}
		var args []any
		var spent []string
		for _, arg := range step.args {
			if uses[arg]--; arg.constant {
				arg.register = e.pool.address(e.repeat(arg.lane))
			} else if uses[arg] == 0 {
				spent = append(spent, arg.register)
			}
			args = append(args, arg.register)
		}
		if last := step.args[len(args)-1]; strings.HasPrefix(step.instruction, "VF") {
			args, step.register = args[:2], last.register
			if uses[last] > 0 {
				step.register, free = free[len(free)-1], free[:len(free)-1]
				e.do("VMOVUPS %s, %s", last.register, step.register)
			}
			free = append(free, slices.DeleteFunc(spent, func(r string) bool { return r == step.register })...)
		} else {
			free = append(free, spent...)
			step.register, free = free[len(free)-1], free[:len(free)-1]
		}
		e.do("%s, %s", fmt.Sprintf(step.instruction, args...), step.register)
	}
	if f.hard != nil {
		e.stopIfAny(f.hard.register)
	}
	if len(results) > 1 && results[1].register == "Y0" {
		results[1].register = free[slices.IndexFunc(free, func(r string) bool { return r != "Y1" })]
		e.do("VMOVUPS Y0, %s", results[1].register)
	}
	for i, result := range results {
		if into := fmt.Sprint("Y", i); result.register != into {
			e.do("VMOVUPS %s, %s", result.register, into)
		}
	}
}
