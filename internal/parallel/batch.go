package parallel

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

const (
	// linger is how long a helper watches for the next batch. Waking a thread takes
	// tens of microseconds, and handing work to one that watches takes under one.
	linger = 200 * time.Microsecond
	// The caller watches the last chunks for this long before it sleeps.
	patience = 50 * time.Microsecond
	// watchLoads are made between readings of the clock.
	watchLoads = 256
)

// Batch is a parallel loop of pure computation, for work as short as microseconds.
// Its helpers linger for the next batch, and the caller never waits for one to start.
// Each takes the same stretch of chunks as in the last, which its cache may still
// hold, and then what is left of the others'.
type Batch struct {
	Chunks, Workers int // the caller is one of the workers
	// Brief work does not repay a call to the host. It starts helpers only if it
	// closely follows another batch.
	Brief         bool
	Interruptible bool
}

// lane is one worker's stretch of chunks, on a cache line of its own.
type lane struct {
	next  atomic.Int64
	end   int64
	taken atomic.Bool
	_     [44]byte
}

// posting is a batch that is under way.
type posting struct {
	work    func(worker, chunk int)
	lanes   []lane
	failure atomic.Pointer[error]
	// busy counts the workers that may hold a chunk. The last to leave signals done.
	busy atomic.Int32
	done chan struct{}
}

var (
	posted    atomic.Pointer[posting]
	watching  atomic.Int32 // helpers that will see the next posting
	lastEnded atomic.Int64 // when a batch did, since the epoch
	epoch     = time.Now()
)

// Run calls work once for each chunk, with a worker number below Workers that no
// concurrent call shares. It stops at a panic, and returns only after every call has.
func (b Batch) Run(work func(worker, chunk int)) error {
	if !b.Brief {
		host.Yield()
	}
	p := &posting{work: work, lanes: make([]lane, b.Workers), done: make(chan struct{}, 1)}
	for i := range p.lanes {
		p.lanes[i].next.Store(int64(i * b.Chunks / b.Workers))
		p.lanes[i].end = int64((i + 1) * b.Chunks / b.Workers)
	}
	if b.Workers > 1 {
		posted.Store(p)
		missing := b.Workers - 1 - int(watching.Load())
		if missing > 0 && (!b.Brief || time.Since(epoch)-time.Duration(lastEnded.Load()) < linger) {
			for helper := range affordable(missing+1) - 1 {
				watching.Add(1)
				go help(p, b.Workers-1-helper)
			}
		}
	}
	p.drain(0, b.Interruptible && !b.Brief)
	if b.Workers > 1 {
		posted.CompareAndSwap(p, nil)
		p.wait()
		lastEnded.Store(int64(time.Since(epoch)))
	}
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// drain works until no chunk is left to take.
func (p *posting) drain(worker int, polls bool) {
	var err error
	defer func() {
		if err != nil {
			first := err
			p.failure.CompareAndSwap(nil, &first)
		}
	}()
	defer errs.Recover(&err)
	defer errs.RecoverFault(&err, debug.SetPanicOnFault(true))
	for i := range p.lanes {
		for l := &p.lanes[(worker+i)%len(p.lanes)]; l.next.Load() < l.end && p.failure.Load() == nil; {
			if polls {
				if err = host.Poll(); err != nil {
					return
				}
			}
			if chunk := l.next.Add(1) - 1; chunk < l.end {
				p.work(worker, int(chunk))
			}
		}
	}
}

func (p *posting) wait() {
	for start := time.Since(epoch); time.Since(epoch)-start < patience; {
		for range watchLoads {
			if p.busy.Load() == 0 {
				return
			}
		}
	}
	for p.busy.Load() > 0 {
		<-p.done
	}
}

// help joins one posting after another, until there is none or it is not needed.
func help(p *posting, worker int) {
	for ; p != nil; p = watch(p) {
		watching.Add(-1)
		if worker = p.seat(worker); worker == 0 {
			return
		}
		p.busy.Add(1)
		p.drain(worker, false)
		p.leave()
	}
}

// seat takes a helper's usual worker number, or else another. Zero means that all are taken.
func (p *posting) seat(usual int) int {
	helpers := len(p.lanes) - 1
	for i := range helpers {
		if worker := 1 + (usual-1+i)%helpers; !p.lanes[worker].taken.Swap(true) {
			return worker
		}
	}
	return 0
}

// leave counts the helper as watching before the caller can go on to its next batch.
func (p *posting) leave() {
	watching.Add(1)
	if p.busy.Add(-1) == 0 {
		select {
		case p.done <- struct{}{}:
		default:
		}
	}
}

// watch returns the next posting, or nil once the helper no longer counts as watching.
func watch(last *posting) *posting {
	for start := time.Since(epoch); time.Since(epoch)-start < linger; offerCore() {
		for range watchLoads {
			if p := posted.Load(); p != nil && p != last {
				return p
			}
		}
	}
	watching.Add(-1)
	if p := posted.Load(); p != nil && p != last { // whose caller may have counted on this helper
		watching.Add(1)
		return p
	}
	return nil
}
