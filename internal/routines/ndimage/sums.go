package ndimage

import (
	"runtime"
	"slices"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/layout"
)

// weightedSum correlates a real or complex array with real weights.
func (f filter) weightedSum(a *array.Array, t taps, op backend.StencilOp) *array.Array {
	return f.summed(a, t, func(extended *array.Array) *array.Array { return t.combine(extended, op, 0) })
}

// summed extends each part of an array for some taps, in the dtype of sums, and stores
// what sum makes of that.
func (f filter) summed(a *array.Array, t taps, sum func(extended *array.Array) *array.Array) *array.Array {
	if a.Size() == 0 {
		return a.AsType(f.result)
	}
	return t.bySlabs(a, f.result, func(slab *array.Array) *array.Array {
		return byParts(slab, f.fill, f.result, func(part *array.Array, fill float64, result array.DType) *array.Array {
			working := sumType(part, result)
			return stored(sum(t.extend(part.As(working), f, truncated(working, fill))), result)
		})
	})
}

// bySlabs cuts a large array across an axis that the taps do not reach along. The wide
// temporaries then take little memory, and on the cpu they stay in the cache.
func (t taps) bySlabs(a *array.Array, result array.DType, filter func(slab *array.Array) *array.Array) *array.Array {
	const cpuSlab, deviceSlab = 1 << 19, 1 << 26
	shape, size, across := a.Shape(), deviceSlab, -1
	if a.Device() == array.CPU() {
		size = cpuSlab * min(runtime.GOMAXPROCS(0), 16) / 2
	}
	for axis, extent := range shape {
		if !slices.Contains(t.axes, axis) && (across < 0 || extent > shape[across]) {
			across = axis
		}
	}
	if across < 0 || a.Size() <= size {
		return filter(a)
	}
	thickness := max(size/(a.Size()/shape[across]), (shortRow*4-1)/layout.Size(shape[across+1:])+1)
	if thickness >= shape[across] {
		return filter(a)
	}
	out := a.NewEmpty(result, shape...)
	for from := 0; from < shape[across] && out.Err() == nil; from += thickness {
		count := min(thickness, shape[across]-from)
		written := array.Compose("", []*array.Array{a, out}, func(in []*array.Array) *array.Array {
			slab := in[1].SliceAxis(across, from, count)
			return slab.OrFail(slab.Assign(filter(in[0].SliceAxis(across, from, count))))
		})
		out = out.OrFail(written.Err())
	}
	return out
}

// correlateAll takes a weight for each place of a box. One that is zero hides a NaN.
func (f filter) correlateAll(a *array.Array, t taps, weights []float64) *array.Array {
	for place, weight := range weights {
		if weight != 0 {
			t.places, t.weights = append(t.places, place), append(t.weights, weight)
		}
	}
	if t.places == nil {
		return full(a, false, f.result, a.Shape())
	}
	return f.weightedSum(a, t, backend.StencilSum)
}

// correlateLine is correlateAll for one axis, where a weight of zero counts. It adds in
// SciPy's order, on which an integer result depends.
func (f filter) correlateLine(a *array.Array, t taps, weights []float64) *array.Array {
	if isWasteful(a, t) {
		t, weights = folded(t, weights, a.Shape()[t.axes[0]], f.borders[0])
	}
	n := len(weights)
	even, odd := n%2 == 1, n%2 == 1
	for i, weight := range weights[:n/2] {
		even, odd = even && weight == weights[n-1-i], odd && weight == -weights[n-1-i]
	}
	op := backend.StencilSum
	if even || odd {
		op, t.places = backend.StencilEvenSum, []int{n / 2}
		for i := range n / 2 {
			t.places = append(t.places, i, n-1-i)
		}
		if !even {
			op = backend.StencilOddSum
		}
	} else {
		t.places = slices.Insert(spaced(0, n, 1).places[:n-1], 0, n-1)
	}
	for _, place := range t.places {
		t.weights = append(t.weights, weights[place])
	}
	return f.weightedSum(a, t, op)
}

// isWasteful reports whether a line of taps is so much longer than its axis that the
// extended array would be large, and mostly padding.
func isWasteful(a *array.Array, t taps) bool {
	const large = 1 << 20
	extent := a.Shape()[t.axes[0]]
	return a.Size() > 0 && t.shape[0] > 2*extent+1 && t.shape[0] > large/(a.Size()/extent)
}

// folded adds up the weights whose taps always meet the same value. Those left reach no
// further than the axis is long.
func folded(t taps, weights []float64, extent int, border Border) (taps, []float64) {
	period := max(map[Border]int{
		BorderReflect: 2 * extent, BorderMirror: 2*extent - 2, BorderGridWrap: extent, BorderWrap: extent,
	}[border], 1)
	before, after := min(t.before[0], extent), min(len(weights)-1-t.before[0], extent)
	if border != BorderNearest && !border.isConstant() {
		before, after = period/2, (period-1)/2
	}
	sums := make([]float64, before+1+after)
	for i, weight := range weights {
		place := i - t.before[0] + before
		if border == BorderNearest || border.isConstant() {
			sums[max(0, min(place, len(sums)-1))] += weight
		} else {
			sums[(place%period+period)%period] += weight
		}
	}
	return taps{axes: t.axes, shape: []int{len(sums)}, before: []int{before}}, sums
}

// radix is how many times wider each pass makes a long box's windows.
const radix = 16

// meanLine averages over a box on one axis.
func (f filter) meanLine(a *array.Array, t taps) *array.Array {
	n := t.shape[0]
	if err := checkRoom(t.shape); err != nil {
		return array.Failed(err)
	}
	sum := func(extended *array.Array) *array.Array { return windowSums(extended, t.axes[0], n, 1) }
	if isWasteful(a, t) {
		var counts []float64
		t, counts = folded(t, slices.Repeat([]float64{1}, n), a.Shape()[t.axes[0]], f.borders[0])
		t.places, t.weights = spaced(0, len(counts), 1).places, counts
		sum = func(extended *array.Array) *array.Array { return t.combine(extended, backend.StencilSum, 0) }
	}
	return f.summed(a, t, func(extended *array.Array) *array.Array { return sum(extended).Divide(n) })
}

// windowSums adds each n elements that lie a step apart, in a time that grows as log n.
// A running sum would be quicker still, but carries a NaN or a rounding error to the line's end.
func windowSums(in *array.Array, axis, n, step int) *array.Array {
	if n <= 2*radix {
		t := spaced(axis, n, step)
		t.weights = slices.Repeat([]float64{1}, n)
		return t.combine(in, backend.StencilSum, 0)
	}
	sums := windowSums(windowSums(in, axis, radix, step), axis, n/radix, radix*step)
	rest := n % radix
	if rest == 0 || sums.Err() != nil {
		return sums
	}
	start, extent := (n-rest)*step, in.Shape()[axis]
	return sums.SliceAxis(axis, 0, extent-(n-1)*step).Add(windowSums(in.SliceAxis(axis, start, extent-start), axis, rest, step))
}
