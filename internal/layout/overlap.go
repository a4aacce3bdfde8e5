package layout

// Disjoint reports whether two layouts surely have no byte in common. Each has
// elements of its own size, and b's memory starts shift bytes past a's.
func Disjoint(a Layout, aSize int, b Layout, bSize, shift int) bool {
	aLow, aHigh := a.Span()
	bLow, bHigh := b.Span()
	if shift+bLow*bSize >= aHigh*aSize || aLow*aSize >= shift+bHigh*bSize {
		return true
	}
	// They may still interleave, as two columns of a matrix do.
	period := gcd(a.period()*aSize, b.period()*bSize)
	if period == 0 {
		return false
	}
	gap := ((shift+b.Offset*bSize-a.Offset*aSize)%period + period) % period
	return gap >= aSize && period-gap >= bSize
}

// period divides the distance between any two elements.
func (l Layout) period() (period int) {
	for axis, extent := range l.Shape {
		if extent > 1 {
			period = gcd(period, abs(l.Strides[axis]))
		}
	}
	return period
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
