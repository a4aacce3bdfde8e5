package zoo

import (
	"io"

	"ndbridge/bridge"
)

func Pipe() (*io.PipeReader, *io.PipeWriter) { return io.Pipe() }

// Mark keeps x, and sets one element of it before it calls back.
func (s *Store) Mark(x []float64, at int, then func()) {
	s.data, x[at] = x, -1
	then()
}

// Cubic reads x four times. It keeps a step on the way, and calls back in the middle if it can.
func (s *Store) Cubic(x *bridge.Array, between func()) *bridge.Array {
	if s.array = x.Multiply(x); between != nil {
		between()
	}
	return s.array.Multiply(x).Add(x)
}

// Overwrite reads x, and then writes to y, which may be the same memory.
func Overwrite(x, y *bridge.Array) (*bridge.Array, error) {
	doubled := x.Multiply(2)
	return doubled, y.Assign(-1)
}

// Wrap makes an array over memory that is only lent.
func Wrap(x []float64) *bridge.Array { return bridge.Wrap(x[1:]) }

func (s *Store) Wrapped() *bridge.Array { return bridge.Wrap(s.data) }
