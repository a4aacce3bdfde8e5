package lazy

import (
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/schedule"
)

const (
	// hotAfter is how many evaluations make a small expression worth compiling.
	hotAfter    = 32
	maxPrepared = 1 << 13
)

// Reduction says how to combine values, and over which axes.
type Reduction struct {
	Kind kernel.Reduction
	Axes []int
}

// target is where a kernel stores its values.
type target struct {
	storage *storage
	layout  layout.Layout // with the whole index space as its shape
	dtype   dtype.DType   // of the values, before any reduction
	// fresh storage has no memory yet, and has none again if the kernel fails.
	fresh     bool
	reduction Reduction
}

type prepared struct {
	kernel backend.Kernel // nil until the program is worth compiling
	uses   int
}

// run evaluates x into a target, as one kernel where it can.
func (e *Engine) run(x *schedule.Expr, to target) error {
	for {
		k, first := e.scheduler.Fuse(x, to.dtype, to.reduction.Kind)
		if first == nil {
			return e.launch(k, x, &to)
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

func (e *Engine) launch(k *schedule.Kernel, x *schedule.Expr, to *target) error {
	if !to.fresh && slices.ContainsFunc(k.Inputs, to.clobbers) {
		return e.runThroughTemporary(x, to)
	}
	if to.fresh {
		if err := to.storage.allocate(); err != nil {
			return err
		}
	}
	l := e.space.arrange(to, k.Inputs)
	l.Pool, l.Consts, l.Interruptible, l.Out.Memory = e.pool, k.Consts, to.fresh, to.storage.memory
	for i := range k.Inputs {
		if s := storageOf(k.Inputs[i].Node); s != nil {
			l.Inputs[i].Memory = s.memory
			e.sawShared = e.sawShared || s.shared()
		}
	}
	if err := e.enqueue(&k.Program, l); err != nil {
		if to.fresh {
			to.storage.deallocate()
		}
		return err
	}
	for _, in := range k.Inlined {
		in.Expr.InlinedBy = in.By
	}
	return nil
}

func (e *Engine) enqueue(p *kernel.Program, l *backend.Launch) (err error) {
	if len(p.Instrs) == 1 && p.Instrs[0].Code == kernel.Load && len(l.Shape) == 1 &&
		l.Out.Strides[0] == 1 && l.Inputs[0].Strides[0] == 1 {
		size, in := p.ValueType().Size(), &l.Inputs[0]
		// A driver refuses to copy a range onto itself.
		if shift, related := distance(&in.Memory, &l.Out.Memory); !related || shift != (l.Out.Offset-in.Offset)*size {
			err = e.backend.Copy(l.Out.Memory, l.Out.Offset*size, in.Memory, in.Offset*size, l.Shape[0]*size)
		}
		return err
	}
	entry := e.lookUp(p)
	if entry.kernel == nil {
		entry.kernel, err = e.backend.Prepare(&kernel.Program{Instrs: slices.Clone(p.Instrs), Reduction: p.Reduction})
		if err != nil {
			return err
		}
	}
	return entry.kernel.Run(l)
}

// clobbers reports whether the kernel could overwrite an element of the input
// before it has read it. Borrowed storages may overlap, so it goes by address.
func (to *target) clobbers(in schedule.Input) bool {
	if in.Node == nil {
		return false
	}
	shift, related := distance(&storageOf(in.Node).memory, &to.storage.memory)
	if !related {
		return false
	}
	read := layout.Layout{Shape: to.layout.Shape, Strides: in.Strides, Offset: in.Offset}
	readLow, readHigh := byteSpan(read, in.Type)
	writeLow, writeHigh := byteSpan(to.layout, to.dtype)
	if read.Offset = to.layout.Offset; in.Gathers {
		readLow, readHigh = 0, in.Node.Bytes
	} else if shift+readLow == writeLow && in.Type == to.dtype && read.Same(to.layout) {
		return false
	}
	return shift+readLow < writeHigh && writeLow < shift+readHigh
}

// distance is how far one block starts past another, if they may overlap. Only
// one of two descriptions of a buffer may know its host address.
func distance(block, origin *backend.Memory) (bytes int, related bool) {
	if block.Host != nil && origin.Host != nil {
		return int(uintptr(block.Host) - uintptr(origin.Host)), true
	}
	return 0, block.Handle == origin.Handle
}

func byteSpan(l layout.Layout, t dtype.DType) (low, high int) {
	low, high = l.Span()
	return low * t.Size(), high * t.Size()
}

func (e *Engine) runThroughTemporary(x *schedule.Expr, to *target) error {
	dense := layout.Dense(to.layout.Shape, to.layout.Order())
	temporary := e.newStorage(dense.Size()*to.dtype.Size(), backend.Plain)
	defer temporary.deallocate()
	if err := e.run(x, target{storage: temporary, layout: dense, dtype: to.dtype, fresh: true}); err != nil {
		return err
	}
	back := schedule.Expr{Code: kernel.Cast, Type: to.dtype, Arity: 1, Layout: to.layout}
	back.Args[0] = schedule.Operand{View: temporary.view(to.dtype, dense), As: to.dtype}
	return e.run(&back, *to)
}
