package einsum

import (
	"bytes"
	"slices"

	"ndbridge/internal/array"
)

// leastBudget is how many elements an intermediate result may always have.
var leastBudget = 1 << 24

// term is an array with a distinct label for each axis.
type term struct {
	*array.Array
	labels []label
}

func (t term) axis(l label) int { return bytes.IndexByte(t.labels, l) }

// arranged views the term with its axes in the order of some labels, and an
// axis of one element for each that it lacks.
func (t term) arranged(labels []label) *array.Array {
	order, missing := []int{}, []int{}
	for i, l := range labels {
		if axis := t.axis(l); axis >= 0 {
			order = append(order, axis)
		} else {
			missing = append(missing, i)
		}
	}
	return t.Transpose(order...).ExpandDims(missing...)
}

// summedTo sums over all but some labels.
func (t term) summedTo(kept labelSet) term {
	var axes []int
	for axis, l := range t.labels {
		if !kept.has(l) {
			axes = append(axes, axis)
		}
	}
	if axes == nil {
		return t
	}
	return term{t.Sum(axes...).As(t.DType()), kept.among(t.labels)}
}

// contract multiplies two terms, and sums over the labels that are not kept,
// which both have. It releases them.
func (e *extents) contract(a, b term, kept labelSet) term {
	defer a.Release()
	defer b.Release()
	shared := setOf(a.labels).and(setOf(b.labels))
	batch, inner := shared.and(kept).among(a.labels), shared.except(kept).among(a.labels)
	rows, columns := kept.except(shared).among(a.labels), kept.except(shared).among(b.labels)
	labels := slices.Concat(batch, rows, columns)
	return term{labels: labels, Array: array.Compose("einsum", []*array.Array{a.Array, b.Array}, func(in []*array.Array) *array.Array {
		a, b := term{in[0], a.labels}, term{in[1], b.labels}
		if !isMatrixProduct(setOf(a.labels), setOf(b.labels), kept) {
			// One fused kernel does it, with no copies.
			all := slices.Concat(labels, inner)
			return term{a.arranged(all).Multiply(b.arranged(all)), all}.summedTo(kept).Array
		}
		return e.stacked(a, batch, rows, inner).MatMul(e.stacked(b, batch, inner, columns)).Reshape(e.shape(labels)...)
	})}
}

// isMatrixProduct says whether a contraction sums over a label, and keeps one
// that only one side has.
func isMatrixProduct(a, b, kept labelSet) bool {
	return a.and(b).except(kept) != labelSet{} && a != b
}

// stacked gives a term one axis for each group of labels.
func (e *extents) stacked(t term, groups ...[]label) *array.Array {
	shape := make([]int, len(groups))
	for i, group := range groups {
		shape[i] = 1
		for _, l := range group {
			shape[i] *= e[l]
		}
	}
	return t.arranged(slices.Concat(groups...)).Reshape(shape...)
}

func (e *extents) shape(labels []label) []int {
	shape := make([]int, len(labels))
	for i, l := range labels {
		shape[i] = e[l]
	}
	return shape
}

// job is a plan with what it needs to run.
type job struct {
	plan
	extents
	output []label
	budget float64 // the most elements in an intermediate result
}

// run contracts the terms, which stay the caller's.
func (j job) run(terms []term) *array.Array {
	operands := make([]*array.Array, len(terms))
	for i, t := range terms {
		operands[i] = t.Array
	}
	return array.Compose("einsum", operands, func(in []*array.Array) *array.Array {
		nodes := make([]term, len(terms))
		for i, t := range terms {
			nodes[i] = term{in[i], t.labels}
		}
		if l, width, over := j.cut(); over {
			return j.runInSlices(nodes, l, width)
		}
		for _, step := range j.steps {
			nodes = append(nodes, j.contract(nodes[step[0]], nodes[step[1]], j.nodes[len(nodes)]))
		}
		return nodes[len(nodes)-1].arranged(j.output)
	})
}

// cut says whether an intermediate result is over the budget, and then which
// label to slice and how thinly.
func (j job) cut() (longest label, width int, over bool) {
	var largest labelSet
	for _, node := range j.nodes {
		if j.size(node) > j.size(largest) {
			largest = node
		}
	}
	extent := 0
	for l := range label(labelCount) {
		if largest.has(l) && j.extents[l] > extent {
			longest, extent = l, j.extents[l]
		}
	}
	share := j.budget / j.size(largest)
	return longest, max(1, min(int(share*float64(extent)), extent-1)), share < 1
}

// runInSlices runs the plan for one slice of a label at a time. Some
// contractions, such as ij,ik,il->jkl, have a large intermediate in any order.
func (j job) runInSlices(terms []term, l label, width int) *array.Array {
	out := terms[0].NewEmpty(terms[0].DType(), j.shape(j.output)...)
	extent, axis := j.extents[l], bytes.IndexByte(j.output, l)
	for start := 0; start < extent && out.Err() == nil; start += width {
		var temporaries array.Scope
		j.extents[l] = min(width, extent-start)
		sliced := make([]term, len(terms))
		for i, t := range terms {
			if sliced[i] = (term{temporaries.Use(t.Array), t.labels}); t.axis(l) >= 0 {
				sliced[i].Array = sliced[i].SliceAxis(t.axis(l), start, j.extents[l])
			}
		}
		target, part := temporaries.Use(out), j.run(sliced)
		if axis >= 0 {
			target = target.SliceAxis(axis, start, j.extents[l])
		} else if start > 0 {
			part = target.Add(part)
		}
		err := target.Assign(part)
		if err == nil {
			// Work that is only queued would hold the memory of every slice.
			err = array.Evaluate(target)
		}
		temporaries.Release()
		out = out.OrFail(err)
	}
	return out
}
