package codegen

import (
	"math/bits"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/kernel"
)

// axis is one axis of a launch.
type axis struct {
	index  int // in the launch's shape
	extent int
	// position is the axis's stride in C order over the reduced axes.
	position int
	// distance is how many bytes a step moves through all the inputs.
	distance int
}

// appendAxes appends the axes in [from, to) that are longer than one, last first.
func (k *prepared) appendAxes(axes []axis, l *backend.Launch, from, to int) []axis {
	position := 1
	for d := to - 1; d >= from; d-- {
		if l.Shape[d] == 1 {
			continue
		}
		a := axis{index: d, extent: l.Shape[d], position: position}
		for _, in := range k.inputs {
			if in.Code != kernel.Position && in.Code != kernel.Reduce {
				a.distance += abs(l.Inputs[in.Slot].Strides[d]) * in.Type.Size()
			}
		}
		axes = append(axes, a)
		position *= a.extent
	}
	return axes
}

// splitFirst parts the first axis from the others. Where there is none, it
// supplies one of a single point.
func splitFirst(axes []axis) (axis, []axis) {
	if len(axes) == 0 {
		return axis{extent: 1}, nil
	}
	return axes[0], axes[1:]
}

func sortByDistance(axes []axis) {
	slices.SortStableFunc(axes, func(a, b axis) int { return a.distance - b.distance })
}

func points(axes []axis) int {
	n := 1
	for _, a := range axes {
		n *= a.extent
	}
	return n
}

// addStrides adds each operand's stride along an axis to Params.
func (k *prepared) addStrides(l *backend.Launch, a axis) {
	for _, in := range k.inputs {
		k.params = append(k.params, int64(l.Inputs[in.Slot].Strides[a.index]))
	}
	out, position := 0, a.position
	if a.index < len(l.Out.Strides) {
		out, position = l.Out.Strides[a.index], 0
	}
	k.params = append(k.params, int64(out))
	if k.ranked() {
		k.params = append(k.params, int64(position))
	}
}

// addAxes adds an Axes to Params.
func (k *prepared) addAxes(v *variant, l *backend.Launch, axes []axis) {
	k.params = append(k.params, int64(len(axes)))
	for _, a := range axes {
		k.addDivisor(a.extent)
		k.addStrides(l, a)
	}
	used, unused := len(k.params), (v.capacity()-len(axes))*(divisorWords+k.operands)
	k.params = slices.Grow(k.params, unused)[:used+unused]
	clear(k.params[used:])
	k.padding = unused
}

const divisorWords = 3

// addDivisor adds a Divisor to Params.
func (k *prepared) addDivisor(d int) {
	magic, shift := reciprocal(uint64(d))
	k.params = append(k.params, int64(d), int64(magic), int64(shift))
}

// reciprocal returns the numbers with which n/d is (mul_hi(n, magic)+n)>>shift,
// for all n below 2^63 (Granlund and Montgomery, 1994).
func reciprocal(d uint64) (magic uint64, shift int) {
	shift = bits.Len64(d - 1)
	magic, _ = bits.Div64(1<<shift-d, 0, d)
	return magic + 1, shift
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
func log2(n int) int       { return bits.Len(uint(n)) - 1 }
func floorPow2(n int) int  { return 1 << log2(max(n, 1)) }
func ceilPow2(n int) int   { return 1 << bits.Len(uint(n-1)) }
func abs(n int) int        { return max(n, -n) }

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
