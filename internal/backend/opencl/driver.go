package opencl

import (
	"errors"
	"sync"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	cl "ndbridge/opencl"
)

// driver implements gpu.Driver and gpu.Mapper. Its commands are here, its
// allocator in memory.go, and its compiler in program.go.
type driver struct {
	Adapter
	context cl.Context
	queue   cl.Queue
	// plainOnHost holds the handles of Plain blocks whose flags say Pinned.
	plainOnHost sync.Map
	// mappings holds the []byte of each live block of kind Mapped, by its handle.
	mappings sync.Map
	// buffersSeen counts those made or adopted, each of which may have the handle
	// of one that has gone. It is negative if another runtime makes them unseen.
	buffersSeen atomic.Int64
	stopwatch   stopwatch
}

var _ gpu.Mapper = (*driver)(nil)

func (d *driver) Move(t gpu.Transfer) error {
	if t.Upload {
		return d.queue.Write(buffer(t.Block), t.At, t.Host)
	}
	return d.queue.Read(t.Host, buffer(t.Block), t.At)
}

func (d *driver) Start(t gpu.Transfer, tracked bool) (_ gpu.Event, err error) {
	var done *cl.Event
	if tracked {
		done = new(cl.Event)
	}
	if t.Upload {
		err = d.queue.StartWrite(buffer(t.Block), t.At, t.Host, done)
	} else {
		err = d.queue.StartRead(t.Host, buffer(t.Block), t.At, done)
	}
	if err != nil || !tracked {
		return nil, err
	}
	return *done, nil
}

func (d *driver) WithMapped(t gpu.Transfer, use func([]byte) error) error {
	flags := cl.MapRead
	if t.Upload {
		flags = cl.MapWriteInvalidateRegion
	}
	view, err := d.queue.Map(buffer(t.Block), flags, t.At, len(t.Host))
	if err != nil {
		return err
	}
	return errors.Join(use(view), d.queue.Unmap(buffer(t.Block), view))
}

func (d *driver) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	return d.queue.Copy(buffer(dst), dstAt, buffer(src), srcAt, bytes)
}

func (d *driver) Marker() (gpu.Event, error) { return d.queue.Marker() }
func (d *driver) Flush() error               { return d.queue.Flush() }

func (d *driver) Finish() error {
	if d.spec.Info.Platform != rusticl {
		return d.queue.Finish()
	}
	// In Mesa 22, clFinish does not wait for commands that were flushed before it.
	last, err := d.queue.Marker()
	if err != nil {
		return err
	}
	return errors.Join(d.queue.Flush(), last.Wait(), last.Release())
}
