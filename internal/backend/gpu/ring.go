package gpu

import (
	"cmp"
	"runtime"
	"sync/atomic"
	"unsafe"

	"ndbridge/internal/host"
	"ndbridge/internal/parallel"
)

const (
	// maxLanes bounds the cores of a download, which page faults slow down. An
	// upload fills the bus with fewer, and more only contend.
	maxLanes       = 16
	maxUploadLanes = 12
	// slotBytes is the size of each of a lane's two slots, and the largest chunk.
	slotBytes = hugePage
	// minChunk keeps the lanes from queueing for the driver's lock.
	minChunk = 1 << 20
)

func ringBytes() int { return min(runtime.GOMAXPROCS(0), maxLanes) * 2 * slotBytes }

// moveThroughRing stages a transfer in pinned memory. A driver copies pageable
// memory, and faults fresh pages in, on one thread; here each core does a share,
// and the bus runs meanwhile.
func (d *Device) moveThroughRing(t Transfer) error {
	lanes := d.ring.Bytes / (2 * slotBytes)
	if t.Upload {
		lanes = min(lanes, maxUploadLanes)
	}
	p := pipeline{driver: d.driver, transfer: t, chunk: slotBytes}
	if t.parts(slotBytes) < 2*lanes {
		p.chunk = minChunk
	}
	if !t.Upload {
		p.lead = int(uintptr(unsafe.Pointer(&t.Host[0])) % uintptr(p.chunk))
	}
	lanes = min(lanes, t.parts(p.chunk))
	err := parallel.Loop{Chunks: lanes, Workers: lanes}.Run(func(worker, lane int) error {
		return p.runLane(d.ring.HostBytes()[lane*2*slotBytes:], worker == 0)
	})
	if err != nil {
		d.finishUninterruptibly()
	}
	return err
}

// pipeline is a transfer in progress, whose lanes take chunks in turn.
type pipeline struct {
	driver   Driver
	transfer Transfer
	chunk    int
	// lead shortens the first chunk, so that the others start on a huge page of
	// the host's: two lanes that fault in the same page would both clear it.
	lead    int
	next    atomic.Int64
	stopped atomic.Bool
}

// take returns the next chunk, which is empty once there are no more.
func (p *pipeline) take() Transfer {
	t, end := p.transfer, int(p.next.Add(1))*p.chunk-p.lead
	start := min(max(end-p.chunk, 0), len(t.Host))
	t.At, t.Host = t.At+start, t.Host[start:min(end, len(t.Host))]
	return t
}

// slot is staging memory for one chunk.
type slot struct {
	staging []byte
	// done is the event of the chunk on the bus, or nil.
	done Event
	// dst is where a downloaded chunk belongs.
	dst []byte
}

// runLane copies through one slot while the bus works on the other. Only the
// lane on the calling goroutine can listen for Ctrl-C.
func (p *pipeline) runLane(staging []byte, listens bool) (err error) {
	current, other := &slot{staging: staging[:slotBytes]}, &slot{staging: staging[slotBytes:][:slotBytes]}
	for err == nil && !p.stopped.Load() {
		chunk := p.take()
		if len(chunk.Host) == 0 {
			break
		}
		err = cmp.Or(current.start(p.driver, chunk), other.finish())
		current, other = other, current
		if err == nil && listens {
			err = host.Poll()
		}
	}
	if err != nil {
		p.stopped.Store(true)
	}
	return cmp.Or(err, other.finish())
}

func (s *slot) start(driver Driver, t Transfer) (err error) {
	staging := s.staging[:len(t.Host)]
	if t.Upload {
		stream(staging, t.Host)
	} else {
		s.dst = t.Host
	}
	if s.done, err = driver.Start(t.withHost(staging), true); err != nil {
		return err
	}
	err = driver.Flush()
	// Small pages cost more to fault in than to fill, so do it while the bus runs.
	// A whole huge page is left to the copy, which then finds it in the cache.
	if !t.Upload && len(t.Host) < hugePage {
		prefault(t.Host)
	}
	return err
}

func (s *slot) finish() error {
	if s.done == nil {
		return nil
	}
	err := waitAndRelease(s.done)
	s.done = nil
	switch {
	case err != nil:
	case len(s.dst) < hugePage:
		stream(s.dst, s.staging[:len(s.dst)])
	default:
		// A fresh huge page is in the cache already, from being cleared.
		copy(s.dst, s.staging)
	}
	return err
}
