package cldevice

import (
	"errors"

	"ndbridge/internal/device"
	"ndbridge/internal/host"
	"ndbridge/internal/parallel"
	"ndbridge/opencl"
)

// Tunables.
var (
	hostChunk   = 2 << 20
	directChunk = 256 << 20
)

// transfer is a move between a range of a block and host memory.
type transfer struct {
	block  device.Memory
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
func (d *Device) Upload(dst device.Memory, at int, src []byte) error {
	if len(src) <= maxLetter && dst.Host == nil {
		return d.adapter.failure(d.post(dst, at, src))
	}
	return d.adapter.failure(d.move(transfer{dst, at, src, true}))
}

// Download fills dst from byte offset at, and waits.
func (d *Device) Download(dst []byte, src device.Memory, at int) error {
	if len(dst) <= maxLetter && src.Host == nil {
		return d.adapter.failure(d.collect(dst, src, at))
	}
	return d.adapter.failure(d.move(transfer{src, at, dst, false}))
}

// Copy moves bytes between ranges that do not overlap.
func (d *Device) Copy(dst device.Memory, dstAt int, src device.Memory, srcAt, bytes int) error {
	// The device may not use a buffer while it is mapped.
	if src.Kind == device.Mapped {
		return errors.Join(d.Finish(), d.Upload(dst, dstAt, src.HostBytes()[srcAt:][:bytes]))
	}
	if dst.Kind == device.Mapped {
		return d.Download(dst.HostBytes()[dstAt:][:bytes], src, srcAt)
	}
	err := d.queue.Copy(buffer(dst), dstAt, buffer(src), srcAt, bytes)
	if err == nil {
		err = d.enqueued()
	}
	return d.adapter.failure(err)
}

// move takes the fastest route. It first waits for the queue, where Ctrl-C is
// heard, so that each wait on the way is for one chunk alone.
func (d *Device) move(t transfer) error {
	if err := d.Finish(); err != nil {
		return err
	}
	switch {
	case t.block.Host != nil:
		return t.copyWith(t.block.HostBytes()[t.at:][:len(t.host)])
	case d.adapter.unified:
		return d.moveByMapping(t)
	case d.mapped.contain(t.host):
		return d.moveDirectly(t)
	}
	return d.moveThroughRing(t)
}

// copyWith does the transfer on every core, given the host's view of its range.
func (t transfer) copyWith(view []byte) error {
	dst, src := t.host, view
	if t.upload {
		dst, src = src, dst
	}
	if len(src) <= maxLetter {
		copy(dst, src)
		return nil
	}
	adviseHugePages(dst)
	return parallel.Loop{Chunks: t.parts(hostChunk), Interruptible: true}.Run(func(_, n int) error {
		copy(dst[n*hostChunk:], src[n*hostChunk:min((n+1)*hostChunk, len(src))])
		return nil
	})
}

// moveByMapping is for unified memory, where a mapping copies nothing.
func (d *Device) moveByMapping(t transfer) error {
	host.Yield()
	flags := opencl.MapRead
	if t.upload {
		flags = opencl.MapWriteInvalidateRegion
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
