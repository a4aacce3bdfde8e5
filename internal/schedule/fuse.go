package schedule

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

const (
	// maxRepeatedOps bounds a cheap expression that a broadcast may recompute.
	maxRepeatedOps = 4
	// LeastColdFusion is the fewest elements that repay compiling a new kernel,
	// which costs as much as thousands of small launches.
	LeastColdFusion = 1 << 15
)

// Input is a view in a kernel's index space.
type Input struct {
	View
	Gathers bool // it may read any element of its node
}

// Inlining says that a kernel computes Expr for the expression with the ID By.
type Inlining struct {
	Expr *Expr
	By   uint64
}

// Kernel is a fused expression over stored nodes.
type Kernel struct {
	kernel.Builder
	Inputs  []Input // by slot
	Inlined []Inlining
}

// Scheduler fuses expressions. It reuses its slices, so it allocates nothing,
// and each kernel is valid until the next call.
type Scheduler struct {
	// Hot reports whether a program has recurred enough to be worth compiling.
	// Until then, a small expression runs from single-operation kernels. It is
	// nil for a device that compiles nothing.
	Hot func(*kernel.Program) bool

	kernel Kernel
	shape  []int
	values []value
	ints   []int
	first  *Node // a pending node that cannot be inlined, which stops the walk
}

// value is a view that the kernel has already loaded or computed.
type value struct {
	View
	kernel.Value
}

func (v *View) equal(other *View) bool {
	return v.Node == other.Node && v.Type == other.Type && v.Offset == other.Offset &&
		slices.Equal(v.Strides, other.Strides)
}

// Fuse returns the one kernel that computes root, converts it and reduces it, or
// else a node to store before asking again.
func (s *Scheduler) Fuse(root *Expr, to dtype.DType, reduction kernel.Reduction) (k *Kernel, first *Node) {
	k = &s.kernel
	k.Reset(reduction)
	k.Inputs, k.Inlined = k.Inputs[:0], k.Inlined[:0]
	s.shape, s.values, s.ints, s.first = root.Layout.Shape, s.values[:0], s.ints[:0], nil
	s.convert(s.compute(root, nil), to)
	switch {
	case s.first != nil:
		return nil, s.first
	case k.Overflowed():
		return nil, root.midpoint()
	case s.Hot != nil && len(k.Inlined) > 0 && root.Layout.Size() < LeastColdFusion && !s.Hot(&k.Program):
		return nil, root.largestOperand()
	}
	return k, nil
}

func (s *Scheduler) stopped() bool { return s.first != nil || s.kernel.Overflowed() }

func (s *Scheduler) zeros(n int) []int {
	start := len(s.ints)
	s.ints = slices.Grow(s.ints, n)[:start+n]
	clear(s.ints[start:])
	return s.ints[start : start+n : start+n]
}

func (s *Scheduler) convert(v kernel.Value, to dtype.DType) kernel.Value {
	if s.stopped() {
		return 0
	}
	return s.kernel.Convert(v, to)
}

func (s *Scheduler) read(code kernel.Code, from View, index kernel.Value) kernel.Value {
	s.kernel.Inputs = append(s.kernel.Inputs, Input{from, code == kernel.Gather})
	return s.kernel.Input(code, from.Type, index)
}

// compute emits x. axes says which axis of the index space each of x's is, and
// is nil if they are the same.
func (s *Scheduler) compute(x *Expr, axes []int) kernel.Value {
	switch x.Code {
	case kernel.Cast:
		return s.operand(x, 0, axes)
	case kernel.Position:
		return s.read(kernel.Position, s.place(x, 0, axes), 0)
	case kernel.Gather:
		index := s.operand(x, 1, axes)
		if source := x.Args[0].Node; source.Pending != nil && !s.stopped() {
			s.first = source
		}
		return s.read(kernel.Gather, s.place(x, 0, axes), index)
	}
	var args [3]kernel.Value
	for i := range x.Operands() {
		args[i] = s.operand(x, i, axes)
	}
	if s.stopped() {
		return 0
	}
	return s.kernel.Apply(x.Op, args)
}

// place moves an operand of x into the index space.
func (s *Scheduler) place(x *Expr, i int, axes []int) View {
	placed := x.Args[i].View
	placed.Strides = s.zeros(len(s.shape))
	for axis, extent := range x.Layout.Shape {
		if extent > 1 {
			to := axis
			if axes != nil {
				to = axes[axis]
			}
			placed.Strides[to] = x.Args[i].Strides[axis]
		}
	}
	return placed
}

func (s *Scheduler) operand(x *Expr, i int, axes []int) kernel.Value {
	arg := &x.Args[i]
	if s.stopped() {
		return 0
	}
	if arg.Node == nil {
		return s.kernel.Const(arg.Bits, arg.As)
	}
	view := s.place(x, i, axes)
	for k := range s.values {
		if s.values[k].equal(&view) {
			return s.convert(s.values[k].Value, arg.As)
		}
	}
	var v kernel.Value
	if below := arg.pending(); below == nil {
		v = s.read(kernel.Load, view, 0)
	} else if axes, ok := s.inlinable(below, &view, x); ok {
		s.kernel.Inlined = append(s.kernel.Inlined, Inlining{below, x.ID})
		v = s.compute(below, axes)
	} else {
		s.first = arg.Node
	}
	s.values = append(s.values, value{view, v})
	return s.convert(v, arg.As)
}

// inlinable decides whether to compute x in place of loading it, and finds its
// axes. The view must show all of x, perhaps transposed or broadcast.
func (s *Scheduler) inlinable(x *Expr, view *View, user *Expr) (axes []int, ok bool) {
	secondUse := x.InlinedBy != 0 && x.InlinedBy != user.ID && x.Code != kernel.Position
	if secondUse || view.Offset != 0 || view.Type != x.Type {
		return nil, false
	}
	axes = s.zeros(x.Layout.Rank())
	unmatched, repeated := 0, false
	for axis, stride := range view.Strides {
		if stride != 0 {
			unmatched++
		}
		repeated = repeated || stride == 0 && s.shape[axis] > 1
	}
	for axis, extent := range x.Layout.Shape {
		if extent == 1 {
			continue
		}
		axes[axis] = slices.Index(view.Strides, x.Layout.Strides[axis])
		if axes[axis] < 0 || s.shape[axes[axis]] != extent {
			return nil, false
		}
		unmatched--
	}
	return axes, unmatched == 0 && (!repeated || x.cheap && x.ops <= maxRepeatedOps)
}
