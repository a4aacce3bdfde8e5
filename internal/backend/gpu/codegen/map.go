package codegen

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

// The words of Params that come before the offsets.
const (
	flatPlanWords    = 4
	stridedPlanWords = 6 + divisorWords
)

// isFlat reports whether every operand's elements lie one after another.
func (k *prepared) isFlat(l *backend.Launch) bool {
	single := l.Shape[0] == 1
	for _, in := range k.inputs {
		if in.Code != kernel.Load || !single && l.Inputs[in.Slot].Strides[0] != 1 {
			return false
		}
	}
	return len(l.Shape) == 1 && (single || l.Out.Strides[0] == 1)
}

func (k *prepared) runFlat(l *backend.Launch) error {
	v, err := k.compiled(flat, 0)
	if err != nil {
		return err
	}
	aligned := startsPack(l.Out, k.program.OutputType(), v.lanes)
	for _, in := range k.inputs {
		aligned = aligned && startsPack(l.Inputs[in.Slot], in.Type, v.lanes)
	}
	span := v.group * v.lanes
	if k.serial() {
		span = cpuTile
	}
	k.setPlan(l.Shape[0], span, flag(aligned))
	k.addOperands(l)
	return k.enqueue(v, l, ceilDiv(l.Shape[0], span), span)
}

// startsPack reports whether an operand is aligned for vectors of its elements.
// Only a block in the host's memory can itself be less aligned than a vector.
func startsPack(o backend.Operand, t dtype.DType, lanes int) bool {
	return (int(uintptr(o.Memory.Host))+o.Offset*t.Size())&(lanes*t.Size()-1) == 0
}

func (k *prepared) runStrided(l *backend.Launch) error {
	k.axes = k.appendAxes(k.axes[:0], l, 0, len(l.Shape))
	across, down := splitFirst(k.axes)
	v, err := k.compiled(strided, len(down))
	if err != nil {
		return err
	}
	transposing := k.leadWithNearest(l, across, down)
	rows, columns := points(down), across.extent

	var width, tileRows, tileColumns int
	if k.serial() {
		width, tileColumns = 1, min(columns, cpuTile)
		if transposing {
			tileColumns = min(columns, cpuLines)
		}
		tileRows = cpuTile / tileColumns
	} else {
		width = tileWidth(v, columns)
		if transposing {
			width = min(width, sectorItems)
		}
		tileRows, tileColumns = v.group/width, width*v.lanes
	}
	tilesAcross := ceilDiv(columns, tileColumns)

	k.setPlan(rows, columns, tileRows, tileColumns, log2(width))
	k.addDivisor(tilesAcross)
	k.addOperands(l)
	k.addStrides(l, across)
	k.addAxes(v, l, down)
	return k.enqueue(v, l, tilesAcross*ceilDiv(rows, tileRows), tileRows*tileColumns)
}

// leadWithNearest looks for an input whose elements lie closer along another
// axis than across. It puts that axis first, so that a tile uses up the cache
// lines that it touches, and reports whether it found one.
func (k *prepared) leadWithNearest(l *backend.Launch, across axis, down []axis) bool {
	for _, in := range k.inputs {
		if in.Code == kernel.Position {
			continue
		}
		strides := l.Inputs[in.Slot].Strides
		nearest, least := -1, abs(strides[across.index])
		for i, a := range down {
			if stride := abs(strides[a.index]); stride != 0 && stride < least {
				nearest, least = i, stride
			}
		}
		if nearest >= 0 {
			down[0], down[nearest] = down[nearest], down[0]
			return true
		}
	}
	return false
}

// tileWidth is how many work-items lie along a row: as many as leave few idle.
func tileWidth(v *variant, columns int) int {
	items := ceilDiv(columns, v.lanes)
	width := min(v.group, ceilPow2(items))
	for width > 2*sectorItems && ceilDiv(items, width)*width > items+items/8 {
		width /= 2
	}
	return width
}
