package zoo

import "io"

func Pipe() (*io.PipeReader, *io.PipeWriter) { return io.Pipe() }

// Mark keeps x, and sets one element of it before it calls back.
func (s *Store) Mark(x []float64, at int, then func()) {
	s.data, x[at] = x, -1
	then()
}
