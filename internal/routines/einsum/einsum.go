// Package einsum contracts arrays by Einstein's summation convention: it reads
// the subscripts, plans an order, and runs that as sums and matrix products.
package einsum //bridge:export

import (
	"bytes"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// Einsum sums products of the operands, as NumPy's einsum does. The subscripts
// give each operand a letter for each axis, as in "ij,jk->ik". The result has
// the letters after the arrow or, with no arrow, those that occur once, in
// alphabetical order, capitals first. It is summed over the others. "..."
// stands for any number of axes, and those of one element broadcast.
//
// Operands are contracted in pairs, in an order that keeps work and memory low.
// Where a pair's result would outgrow the operands, the final result and 2²⁴
// elements, the work is done in slices. The result has the operands' common
// type. If it only rearranges one operand, it is a view.
func Einsum(subscripts string, operands ...*array.Array) *array.Array {
	return EinsumWithPath(subscripts, nil, operands...)
}

// EinsumWithPath is [Einsum] in a given order, written as NumPy's einsum_path
// writes it. Each step lists positions among the remaining operands; they are
// removed, and their contraction goes last. An empty path leaves the order open.
func EinsumWithPath(subscripts string, path [][]int, operands ...*array.Array) *array.Array { //nolint:revive // Package bridge has it under this name.
	if len(operands) == 0 {
		return array.Failf("einsum", errs.ErrValue, "needs at least one array")
	}
	return array.Compose("einsum", operands, func(in []*array.Array) *array.Array {
		j, terms, err := prepare(subscripts, path, in)
		if err != nil {
			return array.Failed(err)
		}
		t := array.CommonType(in...)
		if len(in) > 1 && slices.ContainsFunc(in, func(a *array.Array) bool { return a.Size() == 0 }) {
			out := in[0].NewEmpty(t, j.shape(j.output)...)
			return out.OrFail(out.Assign(0))
		}
		for i := range terms {
			if terms[i].Array = terms[i].As(t); t == array.Float16 && len(in) > 1 {
				terms[i].Array = terms[i].As(array.Float32)
			}
			terms[i] = terms[i].summedTo(j.nodes[i])
		}
		return j.run(terms).As(t)
	})
}

func prepare(subscripts string, path [][]int, operands []*array.Array) (j job, terms []term, err error) {
	ranks := make([]int, len(operands))
	for i, a := range operands {
		ranks[i] = a.Rank()
	}
	e, err := parse(subscripts, ranks)
	if err != nil {
		return j, nil, err
	}
	if j.extents, err = measure(e, operands); err != nil {
		return j, nil, err
	}
	if _, err = layout.Bytes(j.shape(e.output), array.CommonType(operands...).Size()); err != nil {
		return j, nil, err
	}
	j.output, j.budget = e.output, max(float64(leastBudget), j.size(setOf(e.output)))
	inputs := make([]labelSet, len(operands))
	for i, a := range operands {
		terms = append(terms, j.termOf(a, e.inputs[i]))
		inputs[i], j.budget = setOf(terms[i].labels), max(j.budget, float64(a.Size()))
	}
	j.plan, err = newPlan(inputs, setOf(e.output), &j.extents, path)
	return j, terms, err
}

// measure broadcasts the extents that the operands give each label.
func measure(e equation, operands []*array.Array) (common extents, err error) {
	for l := range common {
		common[l] = 1
	}
	for i, a := range operands {
		shape := a.Shape()
		for axis, l := range e.inputs[i] {
			switch n := shape[axis]; {
			case n != shape[bytes.IndexByte(e.inputs[i], l)]:
				return common, errs.New(errs.ErrShape, "operand %d of shape %s has no diagonal along %q", i, layout.Format(shape), l)
			case common[l] == 1:
				common[l] = n
			case n != 1 && n != common[l]:
				return common, errs.New(errs.ErrShape, "axis %d of operand %d has %d elements, and that of an earlier operand %d",
					axis, i, n, common[l])
			}
		}
	}
	return common, nil
}

// termOf takes the diagonal of repeated labels, and drops the axes that broadcast.
func (e *extents) termOf(a *array.Array, labels []label) term {
	t := term{a, slices.Clone(labels)}
	for axis := len(labels) - 1; axis >= 0 && t.Err() == nil; axis-- {
		l := labels[axis]
		if first := t.axis(l); first < axis {
			t.Array = t.MoveAxes([]int{first, axis}, []int{-2, -1}).Diagonal(0).MoveAxes([]int{-1}, []int{first})
		} else if t.Shape()[axis] != e[l] {
			t.Array = t.Squeeze(axis)
		} else {
			continue
		}
		t.labels = slices.Delete(t.labels, axis, axis+1)
	}
	return t
}
