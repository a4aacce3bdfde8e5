package lazy

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/profile"
	"ndbridge/internal/schedule"
)

const (
	// hotAfter is how many evaluations make a small expression worth compiling.
	hotAfter    = 32
	maxPrepared = 1 << 13
	// maxKernelCopy is the most elements that a kernel copies sooner than a driver does.
	maxKernelCopy = 1 << 18
)

// target is where a kernel stores its values. A storage that has no memory gets
// it, and has none again if the kernel fails.
type target struct {
	storage *storage
	layout  layout.Layout // with the whole index space as its shape
	dtype   dtype.DType
	others  []*schedule.Node // that are wanted too
}

type prepared struct {
	kernel backend.Kernel // nil until the program is worth compiling
	uses   int
}

// run evaluates x into a target, as one kernel where it can.
func (e *Engine) run(x *schedule.Expr, to *target) error {
	for {
		others := to.others
		if x.Reduction != kernel.NoReduction {
			others = e.reductions
		}
		k, first := e.scheduler.Fuse(x, to.dtype, others)
		if first == nil {
			return e.launch(k, x, to)
		}
		if err := e.store(storageOf(first)); err != nil {
			return err
		}
	}
}

func (e *Engine) lookUp(p *kernel.Program) *prepared {
	e.key = p.AppendKey(e.key[:0])
	entry := e.kernels[string(e.key)]
	if entry == nil {
		if len(e.kernels) >= maxPrepared {
			clear(e.kernels)
		}
		entry = new(prepared)
		e.kernels[string(e.key)] = entry
	}
	return entry
}

// isHot counts one more evaluation of a program.
func (e *Engine) isHot(p *kernel.Program) bool {
	entry := e.lookUp(p)
	entry.uses++
	return entry.kernel != nil || entry.uses >= hotAfter
}

func (e *Engine) launch(k *schedule.Kernel, x *schedule.Expr, to *target) (err error) {
	s := to.storage
	fresh := s.memory.Bytes == 0
	if fresh {
		err = s.allocate()
	} else if to.clobbers(k) {
		return e.runThroughTemporary(x, to)
	}
	l := e.space.arrange(k, &to.layout)
	l.Pool, l.Consts, l.Interruptible, l.Out.Memory = e.pool, k.Consts, fresh, s.memory
	l.MayWait = e.batcher != nil && s.private() && !profile.On()
	outputs := make([]*storage, 0, kernel.MaxInputs+1)
	for i := range k.Inputs {
		operand := storageOf(k.Inputs[i].Node)
		if operand == nil {
			continue
		}
		if err == nil && k.Inputs[i].Code.Writes() {
			err, outputs = operand.allocate(), append(outputs, operand)
		}
		if operand.failure != nil {
			err = operand.failure
		}
		l.Inputs[i].Memory, l.MayWait = operand.memory, l.MayWait && operand.private()
		e.sawShared = e.sawShared || operand.exposed()
	}
	if fresh {
		outputs = append(outputs, s)
	}
	if err == nil {
		err = e.enqueue(&k.Program, l)
	}
	if err != nil {
		for _, out := range outputs {
			out.deallocate()
		}
		return err
	}
	for _, in := range k.Inlined {
		in.Expr.InlinedBy = in.By
	}
	// Dropping one expression may free another output, which then has none to drop.
	for _, out := range outputs {
		out.dropExpr()
	}
	return nil
}

func (e *Engine) enqueue(p *kernel.Program, l *backend.Launch) error {
	if profile.On() {
		return e.observe(profile.Event{Kind: profile.Kernel, Name: nameOf(p)}, func() error { return e.submit(p, l) })
	}
	return e.submit(p, l)
}

func (e *Engine) submit(p *kernel.Program, l *backend.Launch) (err error) {
	if len(p.Instrs) == 1 && p.Reduction == kernel.NoReduction && p.Instrs[0].Code == kernel.Load && len(l.Shape) == 1 &&
		l.Out.Strides[0] == 1 && l.Inputs[0].Strides[0] == 1 && !e.copiesByKernel(p, l) {
		size, in := p.ValueType().Size(), &l.Inputs[0]
		// A driver refuses to copy a range onto itself.
		if shift, related := distance(&in.Memory, &l.Out.Memory); !related || shift != (l.Out.Offset-in.Offset)*size {
			err = e.backend.Copy(l.Out.Memory, l.Out.Offset*size, in.Memory, in.Offset*size, l.Shape[0]*size)
		}
		return err
	}
	entry := e.lookUp(p)
	if entry.kernel == nil {
		entry.kernel, err = e.backend.Prepare(p.Clone())
		if err != nil {
			return err
		}
	}
	return entry.kernel.Run(l)
}

// copiesByKernel spots a loop's small copies, which can then join a batch. A kernel
// would turn a bool's other bytes into 1.
func (e *Engine) copiesByKernel(p *kernel.Program, l *backend.Launch) bool {
	return l.MayWait && e.info.Compiles && l.Shape[0] <= maxKernelCopy && p.ValueType() != dtype.Bool && e.isHot(p)
}

func (e *Engine) sendBatch() error {
	if e.batcher == nil {
		return nil
	}
	return e.batcher.SendBatch()
}

// clobbers reports whether the kernel could overwrite an element of an input
// before it has read it. Borrowed storages may overlap, so it goes by address.
func (to *target) clobbers(k *schedule.Kernel) bool {
	for i := range k.Inputs {
		in := &k.Inputs[i]
		s := storageOf(in.Node)
		if s == nil || in.Code.Writes() || s != to.storage && s.private() && to.storage.private() {
			continue
		}
		shift, related := distance(&s.memory, &to.storage.memory)
		if !related {
			continue
		}
		read, size := layout.Layout{Shape: k.Shape, Strides: in.Strides, Offset: in.Offset}, in.Type.Size()
		if in.Code == kernel.Gather {
			read, size = layout.Layout{}, s.Bytes
		} else if in.Type == to.dtype && shift == (to.layout.Offset-in.Offset)*size &&
			slices.Equal(in.Strides, to.layout.Strides) {
			continue
		}
		if !layout.Disjoint(to.layout, to.dtype.Size(), read, size, shift) {
			return true
		}
	}
	return false
}

// distance is how far one block starts past another, if they may overlap. Only
// one of two descriptions of a buffer may know its host address.
func distance(block, origin *backend.Memory) (bytes int, related bool) {
	if block.Host != nil && origin.Host != nil {
		return int(uintptr(block.Host) - uintptr(origin.Host)), true
	}
	return 0, block.Handle == origin.Handle
}

func (e *Engine) runThroughTemporary(x *schedule.Expr, to *target) error {
	s, dense, kind := to.storage, to.layout, to.storage.kind
	swaps := s.private() && s.coveredBy(to.layout, to.dtype)
	if !swaps {
		dense, kind = layout.Dense(to.layout.Shape, to.layout.Order()), backend.Plain
	}
	temporary := e.newStorage(dense.Size()*to.dtype.Size(), kind)
	defer temporary.dropHandle()
	if err := e.run(x, &target{storage: temporary, layout: dense, dtype: to.dtype}); err != nil {
		return err
	}
	if swaps {
		s.memory, temporary.memory = temporary.memory, s.memory
		return nil
	}
	back := e.newExpr(kernel.Cast, to.dtype, &to.layout)
	defer e.freeExprs.put(back)
	back.addView(&temporary.Node, to.dtype, &dense, to.dtype)
	return e.run(&back.Expr, to)
}
