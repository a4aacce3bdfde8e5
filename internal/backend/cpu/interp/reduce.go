package interp

import (
	"math/bits"
	"unsafe"

	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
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
	// registers counts those that each total has beyond the plan's.
	registers int
}

// partial is the reduction so far of each of a box's outputs. Positions are
// used by ArgMin and ArgMax alone.
type partial struct{ values, positions unsafe.Pointer }

func (j *job) partial(task, total int) partial {
	s, task := &j.segments, task*len(j.plan.totals)+total
	return partial{
		values:    unsafe.Pointer(&s.partials[2*task*s.partialBytes]),
		positions: unsafe.Pointer(&s.partials[(2*task+1)*s.partialBytes]),
	}
}

// The registers that a total has beyond its plan's.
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
	if groups < enoughTasks && s.groupBoxes > leastSegment && j.plan.totals[0].reducer.multiply == nil {
		s.boxes = max(leastSegment, split.Count(s.groupBoxes, enoughTasks/groups))
		// A power of two makes the segments' trees parts of one balanced tree.
		s.boxes = 1 << bits.Len(uint(s.boxes-1))
		s.count = split.Count(s.groupBoxes, s.boxes)
	}
	s.registers = cascadeRegisters + bits.Len(uint(s.boxes/chainLength)) + 1
	j.registers += len(j.plan.totals) * s.registers
	if s.count > 1 {
		s.partialBytes = split.Count(product(j.tiling.sides[:kept])*j.plan.widest, cacheLine) * cacheLine
		s.partials = resize(s.partials, 2*groups*s.count*len(j.plan.totals)*s.partialBytes)
	}
	work.Items = groups * s.count
	if groups == 1 && s.count > 1 && e.decideAtOnce() {
		return nil
	}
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

// decideAtOnce finishes an any or an all that its first box settles, as most are.
func (e *Engine) decideAtOnce() bool {
	r := e.job.plan.totals[0].reducer
	if r.decider == nil || len(e.job.plan.totals) > 1 {
		return false
	}
	var results partials
	e.hire(1)
	m := e.machine(0)
	m.reduceBoxes(0, 1, &results)
	decided := r.decides(results[0].values, block{outputs: m.outputs()})
	if decided {
		m.finish(0, results[0])
	}
	return decided
}

// partials has one for each of the plan's totals.
type partials [kernel.MaxReduces + 1]partial

func (m *machine) reduceGroups(from, to int) {
	var results partials
	for group := from; group < to; group++ {
		boxes := m.segments.groupBoxes
		m.reduceBoxes(group*boxes, (group+1)*boxes, &results)
		for total := range m.plan.totals {
			m.finish(total, results[total])
		}
		m.storeRowTotals()
	}
}

func (m *machine) reduceSegments(from, to int) {
	var results partials
	s := &m.segments
	for task := from; task < to; task++ {
		base, first := task/s.count*s.groupBoxes, task%s.count*s.boxes
		m.reduceBoxes(base+first, base+min(first+s.boxes, s.groupBoxes), &results)
		for total := range m.plan.totals {
			r, saved := m.plan.totals[total].reducer, m.partial(task, total)
			strided.Move(saved.values, results[total].values, m.outputs()*r.size)
			if r.arg != nil {
				strided.Move(saved.positions, results[total].positions, m.outputs()*8)
			}
		}
	}
}

func (m *machine) mergeSegments(groups int) {
	s := &m.segments
	for group := range groups {
		m.seek(group * s.groupBoxes)
		first, outputs := group*s.count, m.outputs()
		for total := range m.plan.totals {
			r := m.plan.totals[total].reducer
			for gap := 1; gap < s.count; gap *= 2 {
				for i := first; i+gap < first+s.count; i += 2 * gap {
					into, later := m.partial(i, total), m.partial(i+gap, total)
					if r.arg != nil {
						r.arg.merge(into, later, outputs)
					} else {
						r.combine(outputs, into.values, into.values, later.values, nil)
					}
				}
			}
			m.finish(total, m.partial(first, total))
		}
	}
}

// finish stores one total's outputs for the current box.
func (m *machine) finish(total int, result partial) {
	o := &m.plan.totals[total]
	if l := m.launch; o.reducer.average != nil {
		o.reducer.average(result.values, m.outputs(), product(l.Shape[len(l.Shape)-l.Reduced:]))
	}
	if o.reducer.arg != nil {
		m.storeKept(o, result.positions, 8)
	} else {
		m.storeKept(o, result.values, o.reducer.size)
	}
}

// outputs counts the outputs of the current box.
func (m *machine) outputs() int { return product(m.sides[:len(m.sides)-m.launch.Reduced]) }

func (m *machine) spare(total, r int) unsafe.Pointer {
	return m.register(m.plan.registers + total*m.segments.registers + r)
}

// reduceBoxes combines a run of boxes of one group.
func (m *machine) reduceBoxes(from, to int, results *partials) {
	var cascades [len(results)]cascade
	var overflowed [len(results)]bool
	for total := range m.plan.totals {
		results[total] = partial{m.spare(total, cascadeRegisters), m.spare(total, positionRegister)}
		cascades[total] = cascade{reducer: m.plan.totals[total].reducer, base: results[total].values, gap: m.registerBytes}
	}
	for box := from; box < to; box++ {
		if (box-from)%pollBoxes == pollBoxes-1 && m.poll() {
			break
		}
		m.seek(box)
		m.evaluate()
		b := block{outputs: m.outputs(), columns: m.tiling.columns}
		b.length = m.volume / b.outputs
		for total := range m.plan.totals {
			r := m.plan.totals[total].reducer
			if b.values = m.at[m.plan.totals[total].value]; r.multiply != nil {
				r.multiply(results[total].values, b, box == from, r.combine)
				continue
			}
			folded := r.fold(b, m.spare(total, foldRegister), m.spare(total, halvingRegister))
			if r.repair != nil && !overflowed[total] && b.length > 1 {
				overflowed[total] = !r.repair(folded, b)
			}
			switch {
			case r.arg != nil:
				r.arg.improve(results[total], folded, b, m.reducedPosition(), box == from)
			case to-from == 1:
				results[total].values = folded
			default:
				cascades[total].push(folded, b.outputs)
			}
			if len(m.plan.totals) == 1 && r.decides(folded, b) {
				box = to
			}
		}
	}
	for total := range m.plan.totals {
		for c := &cascades[total]; c.depth > 1; {
			c.carry(m.outputs())
		}
	}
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
type cascade struct {
	*reducer
	base          unsafe.Pointer // of the stack, where the total ends up
	gap           int            // in bytes, from one register to the next
	pushed, depth int
}

func (c *cascade) level(depth int) unsafe.Pointer { return unsafe.Add(c.base, depth*c.gap) }

func (c *cascade) push(values unsafe.Pointer, n int) {
	if c.pushed%chainLength == 0 {
		strided.Move(c.level(c.depth), values, n*c.size)
		c.depth++
	} else {
		top := c.level(c.depth - 1)
		c.combine(n, top, top, values, nil)
	}
	if c.pushed++; c.pushed%chainLength == 0 {
		for range bits.TrailingZeros(uint(c.pushed / chainLength)) {
			c.carry(n)
		}
	}
}

func (c *cascade) carry(n int) {
	c.depth--
	below := c.level(c.depth - 1)
	c.combine(n, below, below, c.level(c.depth), nil)
}
