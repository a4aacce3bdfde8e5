// Package heap allocates memory that Go's collector does not manage. It comes
// from private anonymous mappings, which a forked child inherits.
package heap

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/errs"
)

const (
	// Small blocks come in powers of two between these bounds.
	smallestShift = 6
	largestShift  = 17
	slabBytes     = 1 << 20
)

// Heap hands out blocks aligned to 64 bytes. It is safe for concurrent use.
type Heap struct {
	capacity int
	mapped   atomic.Int64

	mu    sync.Mutex
	slabs map[uintptr]*slab // by address
	// open lists, for each block size, the slabs that have room.
	open [largestShift + 1][]*slab
}

// slab is one mapping, aligned to its size and cut into equal blocks.
type slab struct {
	base   unsafe.Pointer
	carved int      // bytes that have ever been handed out
	free   []uint32 // offsets of the blocks that came back
	live   int
	rank   int // its place in the open list
}

// New returns a heap that maps at most capacity bytes. The system would promise
// more than it has, and kill the process on first use.
func New(capacity int) *Heap {
	return &Heap{capacity: capacity, slabs: map[uintptr]*slab{}}
}

// Alloc returns a block of a positive size, or ErrOutOfMemory.
func (h *Heap) Alloc(bytes int) (unsafe.Pointer, error) {
	switch {
	case bytes < 1:
		return nil, errs.New(errs.ErrValue, "cannot allocate %d bytes", bytes)
	case bytes > h.capacity:
		return nil, errs.New(errs.ErrOutOfMemory, "cannot allocate %d bytes: the machine has %d", bytes, h.capacity)
	case bytes >= HugePage:
		return h.acquire(bytes, HugePage)
	case bytes > 1<<largestShift:
		return h.acquire(bytes, pageBytes)
	}
	return h.carve(shiftOf(bytes))
}

// Free takes back a block, with the size that was asked for.
func (h *Heap) Free(block unsafe.Pointer, bytes int) {
	if bytes > 1<<largestShift {
		h.release(block, bytes)
		return
	}
	shift := shiftOf(bytes)
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.slabs[uintptr(block)&^(slabBytes-1)]
	if s.live == slabBytes>>shift {
		h.enlist(s, shift)
	}
	s.live--
	s.free = append(s.free, uint32(uintptr(block)&(slabBytes-1)))
	// The last open slab stays, so that one block that comes and goes is cheap.
	if s.live == 0 && len(h.open[shift]) > 1 {
		h.delist(s, shift)
		delete(h.slabs, uintptr(s.base))
		h.release(s.base, slabBytes)
	}
}

func shiftOf(bytes int) int { return max(smallestShift, bits.Len(uint(bytes-1))) }

func (h *Heap) carve(shift int) (unsafe.Pointer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.open[shift]) == 0 {
		base, err := h.acquire(slabBytes, slabBytes)
		if err != nil {
			return nil, err
		}
		s := &slab{base: base}
		h.slabs[uintptr(base)] = s
		h.enlist(s, shift)
	}
	s := h.open[shift][len(h.open[shift])-1]
	offset := s.carved
	if last := len(s.free) - 1; last >= 0 {
		offset, s.free = int(s.free[last]), s.free[:last]
	} else {
		s.carved += 1 << shift
	}
	if s.live++; s.live == slabBytes>>shift {
		h.delist(s, shift)
	}
	return unsafe.Add(s.base, offset), nil
}

func (h *Heap) enlist(s *slab, shift int) {
	s.rank = len(h.open[shift])
	h.open[shift] = append(h.open[shift], s)
}

func (h *Heap) delist(s *slab, shift int) {
	open := h.open[shift]
	last := len(open) - 1
	open[s.rank], open[last].rank = open[last], s.rank
	open[last] = nil
	h.open[shift] = open[:last]
}

func (h *Heap) acquire(bytes, alignment int) (unsafe.Pointer, error) {
	if mapped := int(h.mapped.Add(int64(bytes))); mapped > h.capacity {
		h.mapped.Add(int64(-bytes))
		return nil, errs.New(errs.ErrOutOfMemory, "cannot allocate %d bytes: %d of the machine's %d are in use",
			bytes, mapped-bytes, h.capacity)
	}
	block, err := mapPages(bytes, alignment)
	if err != nil {
		h.mapped.Add(int64(-bytes))
		return nil, errs.New(errs.ErrOutOfMemory, "cannot allocate %d bytes: %w", bytes, err)
	}
	return block, nil
}

func (h *Heap) release(block unsafe.Pointer, bytes int) {
	unmapPages(block, bytes)
	h.mapped.Add(int64(-bytes))
}
