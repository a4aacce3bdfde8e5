package schedule

import (
	"slices"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
)

const (
	// Storing an element and loading it again takes about as long as this many
	// cheap operations.
	cpuStoreOps, gpuStoreOps = 4, 32
	// LeastColdFusion is the fewest elements that repay compiling a new kernel,
	// which costs as much as thousands of small launches.
	LeastColdFusion = 1 << 15
)

// Input is an operand of a kernel, in its index space.
type Input struct {
	View
	Code kernel.Code // of the instruction that reads or writes it
}

// Inlining says that a kernel computes Expr for the expression with the ID By.
type Inlining struct {
	Expr *Expr
	By   uint64
}

// Kernel is a fused expression over stored nodes.
type Kernel struct {
	kernel.Builder
	Shape   []int   // of the index space
	Axes    uint64  // the set of those that are reduced
	Inputs  []Input // by slot
	Inlined []Inlining
}

// Scheduler fuses expressions. It reuses its slices, so it allocates nothing,
// and each kernel is valid until the next call.
type Scheduler struct {
	GPU bool
	// Hot reports whether a program has recurred enough to be worth compiling.
	// Until then, a small expression runs from single-operation kernels. It is
	// nil for a device that compiles nothing.
	Hot func(*kernel.Program) bool

	kernel Kernel
	root   *Expr
	size   int
	values []value
	ints   []int
	spans  []span
	first  *Node // a pending node that cannot be inlined, which stops the walk
	// Once the kernel is sealed, only further outputs are added to it.
	sealed       bool
	oldestReused int // of the values
}

// value is a view that the kernel has already loaded or computed.
type value struct {
	View
	kernel.Value
}

func (v *View) equal(other *View) bool {
	return v.Node == other.Node && v.Offset == other.Offset && v.Type == other.Type &&
		slices.Equal(v.Strides, other.Strides)
}

// Fuse returns the one kernel that computes root as the given type, or else a
// node to store before asking again. The kernel may also store some of the other
// nodes, and any reduction beneath root.
func (s *Scheduler) Fuse(root *Expr, to dtype.DType, others []*Node) (k *Kernel, first *Node) {
	k = &s.kernel
	k.Reset(root.Reduction)
	k.Shape, k.Axes, k.Inputs, k.Inlined = root.Layout.Shape, 0, k.Inputs[:0], k.Inlined[:0]
	s.size, s.values, s.ints, s.first = layout.Size(k.Shape), s.values[:0], s.ints[:0], nil
	s.root, s.sealed = root, false
	result := s.compute(root, root.views())
	if root.Reduction == kernel.NoReduction {
		s.convert(result, to)
	} else {
		k.Axes = root.Axes
	}
	switch {
	case s.first != nil:
		return nil, s.first
	case k.Overflowed():
		return nil, root.midpoint()
	case s.Hot != nil && s.size < LeastColdFusion:
		if len(k.Inlined) > 0 && !s.Hot(&k.Program) {
			return nil, root.largestOperand()
		}
	case len(others) > 0:
		s.addOutputs(others)
	}
	return k, nil
}

func (s *Scheduler) stopped() bool { return s.first != nil || s.kernel.Overflowed() }

func (s *Scheduler) convert(v kernel.Value, to dtype.DType) kernel.Value {
	if s.stopped() {
		return 0
	}
	return s.kernel.Convert(v, to)
}

func (s *Scheduler) read(code kernel.Code, from *View, index kernel.Value) kernel.Value {
	s.kernel.Inputs = append(s.kernel.Inputs, Input{*from, code})
	return s.kernel.Input(code, from.Type, index)
}

// compute emits x, whose operands lie at the given views in the index space.
func (s *Scheduler) compute(x *Expr, views *[3]View) kernel.Value {
	switch x.Code {
	case kernel.Cast:
		return s.operand(x, 0, &views[0])
	case kernel.Position:
		return s.read(kernel.Position, &views[0], 0)
	case kernel.Gather:
		index := s.operand(x, 1, &views[1])
		if views[0].pending() != nil && !s.stopped() {
			s.first = views[0].Node
		}
		return s.read(kernel.Gather, &views[0], index)
	}
	var args [3]kernel.Value
	for i := range x.Operands() {
		args[i] = s.operand(x, i, &views[i])
	}
	if s.stopped() {
		return 0
	}
	return s.kernel.Apply(x.Op, args)
}

func (s *Scheduler) operand(x *Expr, i int, view *View) kernel.Value {
	arg := &x.Args[i]
	if s.stopped() {
		return 0
	}
	if arg.Node == nil {
		return s.convert(s.kernel.Const(arg.Bits, arg.Type), arg.As)
	}
	v, known := s.lookUp(view)
	if known {
		return s.convert(v, arg.As)
	}
	var views [3]View
	switch below := view.pending(); {
	case below == nil:
		v = s.read(kernel.Load, view, 0)
	case view.Type == below.Type && below.Reduction != kernel.NoReduction:
		if v, known = s.reduceRows(below, view); !known && s.first == nil {
			s.first = view.Node
		}
	case view.Type == below.Type && s.worthInlining(below, x) && s.place(below, view, &views):
		s.kernel.Inlined = append(s.kernel.Inlined, Inlining{below, x.ID})
		v = s.compute(below, &views)
	default:
		s.first = view.Node
	}
	s.values = append(s.values, value{*view, v})
	return s.convert(v, arg.As)
}

func (s *Scheduler) lookUp(view *View) (v kernel.Value, known bool) {
	for i := range s.values {
		if s.values[i].equal(view) {
			s.oldestReused = min(s.oldestReused, i)
			return s.values[i].Value, true
		}
	}
	return 0, false
}

// worthInlining decides whether to compute one more view of x, in place of
// storing it. Broadcasts and overlapping slices compute its elements again.
func (s *Scheduler) worthInlining(x, user *Expr) bool {
	if x.Code == kernel.Position || x.Code == kernel.Cast && x.Args[0].Type == x.Type && x.Args[0].pending() == nil {
		return true // it costs no more than a load
	}
	if x.InlinedBy != 0 && x.InlinedBy != user.ID {
		return false
	}
	views := 1
	for _, in := range s.kernel.Inlined {
		if in.Expr == x {
			views++
		}
	}
	repeats := float64(views) - float64(x.Layout.Size())/float64(s.size) // for each point
	storeOps := cpuStoreOps
	if s.GPU {
		storeOps = gpuStoreOps
	}
	return repeats <= 0 || x.cheap && repeats*float64(x.ops) <= float64(storeOps) || x.followsFromTotals()
}
