package lazy

import (
	"slices"

	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
)

const (
	// Compiling costs as much as thousands of small launches. So on a device
	// that compiles, a small expression runs from single-operation kernels
	// until it has proved hot.
	leastColdFusion = 1 << 15 // elements
	hotAfter        = 32      // evaluations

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
	kernel device.Kernel // nil until the program is worth compiling
	uses   int
}

// run evaluates x into a target, as one kernel where it can.
func (e *Engine) run(x *expr, to target) error {
	b := &e.builder
	for {
		first := b.build(x, to.dtype, to.reduction.Kind)
		var entry *prepared
		if first == nil {
			if entry = e.lookUp(); e.staysCold(entry, x) {
				first = x.heaviestPending()
			}
		}
		if first == nil {
			return e.launch(entry, x, &to)
		}
		if err := e.store(first); err != nil {
			return err
		}
	}
}

func (e *Engine) lookUp() *prepared {
	b := &e.builder
	b.key = b.program.AppendKey(b.key[:0])
	entry := e.kernels[string(b.key)]
	if entry == nil {
		if len(e.kernels) >= maxPrepared {
			clear(e.kernels)
		}
		entry = new(prepared)
		e.kernels[string(b.key)] = entry
	}
	return entry
}

func (e *Engine) staysCold(entry *prepared, x *expr) bool {
	if entry.kernel != nil || !e.info.OpenCL || len(e.builder.inlined) == 0 {
		return false
	}
	entry.uses++
	return entry.uses < hotAfter && x.layout.Size() < leastColdFusion
}

// launch runs the program that the builder holds.
func (e *Engine) launch(entry *prepared, x *expr, to *target) error {
	b := &e.builder
	if !to.fresh && slices.ContainsFunc(b.inputs, to.clobbers) {
		return e.runThroughTemporary(x, to)
	}
	if to.fresh {
		if err := to.storage.allocate(); err != nil {
			return err
		}
	}
	l := b.space.arrange(to, b.inputs)
	l.Pool, l.Consts, l.Interruptible, l.Out.Memory = e.pool, b.consts, to.fresh, to.storage.memory
	for i := range b.inputs {
		if s := b.inputs[i].storage; s != nil {
			l.Inputs[i].Memory = s.memory
			e.sawShared = e.sawShared || s.shared()
		}
	}
	if err := e.enqueue(entry, l); err != nil {
		if to.fresh {
			to.storage.deallocate()
		}
		return err
	}
	for _, in := range b.inlined {
		in.x.inlinedBy = in.by
	}
	return nil
}

func (e *Engine) enqueue(entry *prepared, l *device.Launch) (err error) {
	p := &e.builder.program
	if len(p.Instrs) == 1 && p.Instrs[0].Code == kernel.Load && len(l.Shape) == 1 &&
		l.Out.Strides[0] == 1 && l.Inputs[0].Strides[0] == 1 {
		size, in := p.ValueType().Size(), &l.Inputs[0]
		// A driver refuses to copy a range onto itself.
		if shift, related := distance(&in.Memory, &l.Out.Memory); !related || shift != (l.Out.Offset-in.Offset)*size {
			err = e.backend.Copy(l.Out.Memory, l.Out.Offset*size, in.Memory, in.Offset*size, l.Shape[0]*size)
		}
		return err
	}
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
func (to *target) clobbers(in input) bool {
	if in.storage == nil {
		return false
	}
	shift, related := distance(&in.storage.memory, &to.storage.memory)
	if !related {
		return false
	}
	read := layout.Layout{Shape: to.layout.Shape, Strides: in.strides, Offset: in.offset}
	readLow, readHigh := byteSpan(read, in.dtype)
	writeLow, writeHigh := byteSpan(to.layout, to.dtype)
	if read.Offset = to.layout.Offset; in.gathers {
		readLow, readHigh = 0, in.storage.bytes
	} else if shift+readLow == writeLow && in.dtype == to.dtype && read.Same(to.layout) {
		return false
	}
	return shift+readLow < writeHigh && writeLow < shift+readHigh
}

// distance is how far one block starts past another, if they may overlap. Only
// one of two descriptions of a buffer may know its host address.
func distance(block, origin *device.Memory) (bytes int, related bool) {
	if block.Host != nil && origin.Host != nil {
		return int(uintptr(block.Host) - uintptr(origin.Host)), true
	}
	return 0, block.Handle == origin.Handle
}

func byteSpan(l layout.Layout, t dtype.DType) (low, high int) {
	low, high = l.Span()
	return low * t.Size(), high * t.Size()
}

func (e *Engine) runThroughTemporary(x *expr, to *target) error {
	dense := layout.Dense(to.layout.Shape, to.layout.Order())
	temporary := e.newStorage(dense.Size()*to.dtype.Size(), device.Plain)
	defer temporary.deallocate()
	if err := e.run(x, target{storage: temporary, layout: dense, dtype: to.dtype, fresh: true}); err != nil {
		return err
	}
	back := expr{code: kernel.Cast, dtype: to.dtype, arity: 1, layout: to.layout}
	back.args[0] = operand{storage: temporary, layout: dense, dtype: to.dtype, as: to.dtype}
	return e.run(&back, *to)
}
