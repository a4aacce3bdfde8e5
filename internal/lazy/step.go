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
		if a := x.Args[i].Array; a != nil && !a.Released() &&
			(a.storage.inLoop || a.isView && a.Size()*a.Type.Size() < a.storage.Bytes) {
			return true
		}
	}
	return false
}

// stepper runs small operations with no graph and no program.
type stepper struct {
	backend.Stepper // nil if the backend has no such ability
	step            backend.Step
	consts          [3]dtype.Bits
}

// planStep readies x, converted to t, if it is one short run of stored elements
// for each operand. It declines whatever is amiss, for describe to report.
func (e *Engine) planStep(x *Expr, t dtype.DType, result *layout.Layout) bool {
	step := &e.stepper.step
	if e.stepper.Stepper == nil || x.Code != kernel.Cast && (x.Code != kernel.Apply || x.Args[0].As == dtype.Float16 ||
		x.Args[1].As == dtype.Float16) {
		return false
	}
	count, stride, even := result.Run()
	if !even || count == 0 || count > backend.MaxStep {
		return false
	}
	step.Copies, step.Op, step.Count, step.Out.Stride, step.Out.Type = x.Code == kernel.Cast, x.Op, count, stride, t
	for i := range x.Args {
		arg, run := &x.Args[i], &step.Args[i]
		if run.As = arg.As; arg.As == dtype.None {
			break
		}
		a := arg.Array
		if a == nil {
			e.stepper.consts[i] = arg.Bits
			run.Host, run.Stride, run.Type = unsafe.Pointer(&e.stepper.consts[i]), 0, arg.As
			continue
		}
		if a.Released() || a.storage.Pending != nil || a.storage.backing != nil {
			return false
		}
		l, stride := arg.layout(), 0
		if len(l.Shape) == 1 && len(result.Shape) == 1 && l.Shape[0] == count {
			stride = l.Strides[0]
		} else if len(l.Shape) > 0 {
			var n int
			if n, stride, even = l.Run(); n == 1 && l.Rank() <= result.Rank() {
				stride = 0
			} else if !even || !slices.Equal(l.Shape, result.Shape) {
				return false
			}
		}
		run.Host, run.Stride, run.Type = unsafe.Add(a.storage.memory.Host, l.Offset*a.Type.Size()), stride, a.Type
	}
	return true
}

// runStep runs what planStep readied.
func (e *Engine) runStep(s *storage, result *layout.Layout) {
	step := &e.stepper.step
	step.Out.Host = unsafe.Add(s.memory.Host, result.Offset*step.Out.Type.Size())
	if profile.On() {
		e.observeStep(step)
	} else {
		e.stepper.Step(step)
	}
	step.Out.Host, step.Args[0].Host, step.Args[1].Host, step.Args[2].Host = nil, nil, nil, nil
}
