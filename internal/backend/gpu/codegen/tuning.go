package codegen

import "ndbridge/internal/kernel"

// The sizes of work on a GPU, chosen with BenchmarkKernels on an H100.
const (
	gpuGroup = 256
	// groupsPerUnit keep a compute unit busy.
	groupsPerUnit = 8
	// A work-item asks for packBytes of its widest input in one load where all is
	// flat, and otherwise for laneBytes before it waits.
	packBytes = 16
	laneBytes = 32
	maxLanes  = 8
	// sectorItems neighbouring work-items use up the memory that they touch, and
	// lineItems do so at full speed.
	sectorItems = 8
	lineItems   = 32
	// minSteps is the fewest chunks worth giving to a reduction's work-item.
	minSteps = 4
)

// The sizes of work on a CPU, where a group is one work-item that loops. That
// takes no barrier, and compiles sooner.
const (
	cpuTile  = 16384 // values
	cpuLanes = 16
	// cpuLines is how many cache lines stay cached however far apart they lie.
	cpuLines = 32
)

const (
	// maxSteps bounds a chain of additions, and so its rounding error.
	maxSteps = 16
	// maxCostly is how many costly operations are worth repeating for each lane.
	maxCostly = 8
	// rankedTotalBytes is the size of a position with a value.
	rankedTotalBytes = 16
)

// The sizes of a batch.
const (
	maxTapeWords    = 480
	batchLocalBytes = 16 << 10
	// maxRounds is how many times a group may wait for memory, for one small launch.
	maxRounds = 12
)

// isSmall reports whether one group should run them all, of so many values each.
func (v *variant) isSmall(groups, values int) bool {
	if k := v.of; !k.limits.Bundles || k.byRows || k.inOrder() {
		return false
	}
	return groups == 1 || v.group > 1 && max(groups, groups*values/(v.group*v.lanes)) <= maxRounds
}

// groupSize is the size of group that the kernels are written for.
func groupSize(limits Limits, totalBytes int) int {
	if !limits.GPU {
		return 1
	}
	// The compiler may want some local memory too.
	return floorPow2(min(gpuGroup, limits.MaxGroup, limits.LocalBytes/(2*max(totalBytes, rankedTotalBytes))))
}

// plainerGroup is the next size to try if a driver refuses a kernel. The last is
// a CPU's form, which has no local memory, barriers or vectors.
func plainerGroup(group int) int {
	if group > lineItems {
		return lineItems
	}
	return 1
}

// stepsOf estimates an instruction's work.
func stepsOf(in kernel.Instr) int {
	const costlySteps = 8 // for each byte of the result
	switch {
	case in.Code == kernel.Load, in.Code == kernel.Store:
		return MemorySteps
	case in.Code == kernel.Gather:
		return sectorItems * MemorySteps
	case in.Code == kernel.Apply && !in.Op.Row().Cheap:
		return costlySteps * in.Type.Size()
	}
	return 1
}

// serial reports whether a group is one work-item that loops.
func (k *prepared) serial() bool { return k.group == 1 }

// busyGroups is how many groups keep a GPU busy.
func (k *prepared) busyGroups() int { return groupsPerUnit * k.limits.ComputeUnits }

func (k *prepared) laneCount(f form) int {
	widest, costly := k.program.ValueType().Size(), 0
	for _, in := range k.program.Instrs {
		if in.Code == kernel.Load {
			widest = max(widest, in.Type.Size())
		} else if in.Code == kernel.Apply && !in.Op.Row().Cheap {
			costly++
		}
	}
	switch {
	case k.serial() && f == reducing:
		return cpuLanes
	case k.serial(), costly > maxCostly:
		return 1
	case f == flat:
		return min(maxLanes, packBytes/widest)
	}
	// Many inputs put as many bytes under way with fewer lanes, and registers.
	return min(maxLanes, max(2, laneBytes/widest/floorPow2(len(k.inputs)/2)))
}
