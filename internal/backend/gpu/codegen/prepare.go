package codegen

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// form is one of the kernels in cl/.
type form uint8

const (
	flat form = iota
	strided
	reducing
	byRows
	formCount
)

const (
	// inlineAxes is how many axes a list passed by value holds, and spilledAxes
	// how many one in a buffer does.
	inlineAxes  = 3
	spilledAxes = 64
	wordBytes   = 8
)

// variant is a program compiled in one form.
type variant struct {
	of   *prepared
	form form
	// spilled passes Params in a scratch buffer, not by value.
	spilled bool
	// group counts a group's work-items, and lanes the values that each has under
	// way. Both are powers of two.
	group, lanes int
	entry        Entry
	// accepted says that the driver has taken a launch of it.
	accepted bool
	bundles  []*bundle // that it is a member of, the latest last
}

func (v *variant) capacity() int {
	if v.spilled {
		return spilledAxes
	}
	return inlineAxes
}

// prepared is a program with the variants that its launches have needed.
type prepared struct {
	target  Target
	holder  Holder // nil if the target is none
	limits  Limits
	group   int // that the kernels are written for
	program kernel.Program

	// inputs lists the instructions that have an operand, buffered those whose
	// operand has memory, and totals those that reduce.
	inputs, buffered, totals, constants []kernel.Instr
	byRows                              bool
	// operands counts what has strides: the inputs, the output, and for ArgMin
	// and ArgMax the position among the reduced axes.
	operands      int
	constantWords int
	variants      [formCount][2]*variant
	// steps is the work of one value.
	steps int
	// started says that a launch of the current Run has been accepted.
	started bool

	// Launches come one at a time, and reuse these to allocate nothing.
	axes          []axis
	params        []int64
	padding       int // the last words of params, which are never read
	held          Held
	handles       []uintptr
	args          [][]byte
	global, local [1]int
}

// Prepare returns the kernel of a program. Each of its few variants is compiled
// by the first launch that needs it.
func Prepare(target Target, p *kernel.Program) (backend.Kernel, error) {
	k := &prepared{target: target, limits: target.Limits()}
	k.program = *p.Clone()
	k.byRows = p.ByRows()
	k.steps = MemorySteps
	for _, in := range p.Instrs {
		k.steps += stepsOf(in)
		switch in.Code {
		case kernel.Load, kernel.Position, kernel.Gather, kernel.Store:
			k.inputs = append(k.inputs, in)
		case kernel.Reduce:
			k.inputs, k.totals = append(k.inputs, in), append(k.totals, in)
		case kernel.Const:
			k.constants = append(k.constants, in)
			k.constantWords += wordsOf(in.Type)
		}
	}
	k.buffered = slices.DeleteFunc(slices.Clone(k.inputs), func(in kernel.Instr) bool { return in.Code == kernel.Position })
	k.holder, _ = target.(Holder)
	k.group = groupSize(k.limits, k.totalSize())
	k.constantWords = max(k.constantWords, 1) // C has no empty arrays
	k.operands = len(k.inputs) + 1
	if k.ranked() {
		k.operands++
	}
	return k, nil
}

// Run enqueues the program over an index space. If the driver refuses a kernel,
// this and later runs take the first plainer one that works.
func (k *prepared) Run(l *backend.Launch) error {
	k.started = false
	err := k.run(l)
	// Work that has started may have overwritten its own input.
	if err == nil || k.started || k.serial() || !NeedsPlainer(err) {
		return err
	}
	group, variants := k.group, k.variants
	k.group, k.variants = plainerGroup(group), [formCount][2]*variant{}
	if err = k.Run(l); err != nil {
		k.group, k.variants = group, variants
	}
	return err
}

func (k *prepared) run(l *backend.Launch) error {
	switch {
	case k.byRows:
		return k.runRows(l)
	case k.program.Reduction != kernel.NoReduction:
		return k.runReduction(l)
	case k.isFlat(l):
		return k.runFlat(l)
	}
	return k.runStrided(l)
}

// ranked reports whether the result is a position.
func (k *prepared) ranked() bool {
	return k.program.Reduction == kernel.ArgMin || k.program.Reduction == kernel.ArgMax
}

func wordsOf(t dtype.DType) int { return ceilDiv(t.Size(), wordBytes) }

