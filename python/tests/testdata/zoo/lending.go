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

// Wrap makes an array over memory that is only lent.
func Wrap(x []float64) *bridge.Array { return bridge.Wrap(x[1:]) }

func (s *Store) Wrapped() *bridge.Array { return bridge.Wrap(s.data) }
