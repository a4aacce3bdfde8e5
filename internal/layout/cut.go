package layout

// Cut is an item of an index, resolved against its axis: Count elements from
// Start, Step apart. With a Step of zero, it is a new axis if Count is one, and
// otherwise the one position Start, whose axis goes.
type Cut struct{ Start, Count, Step int }

// Cut sets view to what some cuts keep of a layout's first axes, followed by its
// other axes. Its shape and strides lie in d, if they fit.
func (d *Dims) Cut(view, l *Layout, cuts []Cut) {
	*view = d.Empty()
	shape, strides, offset, axis := view.Shape, view.Strides, l.Offset, 0
	for _, cut := range cuts {
		if cut.Step == 0 && cut.Count == 1 {
			shape, strides = append(shape, 1), append(strides, 0)
			continue
		}
		stride := l.Strides[axis]
		if axis++; cut.Step == 0 || cut.Count > 0 {
			offset += cut.Start * stride
		}
		if cut.Count > 1 {
			stride *= cut.Step
		}
		if cut.Step != 0 {
			shape, strides = append(shape, cut.Count), append(strides, stride)
		}
	}
	for ; axis < len(l.Shape); axis++ {
		shape, strides = append(shape, l.Shape[axis]), append(strides, l.Strides[axis])
	}
	view.Shape, view.Strides, view.Offset = shape, strides, offset
}
