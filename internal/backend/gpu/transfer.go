package opencl

import (
	"errors"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/parallel"
	cl "ndbridge/opencl"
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

// transfer is a move between a range of a block and host memory.
type transfer struct {
	block  backend.Memory
	at     int
	host   []byte
	upload bool
}

// part is the nth piece of a transfer that is cut every size bytes.
func (t transfer) part(n, size int) transfer {
	t.at += n * size
	t.host = t.host[n*size : min((n+1)*size, len(t.host))]
	return t
}

func (t transfer) parts(size int) int { return (len(t.host) + size - 1) / size }

// Upload copies src to byte offset at.
func (d *Device) Upload(dst backend.Memory, at int, src []byte) error {
	return d.adapter.failure(d.move(transfer{dst, at, src, true}))
}

// Download fills dst from byte offset at, and waits.
func (d *Device) Download(dst []byte, src backend.Memory, at int) error {
	return d.adapter.failure(d.move(transfer{src, at, dst, false}))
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
	var err error
	for done := 0; err == nil && done < bytes; done += directChunk {
		if err = d.queue.Copy(buffer(dst), dstAt+done, buffer(src), srcAt+done, min(bytes-done, directChunk)); err == nil {
			err = d.accepted()
		}
	}
	return d.adapter.failure(err)
}

// move takes the fastest route.
func (d *Device) move(t transfer) error {
	if len(t.host) <= maxLetter && t.block.Host == nil {
		switch ready, err := d.stage(&d.mailbox.block, mailboxBytes); {
		case err != nil:
			return err
		case ready && t.upload:
			return d.post(t)
		case ready:
			return d.collect(t)
		}
	}
	// Wait here, where Ctrl-C is heard, so that later waits are for one chunk each.
	if err := d.Finish(); err != nil {
		return err
	}
	if !t.upload {
		adviseHugePages(t.host)
	}
	switch {
	case t.block.Host != nil:
		return t.copyWith(t.block.HostBytes()[t.at:][:len(t.host)])
	case d.adapter.info.Unified && len(t.host) >= minParallel:
		return d.moveByMapping(t)
	case d.adapter.info.Unified || len(t.host) <= maxLetter || d.mapped.contain(t.host):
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
func (t transfer) copyWith(view []byte) error {
	dst, src := t.host, view
	if t.upload {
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

// moveByMapping is for unified memory, where a mapping copies nothing.
func (d *Device) moveByMapping(t transfer) error {
	host.Yield()
	flags := cl.MapRead
	if t.upload {
		flags = cl.MapWriteInvalidateRegion
	}
	view, err := d.queue.Map(buffer(t.block), flags, t.at, len(t.host))
	if err != nil {
		return err
	}
	err = t.copyWith(view)
	d.backlog.commands++
	return errors.Join(err, d.queue.Unmap(buffer(t.block), view))
}

// moveDirectly leaves the transfer to the driver, which is fastest for pinned
// host memory.
func (d *Device) moveDirectly(t transfer) (err error) {
	host.Yield()
	for n := 0; err == nil && n < t.parts(directChunk); n++ {
		part := t.part(n, directChunk)
		if err = host.Poll(); err != nil {
			break
		}
		if t.upload {
			err = d.queue.Write(buffer(t.block), part.at, part.host)
			d.backlog.commands = 1 // the driver may only have taken a copy
		} else {
			err = d.queue.Read(part.host, buffer(t.block), part.at)
		}
	}
	return err
}
