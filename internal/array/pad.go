package array //bridge:export

import "ndbridge/internal/errs"

// Padding is how many elements to add at the two ends of an axis.
type Padding struct {
	Before int // at index 0
	After  int // past the last index
}

// PadMode says which of an array's elements [Array.Pad] repeats.
type PadMode uint8

// The modes, as NumPy names them, each with what it makes of 1 2 3.
const (
	PadEdge      PadMode = iota // 1 1 | 1 2 3 | 3 3
	PadReflect                  // 3 2 | 1 2 3 | 2 1
	PadSymmetric                // 2 1 | 1 2 3 | 3 2
	PadWrap                     // 2 3 | 1 2 3 | 1 2
)

// Pad extends the array with copies of its own elements, by any width. It takes
// one padding for each axis, or one for them all.
func (a *Array) Pad(mode PadMode, paddings ...Padding) *Array {
	if mode > PadWrap {
		return Failf("pad", ErrValue, "%d is not a mode", mode)
	}
	return a.PadBy(paddings, func(lines *Array, axis, _, width int) error {
		return mode.extend(lines, axis, width, a.view.Shape[axis])
	})
}

// PadWith extends the array as [Array.Pad] does, with one number.
func (a *Array) PadWith(value any, paddings ...Padding) *Array {
	if err := FirstError(value); err != nil {
		return Failed(err)
	}
	if _, err := scalarOf(value); err != nil {
		return Failed(WithOpName("pad", err))
	}
	return a.PadBy(paddings, func(lines *Array, axis, _, width int) error {
		return lines.SliceAxis(axis, 0, width).Assign(value)
	})
}

// extend fills the first lines along an axis from the extent that follows them.
// The filled part doubles with each copy.
func (mode PadMode) extend(lines *Array, axis, width, extent int) error {
	if extent == 0 {
		return errs.New(ErrValue, "cannot extend the empty axis %d", axis)
	}
	if mode == PadEdge || extent == 1 {
		return lines.SliceAxis(axis, 0, width).Assign(lines.SliceAxis(axis, width, 1))
	}
	skip := 0
	if mode == PadReflect {
		skip = 1
	}
	for reach := extent - skip; width > 0; reach *= 2 {
		count := min(width, reach)
		source := lines.SliceAxis(axis, width+skip, count).Flip(axis)
		if mode == PadWrap {
			source = lines.SliceAxis(axis, width+reach-count, count)
		}
		width -= count
		if err := lines.SliceAxis(axis, width, count).Assign(source); err != nil {
			return err
		}
	}
	return nil
}
