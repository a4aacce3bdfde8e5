package goload

import (
	"sync"
	"sync/atomic"

	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/lazy"
	"ndbridge/pyext/crossing"
	"ndbridge/pyext/goload/link"
)

// loan is an argument of type *bridge.Array. The array is released when the call
// returns, but a view of it keeps the memory for as long as it lives.
type loan struct {
	array    *array.Array
	block    backend.Memory
	returned atomic.Bool
}

// borrow leaves the tensor with the caller if it fails.
func borrow(tensor crossing.Tensor) (*loan, error) {
	d, err := tensor.Device()
	if err != nil {
		return nil, err
	}
	l := &loan{block: tensor.Block()}
	l.array = d.NewArray(tensor.DType(), func(engine *lazy.Engine, out *lazy.Array) error {
		tensor.Borrow(engine, out, func() {
			l.returned.Store(true)
			tensor.Delete()
		})
		return nil
	})
	return l, l.array.Err()
}

func (l *loan) end() {
	l.array.Release()
	l.array = nil
	if !l.returned.Load() {
		leftovers.add(l.block)
	}
}

// mostLeftoverBytes may wait for the collector's own pace.
const mostLeftoverBytes = 64 << 20

// blockSet is the lent memory that has outlived its call since the last
// collection. Mostly that is for a view that nobody released, and Go's collector
// cannot see what such a view holds.
type blockSet struct {
	mu     sync.Mutex
	blocks map[backend.Memory]bool
	bytes  int
}

var leftovers = blockSet{blocks: map[backend.Memory]bool{}}

// add counts a block once, so that passing one large array again and again never
// costs a collection.
func (s *blockSet) add(block backend.Memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks[block] {
		return
	}
	if s.bytes > mostLeftoverBytes {
		s.collect()
	}
	// The least weight bounds the set itself.
	s.blocks[block], s.bytes = true, s.bytes+max(block.Bytes, 4096)
}

func (s *blockSet) collectIfAny() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if link.Allocated.Swap(false) || s.bytes > 0 {
		s.collect()
	}
}

func (s *blockSet) collect() {
	lazy.CollectGarbage()
	clear(s.blocks)
	s.bytes = 0
}
