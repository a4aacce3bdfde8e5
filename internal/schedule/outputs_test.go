package schedule

import (
	"testing"

	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

func (g *graph) softmax(x array, axis int) array {
	powers := g.apply(op.Exp, g.apply(op.Subtract, x, g.reduce(kernel.Max, x, axis)))
	return g.apply(op.Divide, powers, g.reduce(kernel.Sum, powers, axis))
}

func (g *graph) mean(x array) array { return g.apply(op.Divide, g.reduce(kernel.Sum, x, 1), 1) }

func (g *graph) variance(x array) array {
	return g.mean(g.apply(op.Square, g.apply(op.Subtract, x, g.mean(x))))
}

func TestReductionsOfRowsFuseWithTheirUsers(t *testing.T) {
	g, x := &graph{T: t}, stored(50, 30)
	g.wantKernels(g.softmax(x, 1), 1)
	g.wantKernels(g.softmax(g.apply(op.Add, x, stored(30)), 1), 1)
	spread := g.apply(op.Sqrt, g.apply(op.Add, g.variance(x), 1))
	g.wantKernels(g.apply(op.Divide, g.apply(op.Subtract, x, g.mean(x)), spread), 1)
	g.wantKernels(g.variance(x), 2)
}

func TestOtherReductionsRunApart(t *testing.T) {
	g := &graph{T: t}
	g.wantKernels(g.softmax(stored(50, 30), 0), 4)
	g.wantKernels(g.softmax(stored(2, kernel.MaxRow+1), 1), 4)

	square := stored(30, 30)
	across := g.reduce(kernel.Sum, square, 1).strided(0, []int{30}, 1)
	g.wantKernels(g.apply(op.Divide, square, across), 2)
	some := g.reduce(kernel.Sum, stored(50, 30), 1).strided(0, []int{30, 1}, 1, 0)
	g.wantKernels(g.apply(op.Divide, square, some), 2)
}

func TestAKernelHoldsBoundedlyManyReductions(t *testing.T) {
	g, x := &graph{T: t}, stored(50, 30)
	total := x
	for range kernel.MaxReduces + 1 {
		total = g.apply(op.Add, total, g.reduce(kernel.Sum, x, 1))
	}
	g.wantKernels(total, 2)
}

func TestValuesThatShareWorkShareAKernel(t *testing.T) {
	g, x := &graph{T: t}, stored(100)
	common := g.apply(op.Exp, x)
	first, second, apart := g.apply(op.Add, common, 1), g.apply(op.Multiply, common, x), g.apply(op.Exp, stored(100))
	shorter := g.apply(op.Exp, x.strided(0, []int{50}, 1))
	g.wantKernels(first, 1, apart.Node, shorter.Node, second.Node, common.Node)
	for a, kernels := range map[*array]int{&second: 0, &common: 0, &apart: 1, &shorter: 1} {
		g.wantKernels(*a, kernels)
	}
}

func TestReductionsOfOneInputShareAPass(t *testing.T) {
	g, x := &graph{T: t}, stored(50, 30)
	least, squares := g.reduce(kernel.Min, x, 0), g.reduce(kernel.Sum, g.apply(op.Square, x), 0)
	rows, product := g.reduce(kernel.Sum, x, 1), g.reduce(kernel.Prod, x, 0)
	dependent := g.reduce(kernel.Sum, g.apply(op.Subtract, x, least), 0)
	g.wantKernels(g.reduce(kernel.Max, x, 0), 1, least.Node, rows.Node, product.Node, dependent.Node, squares.Node)
	for a, kernels := range map[*array]int{&least: 0, &squares: 0, &rows: 1, &product: 1, &dependent: 1} {
		g.wantKernels(*a, kernels)
	}
}
