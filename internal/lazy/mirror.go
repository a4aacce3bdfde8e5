package lazy

import (
	"bytes"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/profile"
)

// Reading an element waits for a queued device, which makes a loop that branches on
// elements slow. So the host mirrors the part of a storage that keeps being read that
// way. Its elements then become constants, and reading a constant needs no device.

const (
	// Downloading mirrorBytes takes little longer than downloading one element.
	mirrorBytes = 64 << 10
	maxMirrors  = 8
	// mirrorAfter is how many waits repay the one that fills a mirror.
	mirrorAfter = 4
)

// mirror is the host's copy of some of a storage's bytes. It is valid while the storage
// points to it, which any write but that of one constant ends.
type mirror struct {
	of    *storage
	start int
	data  []byte
}

// element names one element of a storage.
type element struct {
	of       *storage
	dtype    dtype.DType
	position int
}

// mirrored returns the element's bytes in its storage's mirror, or nil.
func (el element) mirrored() []byte {
	m, size := el.of.mirror, el.dtype.Size()
	if m == nil || el.position*size < m.start || (el.position+1)*size > m.start+len(m.data) {
		return nil
	}
	return m.data[el.position*size-m.start:][:size]
}

// reflect fills the oldest mirror with the surroundings of an element.
func (e *Engine) reflect(el element) error {
	c, s := &e.calculator, el.of
	m := &c.mirrors[c.filled%maxMirrors]
	if m.of != nil && m.of.mirror == m {
		m.of.mirror = nil
	}
	if m.data == nil {
		m.data = make([]byte, mirrorBytes)
	}
	c.filled++
	m.of, m.start, s.waits = s, el.position*el.dtype.Size()&^(mirrorBytes-1), 0
	m.data = m.data[:min(mirrorBytes, s.Bytes-m.start)]
	err := e.backend.Download(m.data, s.memory, m.start)
	if err == nil {
		s.mirror = m
	}
	return err
}

// Recall gives the value of an array of one element, if the host can work that out from
// mirrors. Otherwise the caller is taken to wait for it, which may earn it mirrors.
func (e *Engine) Recall(a *Array, event profile.Event) (bits dtype.Bits, found bool, err error) {
	c := &e.calculator
	if c.Stepper == nil || fusionOff.Load() {
		return bits, false, nil
	}
	err = e.do(func() error {
		if err := a.check(); err != nil {
			return err
		}
		wanted := element{a.storage, a.Type, a.Offset}
		if bits, found = e.recall(wanted); found || !c.missesOften() {
			return nil
		}
		fill := func() error {
			for _, el := range c.missing {
				if err := e.reflect(el); err != nil {
					return err
				}
			}
			bits, found = e.recall(wanted)
			return nil
		}
		if profile.On() {
			return e.observe(event, fill)
		}
		return fill()
	})
	return bits, found && err == nil, err
}

// missesOften counts a wait for each storage that lacked a mirror, and reports whether
// they have all had enough to repay theirs.
func (c *calculator) missesOften() bool {
	often := len(c.missing) > 0
	for _, el := range c.missing {
		el.of.waits++
		often = often && el.of.waits >= mirrorAfter*len(c.missing)
	}
	return often
}

// writeConstant does a write of one known element, and keeps the storage's mirror.
func (e *Engine) writeConstant(x *expr, to *target) error {
	s, value := to.storage, x.Args[0].Bits.Bytes(to.dtype)
	m, old := s.mirror, element{s, to.dtype, to.layout.Offset}.mirrored()
	if bytes.Equal(old, value) {
		return nil
	}
	err := e.write(&x.Expr, to)
	if err == nil {
		s.mirror = m
		copy(old, value)
	}
	return err
}

// Calculate lets the engine of a queued device work out single elements with a backend
// in the host's memory, which nothing else may use. Call it before any work.
func (e *Engine) Calculate(with backend.Stepper) { e.calculator.Stepper = with }
