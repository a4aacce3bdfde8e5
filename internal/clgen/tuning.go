package clgen

import "ndbridge/internal/kernel"

// The sizes of work on a GPU.
var (
	gpuGroup = 256
	usePacks = true
	// packBytes is the widest load.
	packBytes = 16
	// stridedBytes and reduceBytes are how much a work-item asks of its widest
	// input before it waits.
	stridedBytes = 16
	reduceBytes  = 32
	maxLanes     = 8
	// A transposing tile is transposeWidth work-items wide, and each of them takes
	// transposeSteps rows.
	transposeWidth = 8
	transposeSteps = 1
	stridedSteps   = 1
	// columnHeight is how many neighbouring rows a group reduces side by side.
	columnHeight = 32
	// A work-item adds up gpuSteps chunks, if there are enough to fill the device.
	gpuSteps = 8
	rowSteps = 4
	// groupsPerUnit fill a compute unit.
	groupsPerUnit = 8
)

// The sizes of work on a CPU, where a group is one work-item that loops.
const (
	cpuTile          = 16384
	cpuTransposeSide = 32
	cpuColumnLines   = 32
)

const (
	// maxSteps bounds a chain of additions, and so its rounding error.
	maxSteps = 32
	// maxCostly is how many costly operations are worth repeating for each lane.
	maxCostly = 8
	// totalBytes bounds the size of a reduction's Total.
	totalBytes = 16
)

func (k *prepared) groupSize() int {
	if !k.limits.GPU {
		return 1
	}
	return floorPow2(min(gpuGroup, k.limits.MaxGroup, k.limits.LocalBytes/(2*totalBytes)))
}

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
	case costly > maxCostly, f == strided && k.groupSize() == 1:
		return 1
	case f == reducing:
		return min(maxLanes, max(2, reduceBytes/widest/floorPow2(len(k.inputs)/2)))
	case f == strided:
		return min(maxLanes, max(2, stridedBytes/widest))
	}
	return min(maxLanes, packBytes/widest)
}
