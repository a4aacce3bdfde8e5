package einsum

import (
	"math"
	"slices"

	"ndbridge/internal/array"
)

// Describe gives what a caller with a faster matrix product needs to run the
// plan itself: its path, the result's shape, and the multiplications of its
// largest matrix product. Those are zero if it must run in slices.
func Describe(subscripts string, path [][]int, operands ...*array.Array) (steps [][]int, shape []int, work float64, err error) {
	var temporaries array.Scope
	defer temporaries.Release()
	views, live := make([]*array.Array, len(operands)), make([]int, len(operands))
	for i, a := range operands {
		views[i], live[i] = temporaries.Use(a), i
	}
	j, _, err := prepare(subscripts, path, views)
	if err != nil {
		return nil, nil, 0, array.WithOpName("einsum", err)
	}
	for i, step := range j.steps {
		node := len(operands) + i
		steps = append(steps, []int{slices.Index(live, step[0]), slices.Index(live, step[1])})
		live = append(without(live, step[0], step[1]), node)
		if a, b := j.nodes[step[0]], j.nodes[step[1]]; isMatrixProduct(a, b, j.nodes[node]) {
			work = math.Max(work, j.size(a.or(b).except(a.and(b).and(j.nodes[node]))))
		}
	}
	if _, _, over := j.cut(); over {
		work = 0
	}
	return steps, j.shape(j.output), work, nil
}
