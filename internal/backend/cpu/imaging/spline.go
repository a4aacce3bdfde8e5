package imaging

import (
	"math"

	"ndbridge/internal/backend"
)

// support is the coefficients of one axis that count at a coordinate.
type support struct {
	offsets [backend.MostOrder + 1]int
	weights [backend.MostOrder + 1]float64
	// filled has a bit for each coefficient that is the fill value, or is lost.
	filled uint8
}

// lost marks a coordinate at which the whole result is the fill value.
const lost = 1 << 7

// farthest bounds the coordinates that can be folded back.
const farthest = 1 << 52

// splineAxis is an axis of the coefficients.
type splineAxis struct {
	extent, stride, order int
	extension             backend.Extension
	margin                float64
}

// locate finds the supports of some coordinates.
func (a *splineAxis) locate(supports []support, coordinates []float64) {
	last, order, stride := float64(a.extent-1), a.order, a.stride
	for i, x := range coordinates {
		s := &supports[i]
		s.filled = 0
		if x += a.margin; !(x >= 0 && x <= last) {
			if x = a.fold(x); math.IsNaN(x) {
				s.filled = lost
				continue
			}
		}
		knot := x
		if order%2 == 0 {
			knot += 0.5
		}
		knot = math.Floor(knot)
		if order > 0 {
			s.weigh(order, x-knot)
		} else {
			s.weights[0] = 1
		}
		first := int(knot) - order/2
		for k := range order + 1 {
			index := first + k
			if uint(index) >= uint(a.extent) {
				index = a.foldIndex(index)
				if a.extension == backend.ExtendGridConstant {
					s.filled |= 1 << k
				}
			}
			s.offsets[k] = index * stride
		}
	}
}

// fold brings a coordinate back to the axis, or near it, or else gives NaN.
func (a *splineAxis) fold(x float64) float64 {
	n := float64(a.extent)
	switch {
	case a.extension == backend.ExtendNearest || a.extension == backend.ExtendGridConstant:
		return max(-backend.MostOrder-1, min(x, n+backend.MostOrder))
	case a.extension == backend.ExtendConstant || !(math.Abs(x) < farthest):
		return math.NaN()
	case a.extent == 1:
		return 0
	}
	period := float64(a.period())
	if a.extension == backend.ExtendWrap {
		period = n - 1
	}
	rest := x - period*math.Trunc(x/period)
	switch {
	case a.extension == backend.ExtendWrap && x < 0, a.extension == backend.ExtendGridWrap && rest <= -1:
		return rest + period
	case a.extension == backend.ExtendWrap, a.extension == backend.ExtendGridWrap:
		return rest
	}
	shift := period/2 - n + 1 // 1 if the end elements are repeated, and otherwise 0
	switch {
	case rest >= n:
		return period - rest - shift
	case rest < -n, rest <= 1-n && a.extension == backend.ExtendMirror:
		return rest + period
	case x < 0:
		return -rest - shift
	}
	return rest
}

// period is that of the coefficients beyond the axis.
func (a *splineAxis) period() int {
	switch a.extension {
	case backend.ExtendReflect:
		return 2 * a.extent
	case backend.ExtendGridWrap:
		return a.extent
	}
	return max(2*a.extent-2, 1)
}

func (a *splineAxis) foldIndex(i int) int {
	if a.extension == backend.ExtendNearest || a.extension == backend.ExtendGridConstant {
		return max(0, min(i, a.extent-1))
	}
	period := a.period()
	if i = (i%period + period) % period; i < a.extent {
		return i
	} else if a.extension == backend.ExtendReflect {
		return period - 1 - i
	}
	return period - i
}

// weigh evaluates the B-splines at a distance from the middle knot.
func (s *support) weigh(order int, x float64) {
	w := &s.weights
	switch y := 1 - x; order {
	case 1:
		w[0], w[1] = y, 1-y
	case 3:
		w[0], w[1], w[2] = y*y*y/6, (x*x*(x-2)*3+4)/6, (y*y*(y-2)*3+4)/6
		w[3] = 1 - w[0] - w[1] - w[2]
	default: // de Boor's recurrence
		if order%2 == 0 {
			x += 0.5
		}
		w[0] = 1
		for degree := 1; degree <= order; degree++ {
			carried := 0.0
			for k := range degree {
				share := w[k] / float64(degree)
				w[k], carried = carried+(float64(k+1)-x)*share, (x+float64(degree-1-k))*share
			}
			w[degree] = carried
		}
	}
}
