package einsum

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
)

// byDefinition adds one product for each value of all the labels.
func byDefinition(inputs []string, output string, extent map[rune]int, data [][]int64) []int64 {
	at := map[rune]int{}
	position := func(labels string) (flat, size int) {
		size = 1
		for _, l := range labels {
			flat, size = flat*extent[l]+at[l], size*extent[l]
		}
		return flat, size
	}
	_, size := position(output)
	sums := make([]int64, size)
	var visit func(labels []rune)
	visit = func(labels []rune) {
		if len(labels) > 0 {
			for i := range extent[labels[0]] {
				at[labels[0]] = i
				visit(labels[1:])
			}
			return
		}
		product := int64(1)
		for i, input := range inputs {
			flat, _ := position(input)
			product *= data[i][flat]
		}
		flat, _ := position(output)
		sums[flat] += product
	}
	visit(slices.Collect(maps.Keys(extent)))
	return sums
}

func TestRandomContractions(t *testing.T) {
	defer func(budget int) { leastBudget = budget }(leastBudget)
	random, before := rand.New(rand.NewPCG(1, 2)), backend.LiveBuffers.Value()
	for trial := range 600 {
		leastBudget = []int{1, 1 << 24}[trial%2] // with slices and without
		var scope array.Scope
		extent, output := map[rune]int{}, ""
		inputs := make([]string, 1+random.IntN(11))
		data, operands := make([][]int64, len(inputs)), make([]*array.Array, len(inputs))
		for i := range inputs {
			shape := []int{}
			for range random.IntN(4) {
				l := rune("abcdXY"[random.IntN(6)])
				if _, known := extent[l]; !known {
					if extent[l] = 1 + random.IntN(3); random.IntN(3) == 0 {
						output = string(l) + output
					}
					if random.IntN(40) == 0 {
						extent[l] = 0
					}
				}
				inputs[i], shape = inputs[i]+string(l), append(shape, extent[l])
			}
			for range layout.Size(shape) {
				data[i] = append(data[i], 2*random.Int64N(4)-3)
			}
			operands[i] = scope.Own(array.FromSliceOn(array.CPU(), data[i])).Reshape(shape...)
		}
		var path [][]int
		for n := len(inputs); n > 1 && trial%3 == 0; {
			step := random.Perm(n)[:min(n, 1+random.IntN(3))]
			path, n = append(path, step), n-len(step)+1
		}
		subscripts := strings.Join(inputs, ",") + "->" + output
		got, err := array.ToSlice[int64](EinsumWithPath(subscripts, path, operands...))
		if want := byDefinition(inputs, output, extent, data); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s with extents %v and path %v: got %v, %v, want %v", subscripts, extent, path, got, err, want)
		}
		scope.Release()
	}
	if leaked := backend.LiveBuffers.Value() - before; leaked != 0 {
		t.Errorf("%d buffers leaked", leaked)
	}
}

func planned(t *testing.T, subscripts string, path [][]int, shapes ...[]int) job {
	t.Helper()
	var scope array.Scope
	defer scope.Release()
	var operands []*array.Array
	for _, shape := range shapes {
		operands = append(operands, scope.Own(array.CPU().Ones(array.Float32)).BroadcastTo(shape...))
	}
	j, _, err := prepare(subscripts, path, operands)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func largestIntermediate(j job) (size float64) {
	for _, node := range j.nodes[len(j.steps)+1 : len(j.nodes)-1] {
		size = max(size, j.size(node))
	}
	return size
}

func TestOrderKeepsIntermediatesSmall(t *testing.T) {
	tall := []int{100_000, 4}
	if size := largestIntermediate(planned(t, "ij,kj,kl->il", nil, tall, tall, tall)); size != 16 {
		t.Errorf("three operands: an intermediate of %g elements", size)
	}
	chain := "ab,cb,cd,ed,ef,gf,gh,ih,ij,kj,kl,ml,mn->an"
	if size := largestIntermediate(planned(t, chain, nil, slices.Repeat([][]int{tall}, 13)...)); size > 400_000 {
		t.Errorf("a chain: an intermediate of %g elements", size)
	}
}

func TestPathIsFollowed(t *testing.T) {
	tall := []int{1000, 4}
	j := planned(t, "ij,kj,kl->il", [][]int{{0, 1}, {0, 1}}, tall, tall, tall)
	if want := [][2]int{{0, 1}, {2, 3}}; !slices.Equal(j.steps, want) {
		t.Errorf("got steps %v, want %v", j.steps, want)
	}
}

func TestLargeIntermediateIsSliced(t *testing.T) {
	tall := []int{1 << 20, 64}
	l, width, over := planned(t, "ij,ik,il->jkl", nil, tall, tall, tall).cut()
	if !over || l != 'i' || width != 1<<14 {
		t.Errorf("got slices of %d along %q, %v", width, l, over)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	var scope array.Scope
	defer scope.Release()
	a := scope.Own(array.CPU().Ones(array.Float32, 2, 3))
	for subscripts, words := range map[string]string{
		"ij":          "describe 1 operands",
		"ij,i":        "do not fit",
		"ij,ijk...":   "do not fit",
		"ij,i1":       "has '1'",
		"ij,é":        "has 'é'",
		"ij,..i":      "has '.'",
		"ij,ij->i->j": "has '-'",
		"ij,ij->k":    "is in no operand",
		"ij,ij->ii":   "repeats",
		"...,...j->j": "needs an ellipsis",
		"ii,jk":       "no diagonal",
		"ij,ji":       "earlier operand",
	} {
		if err := Einsum(subscripts, a, a).Err(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", subscripts, err, words)
		}
	}
	for _, path := range [][][]int{{{0}}, {{}}, {{0, 0}}, {{0, 2}}, {{-1, 0}}, {{0, 1}, {0, 1}}} {
		if err := EinsumWithPath("ij,ij", path, a, a).Err(); !errors.Is(err, errs.ErrValue) {
			t.Errorf("path %v: got %v", path, err)
		}
	}
}

func FuzzSubscripts(f *testing.F) {
	f.Add("ij,jk->ik", []byte{2, 2})
	f.Add("...ii, a...", []byte{64, 3})
	f.Add(",i->...i", []byte{0, 1})
	f.Fuzz(func(t *testing.T, subscripts string, given []byte) {
		ranks := make([]int, len(given))
		for i, rank := range given {
			ranks[i] = int(rank) % (layout.MaxRank + 1)
		}
		e, err := parse(subscripts, ranks)
		if err != nil {
			return
		}
		for i, input := range e.inputs {
			if len(input) != ranks[i] {
				t.Errorf("operand %d of rank %d has the labels %q", i, ranks[i], input)
			}
		}
		known := setOf(slices.Concat(e.inputs...)).among(e.output)
		if len(slices.Compact(slices.Sorted(slices.Values(known)))) != len(e.output) || len(e.output) > layout.MaxRank {
			t.Errorf("the inputs %q give the output %q", e.inputs, e.output)
		}
	})
}
