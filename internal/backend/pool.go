package backend

import (
	"cmp"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"ndbridge/internal/errs"
)

const (
	smallestBlock = 64
	// Eight classes to each power of two waste at most an eighth of a block.
	classBits  = 3
	classCount = 64 << classBits
	// Host memory is wanted by the rest of the process too, so less of it is
	// cached, and a device with unified memory returns it when it has lain idle.
	hostCacheBytes = 1 << 30
	idleTime       = time.Second
	// unifiedClassBlocks keeps the list itself small, after a collection frees many tiny arrays.
	unifiedClassBlocks = 4096
)

// hostCacheWithheld is the part of hostCacheBytes that no pool may use.
var hostCacheWithheld atomic.Int64

// LimitHostCache bounds the freed host memory that each pool keeps from now on,
// for a process whose size is being watched.
func LimitHostCache(bytes int) {
	hostCacheWithheld.Store(int64(hostCacheBytes - min(max(bytes, 0), hostCacheBytes)))
}

var idleTrims struct {
	sync.Mutex
	stopped bool
}

// StopIdleTrims waits for any pool that is returning idle memory, and lets none
// start. A driver must not be called once its exit handlers run.
func StopIdleTrims() {
	idleTrims.Lock()
	defer idleTrims.Unlock()
	idleTrims.stopped = true
}

// Pool caches a backend's freed blocks, and counts the live ones. Reuse needs
// no wait, because a backend runs its work in order.
type Pool struct {
	source Allocator
	info   Info

	mu        sync.Mutex
	freeLists [Mapped + 1]freeList
	busy      bool // a cached block was taken since the idle timer was set
	timerSet  bool
}

// freeList holds the cached blocks of one kind.
type freeList struct {
	blocks       [classCount][]Memory
	bytes, limit int
}

// NewPool returns an empty pool over a device's allocator.
func NewPool(source Allocator, info Info) *Pool {
	p := &Pool{source: source, info: info}
	for kind := range p.freeLists {
		p.freeLists[kind].limit = min(hostCacheBytes, info.MemoryBytes/4)
	}
	if !info.Unified {
		p.freeLists[Plain].limit = cmp.Or(info.CacheBytes, info.MemoryBytes/4)
	}
	return p
}

// CheckSize refuses a size that no single block of the device can have.
func (info *Info) CheckSize(bytes int) error {
	if bytes > info.MaxAlloc {
		return errs.New(errs.ErrOutOfMemory,
			"cannot allocate %d bytes on %s: its limit for one array is %d bytes", bytes, info.Name, info.MaxAlloc)
	}
	return nil
}

func (p *Pool) classOf(bytes int) (class, rounded int) {
	last := max(bytes, smallestBlock) - 1
	shift := bits.Len(uint(last)) - 1 - classBits
	steps := last >> shift
	return shift<<classBits + steps, min((steps+1)<<shift, p.info.MaxAlloc)
}

// Alloc returns a block whose Bytes is exactly the size asked for. If the
// device is short of memory, it frees the cache and tries again.
func (p *Pool) Alloc(bytes int, kind Kind) (Memory, error) {
	if err := p.info.CheckSize(bytes); err != nil {
		return Memory{}, err
	}
	class, rounded := p.classOf(bytes)
	block, cached := p.take(class, kind)
	if !cached {
		var err error
		block, err = p.source.Alloc(rounded, kind)
		if errors.Is(err, errs.ErrOutOfMemory) {
			p.Trim()
			block, err = p.source.Alloc(rounded, kind)
		}
		if err != nil {
			return Memory{}, err
		}
	}
	LiveBuffers.Add(1)
	LiveBytes.Add(bytes)
	PeakBytes.RaiseTo(LiveBytes.Value())
	block.Bytes = bytes
	return block, nil
}

func (p *Pool) take(class int, kind Kind) (Memory, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.freeLists[kind]
	last := len(s.blocks[class]) - 1
	if last < 0 {
		return Memory{}, false
	}
	block := s.blocks[class][last]
	s.blocks[class] = s.blocks[class][:last]
	s.bytes -= block.Bytes
	p.busy = true
	return block, true
}

// Free takes back a block that Alloc returned.
func (p *Pool) Free(block Memory) {
	LiveBuffers.Add(-1)
	LiveBytes.Add(-block.Bytes)
	class, rounded := p.classOf(block.Bytes)
	block.Bytes = rounded

	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.freeLists[block.Kind]
	limit := s.limit
	if p.info.Unified || block.Kind != Plain {
		limit = min(limit, hostCacheBytes-int(hostCacheWithheld.Load()))
	}
	if rounded > limit || p.info.Unified && len(s.blocks[class]) == unifiedClassBlocks {
		p.source.Free(block)
		return
	}
	if s.bytes+rounded > limit {
		p.empty(s)
	}
	s.blocks[class] = append(s.blocks[class], block)
	s.bytes += rounded
	if !p.timerSet && p.info.Unified {
		p.timerSet, p.busy = true, false
		time.AfterFunc(idleTime, p.trimIfIdle)
	}
}

// Cached counts the bytes of the cached blocks.
func (p *Pool) Cached() (bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for kind := range p.freeLists {
		bytes += p.freeLists[kind].bytes
	}
	return bytes
}

// Trim returns every cached block to the device.
func (p *Pool) Trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for kind := range p.freeLists {
		p.empty(&p.freeLists[kind])
	}
}

func (p *Pool) trimIfIdle() {
	var ignored error // a timer has nobody to report to
	defer errs.Recover(&ignored)
	idleTrims.Lock()
	defer idleTrims.Unlock()
	if idleTrims.stopped {
		return
	}
	p.mu.Lock()
	busy := p.busy
	p.timerSet, p.busy = busy, false
	p.mu.Unlock()
	if busy {
		time.AfterFunc(idleTime, p.trimIfIdle)
	} else {
		p.Trim()
	}
}

func (p *Pool) empty(s *freeList) {
	for class, blocks := range &s.blocks {
		for _, block := range blocks {
			p.source.Free(block)
		}
		s.blocks[class] = nil
	}
	s.bytes = 0
}
