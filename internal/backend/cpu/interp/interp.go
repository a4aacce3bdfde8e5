// Package interp runs kernel programs on the host's cores.
//
// A program is compiled to a list of inner loops over registers, which are
// buffers that fit the first-level cache. A launch is cut into boxes of one
// register's worth of elements (tiling.go), and each worker's machine takes a
// box through the whole list before it starts the next (machine.go). So memory
// is read and written once, however long the program is.
//
// With AVX-512, plain arithmetic along contiguous rows needs no boxes: it is also
// compiled to a chain (chain.go), which runs over whole lines (lines.go).
package interp

import (
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/kernel"
)

const (
	// The hardware prefetches well enough for fewer steps than this.
	longProgram = 4
	// Operands smaller than this may be in the cache already.
	cacheBytes = 1 << 20
)

// Engine holds the buffers that its kernels reuse from launch to launch, so it
// runs one launch at a time. The zero value is ready for use.
type Engine struct {
	job      job
	machines []*machine
	steps    *stepRegisters
}

// job is what the workers of one launch share.
type job struct {
	plan        *plan
	launch      *backend.Launch
	tiling      tiling
	lines       lines
	chained     bool // so that lines cuts it, and not tiling
	registers   int
	prefetches  bool
	segments    segments
	interrupted atomic.Bool
}

type prepared struct {
	engine *Engine
	plan   *plan
}

// Prepare compiles a program.
func (e *Engine) Prepare(program *kernel.Program) (backend.Kernel, error) {
	p, err := compile(program)
	if err != nil {
		return nil, err
	}
	return &prepared{e, p}, nil
}

// Run implements backend.Kernel.
func (k *prepared) Run(l *backend.Launch) error {
	backend.KernelsLaunched.Add(1)
	e, p, size := k.engine, k.plan, product(l.Shape)
	defer e.stop()
	j := &e.job
	j.plan, j.launch, j.registers = p, l, p.registers
	if j.chained = p.chain != nil && j.lines.cut(p.chain, l); j.chained {
		items := size / (j.lines.rows * j.lines.length) * j.lines.perPlane
		return e.spread(split.Job{Items: items, Time: p.chain.time * split.Nanos(size), Interruptible: l.Interruptible}, (*machine).runLines)
	}
	j.tiling.cut(p, l, size)
	j.prefetches = len(p.steps) >= longProgram && size*p.widest >= cacheBytes && !j.tiling.columns
	work := split.Job{Items: j.tiling.boxes, Time: (p.time + stridingTime(l)) * split.Nanos(size), Interruptible: l.Interruptible}
	if p.totals != nil {
		return e.reduce(work)
	}
	return e.spread(work, (*machine).mapBoxes)
}

// stridingTime is what one element costs in operands that are not read or written in runs.
func stridingTime(l *backend.Launch) (time split.Nanos) {
	for slot := resultSlot; slot < len(l.Inputs); slot++ {
		strides := operandOf(l, slot).Strides
		if axis := fastestAxis(l.Shape[:len(strides)], strides); axis >= 0 && len(strides) == len(l.Shape) {
			if step := max(strides[axis], -strides[axis]); step >= 8 {
				time += 3 * plainTime // a cache line each
			} else if strides[axis] != 1 || axis != len(strides)-1 {
				time += plainTime / 2
			}
		}
	}
	return time
}

// spread runs a task on as many machines as the work deserves.
func (e *Engine) spread(work split.Job, task func(m *machine, from, to int)) error {
	e.hire(work.Width())
	if work.Time.Brief() { // spares the closure's allocation
		task(e.machine(0), 0, work.Items)
		return nil
	}
	return work.Run(func(worker, from, to int) { task(e.machine(worker), from, to) })
}

func (e *Engine) hire(workers int) {
	for len(e.machines) < workers {
		e.machines = append(e.machines, &machine{caller: len(e.machines) == 0})
	}
}

func (e *Engine) machine(worker int) *machine {
	m := e.machines[worker]
	if m.job == nil {
		if m.job = &e.job; !m.chained {
			m.start(&e.job)
		}
	}
	return m
}

func (e *Engine) stop() {
	for _, m := range e.machines {
		if m.job != nil {
			m.stop()
		}
	}
	e.job.launch = nil
}