// compiled returns the variant of a form that takes lists of up to rank axes.
func (k *prepared) compiled(f form, rank int) (*variant, error) {
	spilled := rank > inlineAxes || k.inlineBytes(f) > k.limits.ArgBytes
	slot := &k.variants[f][flag(spilled)]
	if *slot != nil {
		return *slot, nil
	}
	v := &variant{of: k, form: f, spilled: spilled, group: k.group, lanes: k.laneCount(f)}
	module, err := k.target.Load(k.source(v))
	if err != nil {
		return nil, err
	}
	if v.entry, err = module.Entry("run"); err != nil {
		return nil, err
	}
	// The kernels work in groups smaller than they were written for.
	v.group = min(v.group, floorPow2(v.entry.MaxGroup()))
	*slot = v
	return v, nil
}

// inlineBytes bounds the size of a form's arguments, with Params among them.
func (k *prepared) inlineBytes(f form) int {
	const ownBuffers = 3
	axisList := 1 + inlineAxes*(divisorWords+k.operands)
	words := len(k.inputs) + ownBuffers + k.operands + k.constantWords
	switch f {
	case flat:
		words += flatPlanWords
	case strided:
		words += stridedPlanWords + k.operands + axisList
	case byRows:
		words += rowsPlanWords + k.operands + axisList
	case reducing:
		words += reducePlanWords + k.operands + 2*axisList
	}
	return words * wordBytes
}

// setPlan starts Params with a form's own fields, after firstGroup.
func (k *prepared) setPlan(fields ...int) {
	k.params, k.padding = append(k.params[:0], 0), 0
	for _, field := range fields {
		k.params = append(k.params, int64(field))
	}
}

// addOperands adds the offsets and constants to Params.
func (k *prepared) addOperands(l *backend.Launch) {
	for _, in := range k.inputs {
		k.params = append(k.params, int64(l.Inputs[in.Slot].Offset))
	}
	k.params = append(k.params, int64(l.Out.Offset))
	if k.ranked() {
		k.params = append(k.params, 0)
	}
	for _, in := range k.constants {
		for _, word := range l.Consts[in.Slot][:wordsOf(in.Type)] {
			k.params = append(k.params, int64(word))
		}
	}
	if len(k.constants) == 0 {
		k.params = append(k.params, 0)
	}
}

// enqueue runs groups of a variant, of so many values each, in bounded launches.
func (k *prepared) enqueue(v *variant, l *backend.Launch, groups, values int, more ...backend.Memory) error {
	k.handles = k.handles[:0]
	for _, in := range k.buffered {
		k.handles = append(k.handles, l.Inputs[in.Slot].Memory.Handle)
	}
	k.handles = append(k.handles, l.Out.Memory.Handle)
	for _, memory := range more {
		k.handles = append(k.handles, memory.Handle)
	}
	// A group narrower than the hardware takes as long as a full one.
	most := k.limits.GroupsPerLaunch(groups, values*k.steps*ceilDiv(lineItems, v.group))
	if l.MayWait && k.holder != nil && v.accepted && !v.spilled && groups <= most {
		k.held = Held{v.isSmall(groups, values), v, groups, k.handles, k.params[:len(k.params)-k.padding], k.padding}
		if taken, err := k.holder.Hold(&k.held); taken || err != nil {
			k.started = true // so no plainer kernel is tried for an earlier launch's error
			return err
		}
	}
	for first := 0; first < groups; first += most {
		k.params[0] = int64(first)
		if err := k.launch(v, l, min(most, groups-first)); err != nil {
			return err
		}
		k.started, v.accepted = true, true
	}
	return nil
}

// launch passes a variant the buffers and Params.
func (k *prepared) launch(v *variant, l *backend.Launch, groups int) error {
	params := bytesOf(k.params)
	if v.spilled {
		block, err := l.Pool.Alloc(len(params), backend.Plain)
		if err != nil {
			return err
		}
		defer l.Pool.Free(block)
		if err := k.target.Upload(block, 0, params); err != nil {
			return err
		}
		params = bytesOf([]uintptr{block.Handle})
	}
	k.args = append(appendHandles(k.args[:0], k.handles), params)
	k.global[0], k.local[0] = groups*v.group, v.group
	return v.entry.Enqueue(k.global[:], k.local[:], k.args...)
}

func appendHandles(args [][]byte, handles []uintptr) [][]byte {
	for i := range handles {
		args = append(args, bytesOf(handles[i:i+1]))
	}
	return args
}

func bytesOf[T int64 | uintptr](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(words)*int(unsafe.Sizeof(words[0])))
}
