package array //bridge:export

import "ndbridge/internal/errs"

// Slice selects part of an axis in an index, as Python's start:stop:step does:
// negative ends count from the end, and ends out of range are clipped.
type Slice struct {
	start, stop, step          int
	hasStart, hasStop, hasStep bool
}

// All is the slice of a whole axis, Python's ":".
func All() Slice { return Slice{} }

// Span is the slice start:stop.
func Span(start, stop int) Slice { return All().From(start).To(stop) }

// From sets where the slice starts.
func (s Slice) From(start int) Slice {
	s.start, s.hasStart = start, true
	return s
}

// To sets where the slice stops, which it leaves out.
func (s Slice) To(stop int) Slice {
	s.stop, s.hasStop = stop, true
	return s
}

// By sets the step, which may be negative.
func (s Slice) By(step int) Slice {
	s.step, s.hasStep = step, true
	return s
}

func (s Slice) resolve(extent int) (start, count, step int, err error) {
	if step = 1; s.hasStep {
		step = max(s.step, -extent-1)
	}
	if step == 0 {
		return 0, 0, 0, errs.New(ErrValue, "a slice's step cannot be zero")
	}
	low, high := 0, extent
	start, stop := low, high
	if step < 0 {
		low, high = -1, extent-1
		start, stop = high, low
	}
	clip := func(end int) int {
		if end < 0 {
			end += extent
		}
		return max(low, min(end, high))
	}
	if s.hasStart {
		start = clip(s.start)
	}
	if s.hasStop {
		stop = clip(s.stop)
	}
	switch {
	case step > 0 && stop > start:
		count = (stop-start-1)/step + 1
	case step < 0 && stop < start:
		count = (stop-start+1)/step + 1
	}
	return start, count, step, nil
}

// Marker is an item of an index that selects nothing itself.
type Marker uint8

// The markers.
const (
	NewAxis  Marker = iota + 1 // adds an axis of one element
	Ellipsis                   // stands for as many whole axes as are left
)
