package lazy

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/profile"
)

// maxEagerElements is the size up to which any value is computed at once, on a
// backend that takes single steps.
const maxEagerElements = 64

// inLoop guesses whether x is a step of a loop over parts of arrays, such as rows.
// Recording that costs more than computing it, at any size that a Step takes.
func (x *Expr) inLoop() bool {
	for i := range x.Args {
		arg := &x.Args[i]
		if a := arg.Array; a != nil && !a.Released() &&
			(a.storage.inLoop || layout.Size(arg.layout().Shape)*a.Type.Size() < a.storage.Bytes) {
			return true
		}
	}
	return false
}

// prefersStep reports whether a new value of x is better computed than recorded.
func (x *Expr) prefersStep(size int) (prefers, inLoop bool) {
	inLoop = size > maxEagerElements && size <= backend.MaxStep && x.inLoop()
	return inLoop || size <= maxEagerElements, inLoop
}

// stepper runs small operations with no graph and no program.
type stepper struct {
	backend.Stepper // nil if the backend has no such ability
	step            backend.Step
	consts          [3]dtype.Bits
	shape           [backend.MaxStepRank]int
	strides         [4][backend.MaxStepRank]int // of the operands, then of the result
	borrows         bool                        // the step reads borrowed memory
}

// planStep readies x, converted to t, if it is short and its operands are stored.
// It declines whatever is amiss, for describe to report.
func (e *Engine) planStep(x *Expr, t dtype.DType, result *layout.Layout) bool {
	p := &e.stepper
	step := &p.step
	if p.Stepper == nil || x.Code != kernel.Cast && (x.Code != kernel.Apply || x.Args[0].As == dtype.Float16 ||
		x.Args[1].As == dtype.Float16) {
		return false
	}
	count := layout.Size(result.Shape)
	if count == 0 || count > backend.MaxStep || !p.spread(&step.Out, len(x.Args), result, result.Shape) {
		return false
	}
	step.Copies, step.Op, step.Count, step.Out.Type, p.borrows = x.Code == kernel.Cast, x.Op, count, t, false
	for i := range x.Args {
		arg, run := &x.Args[i], &step.Args[i]
		if run.As = arg.As; arg.As == dtype.None {
			break
		}
		a := arg.Array
		if a == nil {
			p.consts[i] = arg.Bits
			run.Host, run.Stride, run.Strides, run.Type = unsafe.Pointer(&p.consts[i]), 0, nil, arg.As
			continue
		}
		l := arg.layout()
		if a.Released() || a.storage.Pending != nil || a.storage.backing != nil || !p.spread(run, i, l, result.Shape) {
			return false
		}
		p.borrows = p.borrows || a.storage.giveBack != nil
		run.Host, run.Type = unsafe.Add(a.storage.memory.Host, l.Offset*a.Type.Size()), a.Type
	}
	return true
}

// spread gives a run the strides of a layout that is broadcast to a shape.
func (p *stepper) spread(run *backend.Run, slot int, l *layout.Layout, shape []int) bool {
	if run.Stride, run.Strides = 0, nil; len(l.Shape) == 0 {
		return true
	}
	if slices.Equal(l.Shape, shape) {
		var even bool
		if _, run.Stride, even = l.Run(); even {
			return true
		}
	}
	if len(shape) > backend.MaxStepRank {
		return false
	}
	whole := layout.Layout{Shape: shape, Strides: p.strides[slot][:len(shape)]}
	if !l.BroadcastStrides(whole.Strides, shape) {
		return false
	}
	var even bool
	if _, run.Stride, even = whole.Run(); !even {
		run.Strides, p.step.Shape = p.strides[slot][:len(shape)], p.shape[:copy(p.shape[:], shape)]
	}
	return true
}

// runStep runs what planStep readied.
func (e *Engine) runStep(memory unsafe.Pointer, offset int) {
	step := &e.stepper.step
	step.Out.Host = unsafe.Add(memory, offset*step.Out.Type.Size())
	if profile.On() {
		e.observeStep(step)
	} else {
		e.stepper.Step(step)
	}
	step.Out.Host, step.Args[0].Host, step.Args[1].Host, step.Args[2].Host = nil, nil, nil, nil
}
