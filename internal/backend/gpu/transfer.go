package gpu

import (
	"errors"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/parallel"
)

const (
	// hugePage is the share of one core in a large transfer, so that no two wait
	// for the same page to fault in.
	hugePage = 2 << 20
	// minParallel is the least that unified memory copies faster on many cores.
	minParallel = 4 * hugePage
	// directChunk is the most that one command moves, so that Ctrl-C is heard and
	// a display's watchdog is not roused.
	directChunk = 256 << 20
)

func (t Transfer) withHost(memory []byte) Transfer {
	t.Host = memory
	return t
}

// part is the nth piece of a transfer that is cut every size bytes.
func (t Transfer) part(n, size int) Transfer {
	t.At += n * size
	t.Host = t.Host[n*size : min((n+1)*size, len(t.Host))]
	return t
}

func (t Transfer) parts(size int) int { return (len(t.Host) + size - 1) / size }

// Upload copies src to byte offset at.
func (d *Device) Upload(dst backend.Memory, at int, src []byte) error {
	return d.driver.Explain(d.move(Transfer{dst, at, src, true}))
}

// Download fills dst from byte offset at, and waits.
func (d *Device) Download(dst []byte, src backend.Memory, at int) error {
	return d.driver.Explain(d.move(Transfer{src, at, dst, false}))
}

// Copy moves bytes between ranges that do not overlap.
func (d *Device) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	// The device may not use a buffer while it is mapped.
	if src.Kind == backend.Mapped {
		return d.Upload(dst, dstAt, src.HostBytes()[srcAt:][:bytes])
	}
	if dst.Kind == backend.Mapped {
		return d.Download(dst.HostBytes()[dstAt:][:bytes], src, srcAt)
	}
	err := d.SendBatch()
	for done := 0; err == nil && done < bytes; done += directChunk {
		if err = d.driver.Copy(dst, dstAt+done, src, srcAt+done, min(bytes-done, directChunk)); err == nil {
			err = d.afterEnqueue()
		}
	}
	return d.driver.Explain(err)
}

// move takes the fastest route.
func (d *Device) move(t Transfer) error {
	if err := d.SendBatch(); err != nil {
		return err
	}
	if len(t.Host) <= maxSmall && t.Block.Host == nil {
		switch ready, err := d.stage(&d.bounce.block, bounceBytes); {
		case err != nil:
			return err
		case ready && t.Upload:
			return d.uploadSmall(t)
		case ready:
			return d.downloadSmall(t)
		}
	}
	// Wait here, where Ctrl-C is heard, so that later waits are for one chunk each.
	if err := d.Finish(); err != nil {
		return err
	}
	if !t.Upload {
		adviseHugePages(t.Host)
	}
	switch mapper, maps := d.driver.(Mapper); {
	case t.Block.Host != nil:
		return t.copyWith(t.Block.HostBytes()[t.At:][:len(t.Host)])
	case d.spec.Info.Unified && maps && len(t.Host) >= minParallel:
		host.Yield()
		d.backlog.commands++
		return mapper.WithMapped(t, t.copyWith)
	case d.spec.Info.Unified || len(t.Host) <= maxSmall || d.driver.IsPinned(t.Host):
		return d.moveDirectly(t)
	}
	if ready, err := d.stage(&d.ring, ringBytes()); err != nil {
		return err
	} else if !ready {
		return d.moveDirectly(t)
	}
	return d.moveThroughRing(t)
}

// stage pins staging memory on first need. Without it a transfer is only slower,
// so the one error is Ctrl-C, which is reported once and must not be lost.
func (d *Device) stage(block *backend.Memory, bytes int) (ready bool, err error) {
	if block.Host == nil {
		if *block, err = d.Alloc(bytes, backend.Mapped); errors.Is(err, errs.ErrInterrupted) {
			return false, err
		}
	}
	return block.Host != nil, nil
}

// copyWith does the transfer on every core, given the host's view of its range.
func (t Transfer) copyWith(view []byte) error {
	dst, src := t.Host, view
	if t.Upload {
		dst, src = src, dst
		adviseHugePages(dst)
	}
	if len(src) <= hugePage {
		copy(dst, src)
		return nil
	}
	return parallel.Loop{Chunks: t.parts(hugePage), Interruptible: true}.Run(func(_, n int) error {
		copy(dst[n*hugePage:], src[n*hugePage:min((n+1)*hugePage, len(src))])
		return nil
	})
}

// moveDirectly leaves the transfer to the driver, which is fastest for pinned
// host memory.
func (d *Device) moveDirectly(t Transfer) (err error) {
	host.Yield()
	for n := 0; err == nil && n < t.parts(directChunk); n++ {
		if err = host.Poll(); err == nil {
			err = d.driver.Move(t.part(n, directChunk))
		}
	}
	if t.Upload {
		d.backlog.commands = 1 // the driver may only have taken a copy
	}
	return err
}
