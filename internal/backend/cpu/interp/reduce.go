package interp

import (
	"math/bits"
	"unsafe"

	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

const (
	// chainLength is how many partial results are combined one after another
	// before the tree takes over. NumPy's pairwise sum chains 16.
	chainLength = 8
	// A reduction with fewer groups than this is also divided along its length.
	enoughTasks = 128
	// leastSegment is the number of boxes that repays the merging of a segment.
	leastSegment = 4 * chainLength
	// pollBoxes is how many boxes a task takes before Ctrl-C is heard.
	pollBoxes = 1 << 12
)

// segments divides a reduction into tasks. A group is the boxes that share
// their outputs, and a segment is a run of them. The division depends on the
// shape alone, so that the result does not depend on the number of cores.
type segments struct {
	groupBoxes int // in one group
	boxes      int // in one segment
	count      int // in one group
	// partials holds each segment's result, if a group has several.
	partials     []byte
	partialBytes int
}

// partial is the reduction so far of each of a box's outputs. Positions are
// used by ArgMin and ArgMax alone.
type partial struct{ values, positions unsafe.Pointer }

func (s *segments) partial(task int) partial {
	return partial{
		values:    unsafe.Pointer(&s.partials[2*task*s.partialBytes]),
		positions: unsafe.Pointer(&s.partials[(2*task+1)*s.partialBytes]),
	}
}

// The registers that a reduction has beyond its plan's.
const (
	foldRegister = iota
	halvingRegister
	positionRegister
	cascadeRegisters // the first of them
)

func (e *Engine) reduce(work split.Job) error {
	j := &e.job
	kept := len(j.launch.Shape) - j.launch.Reduced
	groups, s := product(j.tiling.counts[:kept]), &j.segments
	s.groupBoxes = product(j.tiling.counts[kept:])
	s.boxes, s.count = s.groupBoxes, 1
	if groups < enoughTasks && s.groupBoxes > leastSegment && j.plan.reducer.multiply == nil {
		s.boxes = max(leastSegment, split.Count(s.groupBoxes, enoughTasks/groups))
		// A power of two makes the segments' trees parts of one balanced tree.
		s.boxes = 1 << bits.Len(uint(s.boxes-1))
		s.count = split.Count(s.groupBoxes, s.boxes)
	}
	j.registers += cascadeRegisters + bits.Len(uint(s.boxes/chainLength)) + 1
	if s.count > 1 {
		s.partialBytes = split.Count(product(j.tiling.sides[:kept])*j.plan.widest, cacheLine) * cacheLine
		s.partials = resize(s.partials, 2*groups*s.count*s.partialBytes)
	}
	work.Items = groups * s.count
	task := (*machine).reduceGroups
	if s.count > 1 {
		task = (*machine).reduceSegments
	}
	err := e.spread(work, task)
	if j.interrupted.Load() {
		j.interrupted.Store(false)
		return errs.ErrInterrupted
	}
	if err == nil && s.count > 1 {
		e.machine(0).mergeSegments(groups)
	}
	return err
}

func (m *machine) reduceGroups(from, to int) {
	for group := from; group < to; group++ {
		boxes := m.segments.groupBoxes
		m.finish(m.reduceBoxes(group*boxes, (group+1)*boxes))
	}
}

func (m *machine) reduceSegments(from, to int) {
	s, r := &m.segments, m.plan.reducer
	for task := from; task < to; task++ {
		base, first := task/s.count*s.groupBoxes, task%s.count*s.boxes
		result, saved := m.reduceBoxes(base+first, base+min(first+s.boxes, s.groupBoxes)), s.partial(task)
		strided.Move(saved.values, result.values, m.outputs()*r.size)
		if r.arg != nil {
			strided.Move(saved.positions, result.positions, m.outputs()*8)
		}
	}
}

func (m *machine) mergeSegments(groups int) {
	s, r := &m.segments, m.plan.reducer
	for group := range groups {
		m.seek(group * s.groupBoxes)
		first, outputs := group*s.count, m.outputs()
		for gap := 1; gap < s.count; gap *= 2 {
			for i := first; i+gap < first+s.count; i += 2 * gap {
				into, later := s.partial(i), s.partial(i+gap)
				if r.arg != nil {
					r.arg.merge(into, later, outputs)
				} else {
					r.combine(outputs, into.values, into.values, later.values, nil)
				}
			}
		}
		m.finish(s.partial(first))
	}
}

// finish stores the outputs of the current box.
func (m *machine) finish(result partial) {
	if r := m.plan.reducer; r.arg != nil {
		m.store(result.positions, 8)
	} else {
		m.store(result.values, r.size)
	}
}

// outputs counts the outputs of the current box.
func (m *machine) outputs() int { return product(m.sides[:len(m.sides)-m.launch.Reduced]) }

func (m *machine) spare(r int) unsafe.Pointer { return m.register(m.plan.registers + r) }

// reduceBoxes combines a run of boxes of one group.
func (m *machine) reduceBoxes(from, to int) partial {
	r := m.plan.reducer
	best := partial{m.spare(cascadeRegisters), m.spare(positionRegister)}
	m.cascade = cascade{}
	repairs := r.repair != nil
	for box := from; box < to; box++ {
		if (box-from)%pollBoxes == pollBoxes-1 && m.poll() {
			break
		}
		m.seek(box)
		b := block{values: m.evaluate(), outputs: m.outputs(), columns: m.tiling.columns}
		b.length = m.volume / b.outputs
		if r.multiply != nil {
			r.multiply(best.values, b, box == from, r.combine)
			continue
		}
		folded := r.fold(b, m.spare(foldRegister), m.spare(halvingRegister))
		if repairs && b.length > 1 {
			repairs = r.repair(folded, b)
		}
		switch {
		case r.arg != nil:
			r.arg.improve(best, folded, b, m.reducedPosition(), box == from)
		case to-from == 1:
			return partial{values: folded}
		default:
			m.push(folded, b.outputs)
		}
	}
	if r.arg == nil {
		m.collapse(m.outputs())
	}
	return best
}

// poll reports whether Ctrl-C has stopped the launch. One task of a reduction
// has no bound on its length, since its inputs may be broadcast.
func (m *machine) poll() bool {
	if m.caller && m.launch.Interruptible && host.Poll() != nil {
		m.interrupted.Store(true)
	}
	return m.interrupted.Load()
}

// reducedPosition counts the box's corner in C order over the reduced axes.
func (m *machine) reducedPosition() int {
	position := 0
	for axis := len(m.corner) - m.launch.Reduced; axis < len(m.corner); axis++ {
		position = position*m.launch.Shape[axis] + m.corner[axis]
	}
	return position
}

// cascade combines a stream of partial results pairwise. They lie in a stack of
// registers, which merge as the digits of a binary counter carry.
type cascade struct{ pushed, depth int }

func (m *machine) push(values unsafe.Pointer, n int) {
	c, r := &m.cascade, m.plan.reducer
	if c.pushed%chainLength == 0 {
		strided.Move(m.spare(cascadeRegisters+c.depth), values, n*r.size)
		c.depth++
	} else {
		top := m.spare(cascadeRegisters + c.depth - 1)
		r.combine(n, top, top, values, nil)
	}
	if c.pushed++; c.pushed%chainLength == 0 {
		for range bits.TrailingZeros(uint(c.pushed / chainLength)) {
			m.carry(n)
		}
	}
}

// collapse leaves the total at the bottom of the stack.
func (m *machine) collapse(n int) {
	for m.cascade.depth > 1 {
		m.carry(n)
	}
}

func (m *machine) carry(n int) {
	m.cascade.depth--
	top, below := m.spare(cascadeRegisters+m.cascade.depth), m.spare(cascadeRegisters+m.cascade.depth-1)
	m.plan.reducer.combine(n, below, below, top, nil)
}
