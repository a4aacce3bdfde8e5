package heap

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"ndbridge/internal/errs"
)

func TestBlocksAreAlignedAndDisjoint(t *testing.T) {
	h := New(1 << 30)
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			source := rand.New(rand.NewPCG(1, uint64(worker)))
			var live [64][]byte
			retire := func(i int) {
				if block := live[i]; block != nil {
					if bytes.Count(block, []byte{byte(64*worker + i)}) != len(block) {
						t.Errorf("a block of %d bytes was overwritten", len(block))
					}
					h.Free(unsafe.Pointer(&block[0]), len(block))
				}
			}
			for range 500 {
				i, size := source.IntN(len(live)), 1+source.IntN(1<<source.IntN(20))
				retire(i)
				block, err := h.Alloc(size)
				if err != nil || uintptr(block)%64 != 0 {
					t.Errorf("Alloc(%d) = %p, %v", size, block, err)
					return
				}
				live[i] = unsafe.Slice((*byte)(block), size)
				copy(live[i], bytes.Repeat([]byte{byte(64*worker + i)}, size))
			}
			for i := range live {
				retire(i)
			}
		})
	}
	running.Wait()
}

func TestFreedMemoryServesOtherSizes(t *testing.T) {
	const capacity = 8 * slabBytes
	h := New(capacity)
	var blocks []unsafe.Pointer
	for {
		block, err := h.Alloc(1000)
		if errors.Is(err, errs.ErrOutOfMemory) {
			break
		}
		blocks = append(blocks, block)
	}
	if len(blocks) != capacity/1024 {
		t.Errorf("%d blocks fitted, want %d", len(blocks), capacity/1024)
	}
	for _, block := range blocks {
		h.Free(block, 1000)
	}
	block, err := h.Alloc(capacity - slabBytes)
	if err != nil || uintptr(block)%HugePage != 0 {
		t.Fatalf("Alloc = %p, %v; want a block aligned to a huge page", block, err)
	}
	h.Free(block, capacity-slabBytes)
}
