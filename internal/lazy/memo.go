package lazy

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
)

// memo keeps the count or the positions of the latest mask's true elements, because one
// mask often indexes several arrays, and counting it waits for the device. It lasts
// until the mask is written or released, or memory runs out.
type memo struct {
	mask      *storage
	dtype     dtype.DType
	layout    layout.Layout
	dims      layout.Dims
	count     int
	positions *storage // with a handle of its own, or nil
}

// forget drops the memo, if it is of s.
func (m *memo) forget(s *storage) {
	if m.mask == s && s != nil {
		if m.positions != nil {
			m.positions.dropHandle()
		}
		m.mask, m.positions = nil, nil
	}
}

// RememberPositions notes a new vector that lists where the mask was true at a
// Version. Nothing may write to the vector.
func (a *Array) RememberPositions(version int, positions *Array) {
	a.inspect(func(s *storage) {
		m := &s.engine.memo
		m.forget(m.mask)
		if version >= 0 && a.Version() == version && positions.storage.Bytes <= budgetBytes && positions.addHandle() {
			m.mask, m.dtype, m.layout, m.positions = s, a.Type, m.dims.Copy(&a.Layout), positions.storage
			m.count = positions.Size()
		}
	})
}

// RecallPositions makes out a view of the remembered vector, if there is one.
func (a *Array) RecallPositions(out *Array) (found bool) {
	a.inspect(func(s *storage) {
		m := &s.engine.memo
		if found = m.isOf(a) && m.positions != nil && m.positions.addHandle(); found {
			vector := layout.Layout{Shape: []int{m.positions.Bytes / dtype.Int64.Size()}, Strides: []int{1}}
			out.bind(dtype.Int64, &vector, m.positions, m.positions.kind)
		}
	})
	return found
}

func (m *memo) isOf(a *Array) bool {
	return m.mask == a.storage && m.dtype == a.Type && m.layout.Same(a.Layout)
}

// RememberCount notes how many of the mask's elements were true at a Version.
func (a *Array) RememberCount(version, count int) {
	a.inspect(func(s *storage) {
		m := &s.engine.memo
		if m.forget(m.mask); version >= 0 && a.Version() == version {
			m.mask, m.dtype, m.layout, m.count = s, a.Type, m.dims.Copy(&a.Layout), count
		}
	})
}

// RecallCount returns the count that was remembered, by itself or with the positions.
func (a *Array) RecallCount() (count int, found bool) {
	a.inspect(func(s *storage) { count, found = s.engine.memo.count, s.engine.memo.isOf(a) })
	return count, found
}
