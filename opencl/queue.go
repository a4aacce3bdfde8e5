package opencl

import (
	"unsafe"

	"ndbridge/internal/backend/opencl/clapi"
)

// Queue is a cl_command_queue. Its methods enqueue a command and return, unless
// they say that they wait.
type Queue uintptr

// NewQueue makes an in-order queue.
func (c Context) NewQueue(d Device) (Queue, error) {
	defer clapi.KeepSignals()()
	f := clapi.NewFrame()
	defer f.Close()
	return create[Queue](f, clapi.CreateCommandQueue, uintptr(c), uintptr(d), 0)
}

// Device is CL_QUEUE_DEVICE.
func (q Queue) Device() (Device, error) {
	return number[Device](clapi.GetCommandQueueInfo, uintptr(q), 0x1091)
}

// Release drops a reference.
func (q Queue) Release() error { return plain(clapi.ReleaseCommandQueue, uintptr(q)) }

// Flush sends the commands to the device.
func (q Queue) Flush() error { return plain(clapi.Flush, uintptr(q)) }

// Finish waits for every command.
func (q Queue) Finish() error { return plain(clapi.Finish, uintptr(q)) }

// Read fills dst from a byte offset of src, and waits.
func (q Queue) Read(dst []byte, src Buffer, at int) error {
	return q.transfer(clapi.EnqueueReadBuffer, src, at, dst, 1, nil)
}

// Write copies src to a byte offset of dst, and waits.
func (q Queue) Write(dst Buffer, at int, src []byte) error {
	return q.transfer(clapi.EnqueueWriteBuffer, dst, at, src, 1, nil)
}

// StartRead is Read without the wait. dst must stay allocated and unused until
// the command is complete. Its event is stored in done, unless that is nil.
func (q Queue) StartRead(dst []byte, src Buffer, at int, done *Event) error {
	return q.transfer(clapi.EnqueueReadBuffer, src, at, dst, 0, done)
}

// StartWrite is Write without the wait. src must stay allocated and unchanged until
// the command is complete. Its event is stored in done, unless that is nil.
func (q Queue) StartWrite(dst Buffer, at int, src []byte, done *Event) error {
	return q.transfer(clapi.EnqueueWriteBuffer, dst, at, src, 0, done)
}

func (q Queue) transfer(fn clapi.Func, b Buffer, at int, host []byte, blocking uintptr, done *Event) error {
	f := clapi.NewFrame()
	defer f.Close()
	var event uintptr
	if done != nil {
		event = clapi.Ref(f, &f.Event)
	}
	err := call(f, fn, uintptr(q), uintptr(b), blocking, uintptr(at), uintptr(len(host)), first(f, host), 0, 0, event)
	if err == nil && done != nil {
		*done = Event(f.Event)
	}
	return err
}

// Copy moves bytes between ranges that do not overlap.
func (q Queue) Copy(dst Buffer, dstAt int, src Buffer, srcAt, bytes int) error {
	return plain(clapi.EnqueueCopyBuffer,
		uintptr(q), uintptr(src), uintptr(dst), uintptr(srcAt), uintptr(dstAt), uintptr(bytes), 0, 0, 0)
}

// MapFlags is a cl_map_flags.
type MapFlags uint64

// What the host will do with a mapping.
const (
	MapRead MapFlags = 1 << iota
	MapWrite
	MapWriteInvalidateRegion
)

// Map gives the host a range of a buffer, and waits.
func (q Queue) Map(b Buffer, flags MapFlags, at, bytes int) ([]byte, error) {
	f := clapi.NewFrame()
	defer f.Close()
	address, err := create[uintptr](f, clapi.EnqueueMapBuffer,
		uintptr(q), uintptr(b), 1, uintptr(flags), uintptr(at), uintptr(bytes), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(clapi.Pointer(address)), bytes), nil
}

// Unmap gives back what Map returned.
func (q Queue) Unmap(b Buffer, mapping []byte) error {
	f := clapi.NewFrame()
	defer f.Close()
	return call(f, clapi.EnqueueUnmapMemObject, uintptr(q), uintptr(b), first(f, mapping), 0, 0, 0)
}

// Place migrates a buffer to the device without its contents, which makes a
// driver that allocates on first use allocate now.
func (q Queue) Place(b Buffer) error {
	f := clapi.NewFrame()
	defer f.Close()
	const contentUndefined = 1 << 1
	return call(f, clapi.EnqueueMigrateMemObjects, uintptr(q), 1, clapi.Ref(f, &b), contentUndefined, 0, 0, 0)
}

// FreeSVM frees shared virtual memory after the commands before it.
func (q Queue) FreeSVM(memory unsafe.Pointer) error {
	f := clapi.NewFrame()
	defer f.Close()
	return call(f, clapi.EnqueueSVMFree, uintptr(q), 1, clapi.Ref(f, &memory), 0, 0, 0, 0, 0)
}

// Launch runs a kernel over one to three dimensions. local has as many as
// global, or is empty to let the driver choose.
func (q Queue) Launch(k Kernel, global, local []int) error {
	const maxDimensions, invalidWorkDimension = 3, -53
	if len(global) > maxDimensions || len(local) != 0 && len(local) != len(global) {
		return &Error{clapi.EnqueueNDRangeKernel.String(), invalidWorkDimension}
	}
	f := clapi.NewFrame()
	defer f.Close()
	sizes := func(room []uintptr, extents []int) uintptr {
		if len(extents) == 0 {
			return 0
		}
		for i, extent := range extents {
			room[i] = uintptr(extent)
		}
		return first(f, room)
	}
	return call(f, clapi.EnqueueNDRangeKernel, uintptr(q), uintptr(k), uintptr(len(global)), 0,
		sizes(f.Words[:maxDimensions], global), sizes(f.Words[maxDimensions:], local), 0, 0, 0)
}

// Event is a cl_event.
type Event uintptr

// Marker returns an event that completes with the commands before it.
func (q Queue) Marker() (Event, error) {
	f := clapi.NewFrame()
	defer f.Close()
	err := call(f, clapi.EnqueueMarkerWithWaitList, uintptr(q), 0, 0, clapi.Ref(f, &f.Event))
	return Event(f.Event), err
}

// Done reports whether the command is complete, or the error that ended it.
// Flush the queue before polling.
func (e Event) Done() (bool, error) {
	state, err := number[int](clapi.GetEventInfo, uintptr(e), 0x11D3)
	if status := Status(state); err == nil && status < 0 {
		err = &Error{clapi.GetEventInfo.String(), status}
	}
	return err == nil && state == 0, err
}

// Wait waits for the command.
func (e Event) Wait() error {
	f := clapi.NewFrame()
	defer f.Close()
	f.Words[0] = uintptr(e)
	return call(f, clapi.WaitForEvents, 1, clapi.Ref(f, &f.Words))
}

// Release drops a reference.
func (e Event) Release() error { return plain(clapi.ReleaseEvent, uintptr(e)) }
