package algorithms

// partition cuts rows that lie end to end into pieces of at most span elements.
// A piece is some whole rows, or else one of the chunks of a row. Kernels find
// theirs with piece_of, in common.cl.
type partition struct {
	total, length int // elements in all, and in a row
	span          int
	chunks        int // in a row
}

// cut makes pieces of span elements, or of as many whole rows as that holds.
func cut(rows, length, span int) partition {
	if span >= length {
		span -= span % length
	}
	return partition{total: rows * length, length: length, span: span, chunks: ceilDiv(length, span)}
}

func (p partition) pieces() int { return ceilDiv(p.total, max(p.span, p.length)) * p.chunks }
