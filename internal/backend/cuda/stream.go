package cuda

import (
	"cmp"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/host"
)

// The streams that DLPack and the driver both name by number. The second waits for
// the first unasked, and the first for it.
const (
	legacyStream    = 1
	perThreadStream = 2
)

// Values of CUevent_flags.
const (
	eventSleeps  = 1
	eventUntimed = 2
)

func (d *driver) Move(t gpu.Transfer) error {
	_, err := d.Start(t, false)
	return cmp.Or(err, d.Finish())
}

func (d *driver) Start(t gpu.Transfer, tracked bool) (done gpu.Event, err error) {
	err = d.context.Do(func() (err error) {
		block, bytes := t.Block.Handle+uintptr(t.At), uintptr(len(t.Host))
		if t.Upload {
			err = cuapi.MemcpyAsync.Call(block, uintptr(unsafe.Pointer(&t.Host[0])), bytes, legacyStream)
		} else {
			err = cuapi.MemcpyAsync.Call(uintptr(unsafe.Pointer(&t.Host[0])), block, bytes, legacyStream)
		}
		if err == nil && tracked {
			done, err = d.record(eventUntimed)
		}
		return err
	})
	return done, err
}

func (d *driver) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	return d.context.Call(cuapi.MemcpyAsync, dst.Handle+uintptr(dstAt), src.Handle+uintptr(srcAt), uintptr(bytes), legacyStream)
}

func (d *driver) Marker() (done gpu.Event, err error) {
	err = d.context.Do(func() (err error) {
		if done = (event{}); cuapi.StreamQuery.Call(legacyStream) != nil {
			done, err = d.record(eventUntimed | eventSleeps)
		}
		return err
	})
	return done, err
}

// Flush has nothing to do, since the driver starts each command at once.
func (d *driver) Flush() error { return nil }

func (d *driver) Finish() error { return d.context.Call(cuapi.StreamSynchronize, legacyStream) }

// event is a CUevent. The zero event has completed.
type event struct {
	context cuapi.Context
	handle  uintptr
}

// record marks the end of our work so far. The context must be current.
func (d *driver) record(flags uintptr) (event, error) {
	e := event{context: d.context}
	if err := cuapi.EventCreate.Call(uintptr(unsafe.Pointer(&e.handle)), flags); err != nil {
		return event{}, err
	}
	if err := cuapi.EventRecord.Call(e.handle, legacyStream); err != nil {
		_ = e.Release()
		return event{}, err
	}
	return e, nil
}

func (e event) call(f *cuapi.Func) error {
	if e.handle == 0 {
		return nil
	}
	return e.context.Call(f, e.handle)
}

func (e event) Done() (bool, error) {
	err := e.call(cuapi.EventQuery)
	if cuapi.Is(err, cuapi.NotReady) {
		return false, nil
	}
	return err == nil, err
}

func (e event) Wait() error    { return e.call(cuapi.EventSynchronize) }
func (e event) Release() error { return e.call(cuapi.EventDestroy) }

var _ backend.Streamer = (*Device)(nil)

// Precede makes a stream wait for our work so far.
func (d *Device) Precede(stream int) error {
	if d.InOrder(stream) || stream == backend.UnknownStream {
		return nil
	}
	return d.driver.Explain(d.driver.context.Do(func() error {
		done, err := d.driver.record(eventUntimed)
		if err != nil {
			return err
		}
		return cmp.Or(cuapi.StreamWaitEvent.Call(uintptr(stream), done.handle, 0), done.Release())
	}))
}

// Follow makes our later work wait for a stream's work so far.
func (d *Device) Follow(stream int) error {
	if d.InOrder(stream) {
		return nil
	}
	context := d.driver.context
	if stream == backend.UnknownStream && !cuapi.CtxRecordEvent.Exists() {
		host.Yield()
		return d.driver.Explain(context.Call(cuapi.CtxSynchronize))
	}
	return d.driver.Explain(context.Do(func() error {
		done := event{context: context}
		err := cuapi.EventCreate.Call(uintptr(unsafe.Pointer(&done.handle)), eventUntimed)
		switch {
		case err != nil:
			return err
		case stream == backend.UnknownStream:
			err = cuapi.CtxRecordEvent.Call(uintptr(context), done.handle)
		default:
			err = cuapi.EventRecord.Call(done.handle, uintptr(stream))
		}
		if err == nil {
			err = cuapi.StreamWaitEvent.Call(legacyStream, done.handle, 0)
		}
		return cmp.Or(err, done.Release())
	}))
}

// InOrder reports whether a stream and ours wait for each other unasked.
func (d *Device) InOrder(stream int) bool { return stream == legacyStream || stream == perThreadStream }
