package imaging

import (
	"slices"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

const (
	// The output is made in strips this wide, from top to bottom. A rotation then stays
	// in the cache, and a zoom finds its columns' supports once for the whole strip.
	stripWidth = 128

	locateTime, coefficientTime split.Nanos = 4, 1
)

var evaluators = [dtype.Count]func(*sampler, []float64){
	dtype.Int8: evaluate[int8], dtype.Int16: evaluate[int16], dtype.Int32: evaluate[int32], dtype.Int64: evaluate[int64],
	dtype.Uint8: evaluate[uint8], dtype.Uint16: evaluate[uint16], dtype.Uint32: evaluate[uint32], dtype.Uint64: evaluate[uint64],
	dtype.Float32: evaluate[float32], dtype.Float64: evaluate[float64],
}

// Resample computes in float64, whatever the request's types.
func Resample(r backend.Resample) error {
	count, width, taps := layout.Size(r.OutShape), r.OutShape[len(r.OutShape)-1], 1
	if r.Affine == nil {
		width = count
	}
	for _, order := range r.Orders {
		taps *= order + 1
	}
	rows, each := count/width, locateTime*split.Nanos(len(r.InShape))+coefficientTime*split.Nanos(taps)
	job := split.Job{Items: rows * split.Count(width, stripWidth), Time: each * split.Nanos(count), Interruptible: true}
	samplers := make([]*sampler, job.Width())
	return job.Run(func(worker, from, to int) {
		if samplers[worker] == nil {
			samplers[worker] = newSampler(&r, min(width, stripWidth))
		}
		s := samplers[worker]
		for item := from; item < to; item++ {
			row, column := item%rows, item/rows*stripWidth
			first, n := row*width+column, min(stripWidth, width-column)
			if r.Affine != nil {
				s.transform(row, column, n)
			} else {
				s.read(first, n, count)
			}
			if r.Type == dtype.Float64 {
				evaluators[r.InType](s, strided.Elements[float64](r.Out, count)[first:][:n])
				continue
			}
			evaluators[r.InType](s, s.line[:n])
			for i, x := range s.line[:n] {
				*strided.At[float32](r.Out.Memory.Host, r.Out.Offset+first+i) = float32(x)
			}
		}
	})
}

// sampler is one worker's state.
type sampler struct {
	*backend.Resample
	in    unsafe.Pointer
	axes  []sampledAxis
	index []float64 // in the output, plus Affine.Before
	line  []float64
}

type sampledAxis struct {
	splineAxis
	// supports has one for each column. If they would all be alike it has one only, and spread is 0.
	supports []support
	spread   int // a mask for the column
	// byColumn says that every row of a strip has the same supports, and strip is where those start.
	byColumn bool
	strip    int
}

func newSampler(r *backend.Resample, width int) *sampler {
	outRank := len(r.OutShape)
	s := &sampler{
		Resample: r, in: unsafe.Add(r.In.Memory.Host, r.In.Offset*r.InType.Size()),
		axes: make([]sampledAxis, len(r.InShape)), index: make([]float64, outRank), line: make([]float64, width),
	}
	for axis, extent := range r.InShape {
		a := &s.axes[axis]
		a.splineAxis = splineAxis{extent, r.In.Strides[axis], r.Orders[axis], r.Extension, float64(r.Margin * min(r.Orders[axis], 1))}
		a.spread, a.strip = -1, -1
		if r.Affine != nil {
			factors := r.Affine.Matrix[axis*outRank:][:outRank]
			a.byColumn = !slices.ContainsFunc(factors[:outRank-1], func(x float64) bool { return x != 0 })
			if factors[outRank-1] == 0 {
				a.spread = 0
			}
		}
		a.supports = make([]support, max(width&a.spread, 1))
	}
	return s
}

// read locates n of the given points.
func (s *sampler) read(first, n, count int) {
	for axis := range s.axes {
		at, line := s.Points.Offset+axis*count+first, s.line[:n]
		if s.PointType == dtype.Float64 {
			line = unsafe.Slice(strided.At[float64](s.Points.Memory.Host, at), n)
		} else {
			for i := range line {
				line[i] = float64(*strided.At[float32](s.Points.Memory.Host, at+i))
			}
		}
		s.axes[axis].locate(s.axes[axis].supports, line)
	}
}

// transform locates the points of n elements of a row.
func (s *sampler) transform(row, column, n int) {
	last := len(s.index) - 1
	for axis := last - 1; axis >= 0; axis-- {
		s.index[axis] = float64(row%s.OutShape[axis]) + s.Affine.Before[axis]
		row /= s.OutShape[axis]
	}
	for axis := range s.axes {
		a := &s.axes[axis]
		if a.byColumn && a.strip == column {
			continue
		}
		a.strip = column
		factors, start := s.Affine.Matrix[axis*len(s.index):], s.Affine.After[axis]
		for j, index := range s.index[:last] {
			start += float64(index * factors[j])
		}
		line, before, factor := s.line[:min(n, len(a.supports))], s.Affine.Before[last], factors[last]
		for i := range line {
			line[i] = start + float64((float64(column+i)+before)*factor)
		}
		a.locate(a.supports, line)
	}
}

func evaluate[T number](s *sampler, out []float64) {
	axes, nearest := s.axes, slices.Max(s.Orders) == 0
	for i := range out {
		filled, offset := uint8(0), 0
		for axis := range axes {
			at := &axes[axis].supports[i&axes[axis].spread]
			filled, offset = filled|at.filled, offset+at.offsets[0]
		}
		switch {
		case filled == 0 && nearest:
			out[i] = float64(*strided.At[T](s.in, offset))
		case filled == 0:
			out[i] = sumInside[T](axes, i, s.in)
		case filled&lost != 0:
			out[i] = s.Fill
		default:
			out[i] = sumAtEdge[T](axes, i, s.in, s.Fill, false)
		}
	}
}

// sumInside weighs the coefficients around column i's point, of which none is the fill value.
func sumInside[T number](axes []sampledAxis, i int, in unsafe.Pointer) (sum float64) {
	outer, taps := &axes[0].supports[i&axes[0].spread], axes[0].order+1
	switch len(axes) {
	case 1:
		for k, offset := range outer.offsets[:taps] {
			sum += float64(float64(*strided.At[T](in, offset)) * outer.weights[k])
		}
	case 2: // in SciPy's order, which decides how a half rounds
		inner := &axes[1].supports[i&axes[1].spread]
		offsets, weights := inner.offsets[:axes[1].order+1], inner.weights[:axes[1].order+1]
		for k, row := range outer.offsets[:taps] {
			weight := outer.weights[k]
			for m, column := range offsets {
				sum += float64(float64(*strided.At[T](in, row+column)) * weight * weights[m])
			}
		}
	default:
		for k, offset := range outer.offsets[:taps] {
			sum += outer.weights[k] * sumInside[T](axes[1:], i, unsafe.Pointer(strided.At[T](in, offset)))
		}
	}
	return sum
}

func sumAtEdge[T number](axes []sampledAxis, i int, in unsafe.Pointer, fill float64, filled bool) (sum float64) {
	if len(axes) == 0 && filled {
		return fill
	} else if len(axes) == 0 {
		return float64(*(*T)(in))
	}
	at := &axes[0].supports[i&axes[0].spread]
	taps := axes[0].order + 1
	if at.filled == 1<<taps-1 {
		return fill
	}
	for k, offset := range at.offsets[:taps] {
		sum += at.weights[k] * sumAtEdge[T](axes[1:], i, unsafe.Pointer(strided.At[T](in, offset)), fill, filled || at.filled>>k&1 != 0)
	}
	return sum
}
