package codegen

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// reducePlanWords counts the words of Params that come before the offsets.
const reducePlanWords = 14 + 2*divisorWords

// pass is the plan of one launch of cl/reduce.cl.
type pass struct {
	rows, chunks int
	// A group takes span chunks of each of tileRows rows. width of its work-items
	// share a row.
	span, tileRows, width int
	// sideways gives neighbouring work-items neighbouring rows, not chunks.
	sideways bool
	// merging takes the totals of the pass before as chunks.
	merging bool
}

func (p pass) tiles() int { return ceilDiv(p.rows, p.tileRows) }
func (p pass) parts() int { return ceilDiv(p.chunks, p.span) }

func (k *prepared) runReduction(l *backend.Launch) error {
	firstReduced := len(l.Shape) - l.Reduced
	k.axes = k.appendAxes(k.axes[:0], l, 0, firstReduced)
	keptCount := len(k.axes)
	k.axes = k.appendAxes(k.axes, l, firstReduced, len(l.Shape))
	kept, reduced := k.axes[:keptCount], k.axes[keptCount:]
	sortByDistance(kept)
	if !k.inOrder() {
		sortByDistance(reduced)
	}
	run, runs := splitFirst(reduced)
	v, err := k.compiled(reducing, max(len(kept), len(runs)))
	if err != nil {
		return err
	}

	runChunks := ceilDiv(run.extent, v.lanes)
	p := pass{rows: points(kept), chunks: runChunks * points(runs)}
	p.sideways = len(kept) > 0 && kept[0].distance < run.distance
	k.shapeGroup(v, &p)
	// A chunk is one vector if it can be. Otherwise its values lie gap apart, so
	// that work-items read side by side.
	gap, packed := 1, !k.serial() && k.runsArePacks(v, l, run)
	if !packed && !k.inOrder() {
		gap = min(p.width, ceilPow2(runChunks))
	}
	runChunks = ceilDiv(runChunks, gap) * gap
	p.chunks = runChunks * points(runs)

	// A buffer that a pass does not use is passed as NULL.
	var earlier, partial backend.Memory
	defer func() { release(l.Pool, earlier); release(l.Pool, partial) }()
	for {
		k.chooseSpan(v, &p)
		last := p.parts() == 1
		if !last {
			if partial, err = l.Pool.Alloc(p.parts()*p.rows*k.totalSize(), backend.Plain); err != nil {
				return err
			}
		}
		xShift, yShift := 0, log2(p.width)
		if p.sideways {
			xShift, yShift = log2(v.group/p.width), 0
		}
		k.setPlan(p.rows, p.chunks, p.span, p.tileRows, flag(p.merging), flag(last),
			log2(p.width), xShift, yShift, log2(gap), run.extent, flag(packed), points(reduced))
		k.addDivisor(p.tiles())
		k.addDivisor(runChunks)
		k.addOperands(l)
		k.addStrides(l, run)
		k.addAxes(v, l, kept)
		k.addAxes(v, l, runs)
		if err := k.enqueue(v, l, p.tiles()*p.parts(), p.tileRows*p.span*v.lanes, earlier, partial); err != nil || last {
			return err
		}
		release(l.Pool, earlier)
		earlier, partial = partial, backend.Memory{}
		p = pass{rows: p.rows, chunks: p.parts(), sideways: p.rows > 1, merging: true}
		k.shapeGroup(v, &p)
	}
}

// runsArePacks reports whether each input's runs are dense and start a vector.
func (k *prepared) runsArePacks(v *variant, l *backend.Launch, run axis) bool {
	for _, in := range k.inputs {
		if in.Code == kernel.Reduce {
			continue
		}
		o := l.Inputs[in.Slot]
		if in.Code != kernel.Load || o.Strides[run.index] != 1 || !startsPack(o, in.Type, v.lanes) {
			return false
		}
		for _, a := range k.axes {
			if a.index != run.index && o.Strides[a.index]&(v.lanes-1) != 0 {
				return false
			}
		}
	}
	return true
}

func release(pool backend.Allocator, block backend.Memory) {
	if block.Bytes > 0 {
		pool.Free(block)
	}
}

// totalSize is the size of the kernel's Total.
func (k *prepared) totalSize() int {
	switch {
	case k.byRows:
		return (len(k.totals) + 1) * dtype.Float64.Size()
	case k.ranked():
		return rankedTotalBytes
	case k.inOrder():
		return clmath.ProductBytes(k.program.ValueType())
	}
	return (len(k.totals) + 1) * k.program.ValueType().Size()
}

// inOrder reports whether the result depends on the order of the values by more
// than rounding, as a product of floats does once it underflows.
func (k *prepared) inOrder() bool {
	return k.program.Reduction == kernel.Prod && k.program.ValueType().Is(dtype.Inexact)
}

// shapeGroup divides a group's work-items between rows and chunks.
func (k *prepared) shapeGroup(v *variant, p *pass) {
	p.width = min(v.group, ceilPow2(p.chunks))
	if p.sideways {
		// Little work is better spread by more work-items for each row.
		height := lineItems
		if p.rows*p.chunks <= minSteps*v.group*k.busyGroups() {
			height = sectorItems
		}
		p.width = min(p.width, max(1, v.group/min(height, ceilPow2(p.rows))))
	} else {
		// Adding in a register costs less than adding across the group.
		for p.width > sectorItems && p.chunks < minSteps*p.width && p.rows*p.width > v.group*k.busyGroups() {
			p.width /= 2
		}
	}
	p.tileRows = v.group / p.width
}

// chooseSpan decides how much of a row one group takes.
func (k *prepared) chooseSpan(v *variant, p *pass) {
	steps := ceilDiv(p.chunks, p.width)
	if k.serial() {
		chunkValues := v.lanes
		if p.merging {
			chunkValues = 1
		}
		steps = min(steps, maxSteps*maxSteps)
		if p.sideways && p.rows*p.chunks*chunkValues > cpuTile {
			steps = min(steps, cpuLines/chunkValues) // the next row reads the same lines
		}
		p.tileRows = ceilDiv(cpuTile, steps*chunkValues)
	} else if steps > maxSteps {
		// It takes another pass anyway, so make enough groups for the device.
		most := min(maxSteps, max(minSteps, steps*p.tiles()/k.busyGroups()))
		steps = ceilDiv(steps, ceilDiv(steps, most))
	}
	p.span = steps * p.width
}
