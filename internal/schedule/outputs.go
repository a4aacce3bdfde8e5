package schedule

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
)

// addOutputs has the kernel also store those of some other nodes that have its
// index space and use one of its values, which saves a pass over their inputs.
func (s *Scheduler) addOutputs(others []*Node) {
	k := &s.kernel
	result := len(k.Instrs) - 1
	s.sealed = true
	for _, n := range others {
		x := n.Pending
		if x == nil || x == s.root || !s.fitsBeside(x) || k.stores(n) {
			continue
		}
		before, inputs, inlined, values := k.Mark(), len(k.Inputs), len(k.Inlined), len(s.values)
		s.oldestReused = values
		view := View{n, x.Type, 0, x.Layout.Strides}
		v, known := s.lookUp(&view)
		if !known {
			v = s.compute(x, x.views())
			s.values = append(s.values, value{view, v})
		}
		if s.output(x, &view, v); x.Reduction != kernel.NoReduction {
			s.values = s.values[:len(s.values)-1] // its total is known only at the end
		}
		if s.stopped() || s.oldestReused >= values {
			k.Rewind(before)
			k.Inputs, k.Inlined, s.values, s.first = k.Inputs[:inputs], k.Inlined[:inlined], s.values[:values], nil
		}
	}
	k.Trailing = uint8(len(k.Instrs) - 1 - result)
}

func (s *Scheduler) fitsBeside(x *Expr) bool {
	root := s.root
	if !slices.Equal(x.Layout.Shape, root.Layout.Shape) {
		return false
	}
	if root.Reduction == kernel.NoReduction {
		return x.Reduction == kernel.NoReduction && s.kernel.Axes == 0
	}
	return x.Axes == root.Axes && x.Type == root.Type && !x.Type.Is(dtype.Complex) && x.Reduction.Joins() &&
		root.Reduction.Joins() && s.kernel.reductions() < kernel.MaxReduces
}

// output stores v, or its reduction, as the value of x.
func (s *Scheduler) output(x *Expr, view *View, v kernel.Value) kernel.Value {
	k := &s.kernel
	if s.stopped() {
		return 0
	}
	v = k.Output(x.Reduction, v)
	k.Inputs = append(k.Inputs, Input{*view, k.Instrs[v].Code})
	return v
}

func (k *Kernel) stores(n *Node) bool {
	return slices.ContainsFunc(k.Inputs, func(in Input) bool { return in.Node == n })
}

func (k *Kernel) reductions() (count int) {
	for _, in := range k.Inputs {
		if in.Code == kernel.Reduce {
			count++
		}
	}
	return count
}

// rowAxis returns the axis along which x stores its values side by side or, if x
// is a reduction that a row program may contain, reads them so. Else it is -1.
func (x *Expr) rowAxis() int {
	if x.Reduction == kernel.NoReduction {
		return slices.Index(x.Layout.Strides, 1)
	}
	axis := slices.Index(x.Args[0].Strides, 1)
	if axis < 0 || x.Code != kernel.Cast || !x.Reduction.Joins() || x.Type != dtype.Float32 && x.Type != dtype.Float64 {
		return -1
	}
	for other, extent := range x.Layout.Shape {
		if extent > 1 && (x.Axes>>other&1 != 0) != (other == axis) {
			return -1
		}
	}
	return axis
}

// reduceRows computes a reduction inside the kernel that uses it, as in softmax.
// The view must repeat each total along the row that it is of, and miss none.
func (s *Scheduler) reduceRows(x *Expr, view *View) (total kernel.Value, ok bool) {
	k, axis, own := &s.kernel, s.root.rowAxis(), x.rowAxis()
	if s.sealed || axis < 0 || own < 0 || k.Shape[axis] != x.Layout.Shape[own] || k.Shape[axis] > kernel.MaxRow ||
		s.size != x.Layout.Size() || view.Strides[axis] != 0 || view.Offset != 0 || k.stores(view.Node) {
		return 0, false
	}
	rows := layout.Layout{Shape: s.zeros(len(k.Shape)), Strides: view.Strides}
	copy(rows.Shape, k.Shape)
	var views [3]View
	if rows.Shape[axis] = 1; !rows.Contiguous() || !s.place(x, view, &views) {
		return 0, false
	}
	if views[0].Strides[axis] == 0 { // place has made them, for the kept axes
		views[0].Strides[axis] = 1
	}
	k.Axes = 1 << axis
	k.Inlined = append(k.Inlined, Inlining{x, 0})
	terms := s.compute(x, &views)
	if k.reductions() == kernel.MaxReduces {
		return 0, false
	}
	return s.output(x, view, terms), true
}

// followsFromTotals reports whether x is made of pending reductions and constants
// alone, as a mean is. A row program computes that once for each row.
func (x *Expr) followsFromTotals() bool {
	if x.Reduction != kernel.NoReduction {
		return true
	}
	found := false
	for i := range x.Operands() {
		if n := x.Args[i].Node; n != nil {
			if found = n.Pending != nil && n.Pending.followsFromTotals(); !found {
				break
			}
		}
	}
	return found && x.Code != kernel.Gather
}
