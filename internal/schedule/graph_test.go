package schedule

import (
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// graph builds float32 expressions, and counts the kernels that evaluate them.
type graph struct {
	*testing.T
	Scheduler
	made    uint64
	kernels int
}

type array struct {
	*Node
	layout.Layout
}

func stored(shape ...int) array {
	dense := layout.Dense(shape, nil)
	for axis, extent := range shape {
		dense.Strides[axis] *= min(extent-1, 1)
	}
	return array{&Node{Bytes: 4 * layout.Size(shape)}, dense}
}

func (a array) strided(offset int, shape []int, strides ...int) array {
	return array{a.Node, layout.Layout{Shape: shape, Strides: strides, Offset: offset}}
}

// apply leaves an operation on arrays and constants pending. The first operand
// gives the shape.
func (g *graph) apply(o op.Op, a array, others ...any) array {
	g.made++
	out := stored(a.Shape...)
	x := &Expr{ID: g.made, Code: kernel.Apply, Op: o, Type: dtype.Float32, Layout: out.Layout}
	for i, operand := range append([]any{a}, others...) {
		x.Arity++
		x.Args[i] = Operand{View: View{Type: dtype.Float32}, As: dtype.Float32}
		if a, isArray := operand.(array); isArray {
			l, err := a.Broadcast(out.Shape)
			if err != nil {
				g.Fatal(err)
			}
			x.Args[i].View = View{a.Node, dtype.Float32, l.Offset, l.Strides}
		}
	}
	return g.define(out, x)
}

// reduce leaves a reduction over one axis pending, and keeps that axis.
func (g *graph) reduce(how kernel.Reduction, a array, axis int) array {
	g.made++
	out := stored(a.Slice(axis, 0, 1, 1).Shape...)
	spread, _ := out.Broadcast(a.Shape)
	x := &Expr{ID: g.made, Code: kernel.Cast, Type: dtype.Float32, Arity: 1, Layout: spread, Reduction: how, Axes: 1 << axis}
	x.Args[0] = Operand{View: View{a.Node, dtype.Float32, a.Offset, a.Strides}, As: dtype.Float32}
	return g.define(out, x)
}

func (g *graph) define(out array, x *Expr) array {
	for first := x.Measure(); first != nil; first = x.Measure() {
		g.store(first)
	}
	out.Pending = x
	return out
}

func (g *graph) store(n *Node, others ...*Node) {
	for n.Pending != nil {
		k, first := g.Fuse(n.Pending, n.Pending.Type, others)
		if first != nil {
			g.store(first)
			continue
		}
		if len(k.Instrs) > kernel.MaxInstrs || len(k.Inputs) > kernel.MaxInputs || len(k.Consts) > kernel.MaxConsts {
			g.Fatalf("%d instructions, %d inputs and %d constants", len(k.Instrs), len(k.Inputs), len(k.Consts))
		}
		for _, in := range k.Inputs {
			if in.Code.Writes() {
				in.Node.Pending = nil
			} else if in.pending() != nil {
				g.Fatal("a kernel reads a value that is not stored")
			}
		}
		for _, in := range k.Inlined {
			in.Expr.InlinedBy = in.By
		}
		g.kernels++
		n.Pending = nil
	}
}

// wantKernels stores an array, and checks the count since the last check.
func (g *graph) wantKernels(a array, want int, others ...*Node) {
	g.Helper()
	if g.store(a.Node, others...); g.kernels != want {
		g.Errorf("%d kernels, want %d", g.kernels, want)
	}
	g.kernels = 0
}
