package einsum

import (
	"math"
	"math/bits"
	"slices"

	"ndbridge/internal/errs"
)

// labelSet is a set of labels.
type labelSet [labelCount / 64]uint64

func setOf(labels []label) (s labelSet) {
	for _, l := range labels {
		s[l/64] |= 1 << (l % 64)
	}
	return s
}

func (s labelSet) has(l label) bool           { return s[l/64]>>(l%64)&1 != 0 }
func (s labelSet) or(t labelSet) labelSet     { return labelSet{s[0] | t[0], s[1] | t[1]} }
func (s labelSet) and(t labelSet) labelSet    { return labelSet{s[0] & t[0], s[1] & t[1]} }
func (s labelSet) except(t labelSet) labelSet { return labelSet{s[0] &^ t[0], s[1] &^ t[1]} }

// among lists the given labels that are in the set.
func (s labelSet) among(labels []label) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return !s.has(l) })
}

// extents holds the extent of each label.
type extents [labelCount]int

// size counts elements in a float, because a poor order overflows an int.
func (e *extents) size(s labelSet) float64 {
	size := 1.0
	for word, rest := range s {
		for ; rest != 0; rest &= rest - 1 {
			size *= float64(e[64*word+bits.TrailingZeros64(rest)])
		}
	}
	return min(size, 1e300)
}

// plan is an order of contraction. Its nodes are the operands, and then the
// result of each step.
type plan struct {
	nodes []labelSet // the labels that each keeps
	steps [][2]int   // the nodes that each contracts
}

const (
	// searchedNodes is how many nodes are few enough to try every order.
	searchedNodes = 8
	// greedyWindow bounds the nodes among which a greedy step chooses, and so its time.
	greedyWindow = 64
	// elementCost is that of storing an element and reading it again, in multiplications.
	elementCost = 8
)

type planner struct {
	plan
	*extents
	output labelSet
	live   []int // the nodes that no step has used, in the order that a path counts them
}

// newPlan follows a path, if there is one, and chooses what that leaves open.
func newPlan(inputs []labelSet, output labelSet, e *extents, path [][]int) (plan, error) {
	p := planner{plan: plan{nodes: slices.Clone(inputs)}, extents: e, output: output}
	for i := range inputs {
		p.live = append(p.live, i)
	}
	twice, _ := p.repeated()
	for i := range inputs {
		p.nodes[i] = inputs[i].and(output.or(twice))
	}
	if len(path) == 0 {
		p.merge(slices.Clone(p.live))
	}
	for _, positions := range path {
		var group []int
		for _, at := range positions {
			if at < 0 || at >= len(p.live) || slices.Contains(group, p.live[at]) {
				return plan{}, errs.New(errs.ErrValue, "the path's step %v does not choose among %d operands", positions, len(p.live))
			}
			group = append(group, p.live[at])
		}
		if group == nil {
			return plan{}, errs.New(errs.ErrValue, "the path has an empty step")
		}
		p.merge(group)
	}
	if len(p.live) > 1 {
		return plan{}, errs.New(errs.ErrValue, "the path leaves %d operands, not one", len(p.live))
	}
	return p.plan, nil
}

// repeated finds the labels that two live nodes have, and those that three have.
func (p *planner) repeated() (twice, thrice labelSet) {
	var once labelSet
	for _, node := range p.live {
		s := p.nodes[node]
		once, twice, thrice = once.or(s), twice.or(once.and(s)), thrice.or(twice.and(s))
	}
	return twice, thrice
}

// kept gives the labels of a contraction that the output or another node needs.
func (p *planner) kept(a, b int, thrice labelSet) labelSet {
	x, y := p.nodes[a], p.nodes[b]
	return x.or(y).except(x.and(y).except(p.output.or(thrice)))
}

func (p *planner) contract(a, b int) int {
	_, thrice := p.repeated()
	node := len(p.nodes)
	p.nodes, p.steps = append(p.nodes, p.kept(a, b, thrice)), append(p.steps, [2]int{a, b})
	p.live = append(without(p.live, a, b), node)
	return node
}

func without(nodes []int, a, b int) []int {
	return slices.DeleteFunc(nodes, func(node int) bool { return node == a || node == b })
}

// merge contracts a group of live nodes to one, which comes last among the live.
func (p *planner) merge(group []int) {
	for len(group) > searchedNodes {
		a, b := p.mostShrinking(group[:min(len(group), greedyWindow)])
		group = slices.Insert(without(group, a, b), 0, p.contract(a, b))
	}
	node := p.search(group)
	p.live = append(without(p.live, node, node), node)
}

// mostShrinking finds the pair whose contraction frees most. Pairs with no
// label in common come last.
func (p *planner) mostShrinking(group []int) (a, b int) {
	_, thrice := p.repeated()
	least, linked := math.Inf(1), false
	for i, x := range group {
		for _, y := range group[:i] {
			shares := p.nodes[x].and(p.nodes[y]) != labelSet{}
			growth := p.size(p.kept(x, y, thrice)) - p.size(p.nodes[x]) - p.size(p.nodes[y])
			if shares && !linked || shares == linked && growth < least {
				a, b, least, linked = y, x, growth, shares
			}
		}
	}
	return a, b
}

// search contracts a small group in the cheapest of all orders, found by
// dynamic programming over its subsets.
func (p *planner) search(group []int) int {
	outside := p.output
	for _, node := range p.live {
		if !slices.Contains(group, node) {
			outside = outside.or(p.nodes[node])
		}
	}
	all := uint(1)<<len(group) - 1
	labels := make([]labelSet, all+1)
	for subset := uint(1); subset <= all; subset++ {
		labels[subset] = labels[subset&(subset-1)].or(p.nodes[group[bits.TrailingZeros(subset)]])
	}
	kept := func(subset uint) labelSet { return labels[subset].and(outside.or(labels[all&^subset])) }
	cost, split := make([]float64, all+1), make([]uint, all+1)
	for subset := uint(1); subset <= all; subset++ {
		storing := elementCost * p.size(kept(subset))
		for left := (subset - 1) & subset; left > 0; left = (left - 1) & subset {
			right := subset &^ left
			if left > right {
				continue
			}
			total := cost[left] + cost[right] + p.size(kept(left).or(kept(right))) + storing
			if split[subset] == 0 || total < cost[subset] {
				cost[subset], split[subset] = total, left
			}
		}
	}
	var build func(subset uint) int
	build = func(subset uint) int {
		if split[subset] == 0 {
			return group[bits.TrailingZeros(subset)]
		}
		return p.contract(build(split[subset]), build(subset&^split[subset]))
	}
	return build(all)
}
