package backend

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"ndbridge/internal/errs"
	"ndbridge/internal/seeded"
)

// ledger is an allocator of numbered blocks with no memory behind them.
type ledger struct {
	mu           sync.Mutex
	blocks       map[uintptr]Memory
	allocs, room int
	broken       bool
}

func newPool(room int, info Info) (*Pool, *ledger) {
	l := &ledger{blocks: map[uintptr]Memory{}, room: room}
	return NewPool(l, info), l
}

func (l *ledger) Alloc(bytes int, kind Kind) (Memory, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.broken:
		return Memory{}, errs.ErrDriver
	case bytes > l.room:
		return Memory{}, errs.ErrOutOfMemory
	}
	l.allocs++
	l.room -= bytes
	block := Memory{Handle: uintptr(l.allocs), Bytes: bytes, Kind: kind}
	l.blocks[block.Handle] = block
	return block, nil
}

func (l *ledger) Free(block Memory) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.blocks[block.Handle] != block {
		panic("a block was freed twice, or not as it was allocated")
	}
	delete(l.blocks, block.Handle)
	l.room += block.Bytes
}

func (l *ledger) held() (bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, block := range l.blocks {
		bytes += block.Bytes
	}
	return bytes
}

var gpu = Info{Name: "gpu", GPU: true, MemoryBytes: 1 << 20, MaxAlloc: 1<<19 - 3}

func alloc(t *testing.T, p *Pool, bytes int, kind Kind) Memory {
	t.Helper()
	block, err := p.Alloc(bytes, kind)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func TestReusesABlockOfTheSameKindAndClass(t *testing.T) {
	p, _ := newPool(1<<20, gpu)
	first := alloc(t, p, 1000, Plain)
	p.Free(first)
	if alloc(t, p, 1000, Pinned).Handle == first.Handle || alloc(t, p, 2000, Plain).Handle == first.Handle {
		t.Error("a block was reused for another kind or size")
	}
	if again := alloc(t, p, 1010, Plain); again.Handle != first.Handle || again.Bytes != 1010 {
		t.Errorf("got %+v, want block %d with 1010 bytes", again, first.Handle)
	}
}

func TestSizeClasses(t *testing.T) {
	p, _ := newPool(0, Info{MaxAlloc: 1 << 62})
	seeded.Check(t, func(t *rapid.T) {
		bytes := max(1, 1<<rapid.IntRange(0, 61).Draw(t, "power")+rapid.IntRange(-1<<20, 1<<20).Draw(t, "excess"))
		class, rounded := p.classOf(bytes)
		if class >= classCount || rounded < bytes || rounded > max(smallestBlock, bytes+bytes/8) {
			t.Fatalf("%d bytes have class %d, of %d bytes", bytes, class, rounded)
		}
		if same, _ := p.classOf(rounded); same != class {
			t.Fatalf("%d and %d bytes differ in class", bytes, rounded)
		}
		if next, _ := p.classOf(rounded + 1); next <= class {
			t.Fatalf("%d bytes do not start a new class", rounded+1)
		}
	})
}

func TestFreesItsCacheBeforeRunningOut(t *testing.T) {
	p, source := newPool(4096, gpu)
	p.Free(alloc(t, p, 2048, Pinned))
	p.Free(alloc(t, p, 2048, Plain))
	alloc(t, p, 4096, Plain)
	if _, err := p.Alloc(1, Plain); !errors.Is(err, errs.ErrOutOfMemory) || source.held() != 4096 {
		t.Errorf("got %v with %d bytes held, want no memory", err, source.held())
	}
}

func TestOtherFailuresKeepTheCacheAndTheCounts(t *testing.T) {
	p, source := newPool(1<<20, gpu)
	p.Free(alloc(t, p, 64, Plain))
	before := LiveBuffers.Value()
	source.broken = true
	for bytes, want := range map[int]error{128: errs.ErrDriver, gpu.MaxAlloc + 1: errs.ErrOutOfMemory} {
		if _, err := p.Alloc(bytes, Plain); !errors.Is(err, want) || source.held() != 64 || LiveBuffers.Value() != before {
			t.Errorf("%d bytes: got %v with %d bytes cached, want %v", bytes, err, source.held(), want)
		}
	}
}

func TestAccountsForEveryByte(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p, source := newPool(1<<30, gpu)
		buffers, bytes := LiveBuffers.Value(), LiveBytes.Value()
		live := map[uintptr]Memory{}
		for _, size := range rapid.SliceOf(rapid.IntRange(1, gpu.MaxAlloc)).Draw(t, "sizes") {
			block, err := p.Alloc(size, Plain)
			if _, taken := live[block.Handle]; err != nil || taken || source.blocks[block.Handle].Bytes < size ||
				source.blocks[block.Handle].Bytes > gpu.MaxAlloc {
				t.Fatalf("got %+v and %v for %d bytes", block, err, size)
			}
			if rapid.Bool().Draw(t, "free") {
				p.Free(block)
			} else {
				live[block.Handle], buffers, bytes = block, buffers+1, bytes+size
			}
		}
		if LiveBuffers.Value() != buffers || LiveBytes.Value() != bytes {
			t.Fatalf("counted %d buffers of %d bytes, want %d of %d", LiveBuffers.Value(), LiveBytes.Value(), buffers, bytes)
		}
		for _, block := range live {
			p.Free(block)
		}
		if source.held() > gpu.MemoryBytes/4 {
			t.Fatalf("%d bytes are cached", source.held())
		}
		if p.Trim(); source.held() != 0 {
			t.Fatalf("%d bytes outlived Trim", source.held())
		}
	})
}

func TestHostMemoryGoesBackWhenIdle(t *testing.T) {
	integrated := gpu
	integrated.Unified = true
	t.Run("cpu", func(t *testing.T) { goesBackWhenIdle(t, Info{Unified: true, MemoryBytes: 1 << 20, MaxAlloc: 1 << 20}) })
	t.Run("integrated gpu", func(t *testing.T) { goesBackWhenIdle(t, integrated) })
}

func TestOnlyADiscreteGPUCachesBeyondTheHostLimit(t *testing.T) {
	const size = 2 * hostCacheBytes
	for unified, want := range map[bool]int{false: size, true: 0} {
		p, source := newPool(size, Info{GPU: true, Unified: unified, MemoryBytes: 8 * size, MaxAlloc: size})
		if p.Free(alloc(t, p, size, Plain)); source.held() != want {
			t.Errorf("unified %v: %d bytes are cached, want %d", unified, source.held(), want)
		}
	}
}

func goesBackWhenIdle(t *testing.T, info Info) {
	synctest.Test(t, func(t *testing.T) {
		p, source := newPool(1<<20, info)
		for range 10 {
			p.Free(alloc(t, p, 64, Plain))
			time.Sleep(idleTime * 2 / 5)
		}
		if source.allocs != 1 {
			t.Errorf("a busy pool allocated %d times, want once", source.allocs)
		}
		if time.Sleep(3 * idleTime); source.held() != 0 {
			t.Errorf("an idle pool holds %d bytes", source.held())
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	p, source := newPool(1<<30, gpu)
	var owners sync.Map
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := range 500 {
				block, err := p.Alloc(1+i%3*100, Plain)
				if _, taken := owners.LoadOrStore(block.Handle, worker); err != nil || taken {
					t.Errorf("got %v, or a block with two owners", err)
					return
				}
				if i%50 == 0 {
					p.Trim()
				}
				owners.Delete(block.Handle)
				p.Free(block)
			}
		})
	}
	workers.Wait()
	if p.Trim(); source.held() != 0 {
		t.Errorf("%d bytes leaked", source.held())
	}
}
