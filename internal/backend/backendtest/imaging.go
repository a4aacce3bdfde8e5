package backendtest

import (
	"fmt"
	"math"
	"slices"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

func testNeighbourhoods(r *rig) {
	r.eachType(ordered[1:], []dtype.DType{dtype.Uint8, dtype.Float32, dtype.Float64}, func(r *rig, t dtype.DType) {
		for op := range backend.StencilRank + 1 {
			for _, size := range [][3]int{{1, 1, 1}, {3, 37, 5}, {2, 1100, 83}, {1, 300, 601}} {
				if op >= backend.StencilMin || t.Is(dtype.Float) {
					r.run(fmt.Sprint(op, size), func(r *rig) { r.checkStencil(t, op, size[0], size[1], size[2]) })
				}
			}
		}
	})
}

// checkStencil takes small whole numbers, whose sums are exact in any order.
func (r *rig) checkStencil(t dtype.DType, op backend.StencilOp, rows, width, taps int) {
	request := backend.Stencil{Scratch: r.scratch, Op: op, Type: t, Shape: []int{rows, width}, Rank: taps / 3, Step: 1}
	for i := range taps {
		if request.Offsets = append(request.Offsets, i+i/50*7); op != backend.StencilRank {
			request.Weights = append(request.Weights, float64(r.random.IntN(9)))
		}
	}
	stride := width + slices.Max(request.Offsets)
	in, out := r.denseInput(t, rows*stride, r.between(t, 0, 99)), r.denseOutput(t, rows*width)
	request.Out, request.In, request.Strides = out.dense(), in.dense(), []int{stride, 1}
	r.launches(func() error { return request.Run(r.backend) })
	values := make([]float64, taps)
	for i := range rows * width {
		for k, offset := range request.Offsets {
			values[k] = realAt(in, i/width*stride+i%width+offset)
		}
		out.set(guard+i, backend.Truncated(t, combined(&request, values)))
	}
	r.verify(func(t dtype.DType, got, want dtype.Bits) bool {
		return realOf(t, got) == realOf(t, want) || got == want
	}, out, in)
}

func realOf(t dtype.DType, x dtype.Bits) float64 {
	if t.Is(dtype.Float) {
		return real(number(t, x))
	}
	return float64(x[0])
}

func realAt(b *buffer, i int) float64 { return realOf(b.dtype, b.at(guard+i)) }

func combined(request *backend.Stencil, values []float64) (sum float64) {
	for k, weight := range request.Weights {
		switch {
		case request.Op == backend.StencilMin || request.Op == backend.StencilMax:
			values[k] += weight
		case request.Op == backend.StencilSum || k == 0 || k%2 == 1:
			sum += weight * values[k]
		case request.Op == backend.StencilEvenSum:
			sum += request.Weights[k-1] * values[k]
		default:
			sum -= request.Weights[k-1] * values[k]
		}
	}
	slices.Sort(values)
	switch request.Op {
	case backend.StencilMin:
		return values[0]
	case backend.StencilMax:
		return values[len(values)-1]
	case backend.StencilRank:
		return values[request.Rank]
	}
	return sum
}

// testResample samples a plane, which every spline but the first reproduces.
func testResample(r *rig) {
	const side, rows, width, fill, t = 40, 5, 150, -7, dtype.Float32
	next := 0
	plane := func() dtype.Bits {
		next++
		return dtype.FromInt(t, int64((next-1)/side*3+(next-1)%side))
	}
	in := r.denseInput(t, side*side, plane)
	for pass, order := range []int{1, 4, 1} {
		out := r.denseOutput(t, rows*width)
		m := &backend.Affine{Matrix: []float64{2, 0.125, -0.5, 0.0625}, Before: []float64{0, 1}, After: []float64{4, 9}}
		request := backend.Resample{
			Scratch: r.scratch, Type: t, PointType: t, InType: t, Out: out.dense(), Affine: m,
			In:       backend.Operand{Memory: in.memory, Offset: guard, Strides: []int{side, 1}},
			OutShape: []int{rows, width}, InShape: []int{side, side}, Orders: []int{order, order},
			Extension: backend.ExtendConstant, Fill: fill,
		}
		isOutside := pass == 2
		if isOutside {
			m.After[0] = math.Inf(1)
		}
		r.launches(func() error { return request.Run(r.backend) })
		for i := range rows * width {
			y, x := float64(i/width), float64(i%width+1)
			want := 3*(2*y+0.125*x+4) + (-0.5*y + 0.0625*x + 9)
			if isOutside {
				want = fill
			}
			out.set(guard+i, backend.Truncated(t, want))
		}
		r.verify(within(1e-3), out, in)
	}
}

func testLabel(r *rig) {
	for _, gaps := range [][]int{nil, {1}, {1, 100}, {1, 2, 3, 4}, {99, 101}, {1, 99, 100, 101}} {
		for _, length := range []int{1, 13, 20_001} {
			r.run(fmt.Sprint(gaps, length), func(r *rig) { r.checkLabel(gaps, length) })
		}
	}
}

func (r *rig) checkLabel(gaps []int, length int) {
	mask, out := r.denseInput(dtype.Bool, length, r.spread(dtype.Bool)), r.denseOutput(dtype.Int32, length)
	r.launches(func() error {
		return backend.Label{Scratch: r.scratch, Out: out.dense(), Mask: mask.dense(), Length: length, Gaps: gaps}.Run(r.backend)
	})
	labels, count := make([]uint64, length), uint64(0)
	var reach func(i int) bool
	reach = func(i int) bool {
		if i < 0 || i >= length || labels[i] != 0 || realAt(mask, i) == 0 {
			return false
		}
		labels[i] = count + 1
		for _, gap := range gaps {
			reach(i - gap)
			reach(i + gap)
		}
		return true
	}
	for i := range length {
		if reach(i) {
			count++
		}
		out.set(guard+i, dtype.Bits{labels[i]})
	}
	r.verify(identical, out, mask)
}
