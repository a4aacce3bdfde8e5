// Package schedule decides which pending work becomes which kernels.
//
// It reads a graph of expressions and changes nothing in it. It knows neither
// memory nor devices, so its rules are tested by counting kernels.
package schedule

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// MaxOps bounds one pending expression.
const MaxOps = 48

// Node is a block of values, stored or pending.
type Node struct {
	Pending *Expr // nil once the values are stored
	Bytes   int
	Owner   any // what the node stands for, to the caller
}

// View is strided elements of a node. A view with no node is of positions. Here
// and in an expression's layout, an axis of one element has a stride of zero.
type View struct {
	Node    *Node
	Type    dtype.DType
	Offset  int
	Strides []int
}

// Operand is a view with its expression's shape, or else a constant of its Type.
type Operand struct {
	View
	Bits dtype.Bits
	As   dtype.DType // what it is converted to
}

// Layout places an operand of x.
func (o *Operand) Layout(x *Expr) layout.Layout {
	return layout.Layout{Shape: x.Layout.Shape, Strides: o.Strides, Offset: o.Offset}
}

func (v *View) pending() *Expr {
	if v.Node == nil {
		return nil
	}
	return v.Node.Pending
}

// Expr is one elementwise step. By its Code, it is:
//
//   - kernel.Apply: Op of the Args;
//   - kernel.Cast: Args[0] itself, converted to its As;
//   - kernel.Position: the int64 positions of Args[0];
//   - kernel.Gather: the elements that lie Args[1] past those of Args[0].
type Expr struct {
	ID     uint64 // not zero, and unique in the graph
	Code   kernel.Code
	Op     op.Op
	Type   dtype.DType
	Arity  uint8
	Layout layout.Layout // of its result
	Args   [3]Operand
	// A Reduction combines the values along the set of Axes, on which the layout's
	// strides are zero.
	Reduction kernel.Reduction
	Axes      uint64
	// InlinedBy is the ID of the expression through which a kernel has already
	// computed this one.
	InlinedBy uint64

	// Measure sums up the step and all that is pending beneath it, down to any
	// reduction.
	cheap bool
	ops   int // an upper bound: a value that is used twice counts twice
}

// Operands lists the Args that are in use.
func (x *Expr) Operands() []Operand { return x.Args[:x.Arity] }

func (x *Expr) views() *[3]View { return &[3]View{x.Args[0].View, x.Args[1].View, x.Args[2].View} }

// IsConstant reports whether x is not nil and has one value of type t throughout.
func (x *Expr) IsConstant(t dtype.DType) bool {
	return x != nil && x.Code == kernel.Cast && x.Args[0].Node == nil && x.Args[0].Type == t && x.Type == t &&
		x.Reduction == kernel.NoReduction
}

// Measure completes a new expression. If that is too large, it returns an
// operand to store before measuring again.
func (x *Expr) Measure() (first *Node) {
	x.ops = 1
	x.cheap = x.Code != kernel.Gather && (x.Code != kernel.Apply || x.Op.Row().Cheap)
	for i := range x.Operands() {
		if below := x.Args[i].pending(); below != nil && below.Reduction == kernel.NoReduction {
			x.ops += below.ops
			x.cheap = x.cheap && below.cheap
		}
	}
	if x.ops > MaxOps && x.Reduction == kernel.NoReduction {
		return x.largestOperand()
	}
	return nil
}

// largestOperand returns the pending operand with the most operations, or nil.
func (x *Expr) largestOperand() (largest *Node) {
	for i := range x.Operands() {
		if below := x.Args[i].pending(); below != nil && (largest == nil || below.ops > largest.Pending.ops) {
			largest = x.Args[i].Node
		}
	}
	return largest
}

// midpoint returns the middle of the critical path of pending values. A cut
// there leaves two fused halves, where one at the top would peel single steps.
func (x *Expr) midpoint() *Node {
	middle := x.largestOperand()
	for end, depth := middle, 0; end != nil; end, depth = end.Pending.largestOperand(), depth+1 {
		if depth > 0 && depth%2 == 0 {
			middle = middle.Pending.largestOperand()
		}
	}
	return middle
}
