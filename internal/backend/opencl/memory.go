package opencl

import (
	"errors"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	cl "ndbridge/opencl"
)

// alignment is what backend.Allocator promises.
const alignment = 64

func buffer(m backend.Memory) cl.Buffer { return cl.Buffer(m.Handle) }

// Alloc returns a block whose memory is committed.
func (d *driver) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	defer d.buffersSeen.Add(1)
	m, err := d.alloc(bytes, kind)
	if errors.Is(err, cl.ErrMemObjectAllocationFailure) || errors.Is(err, cl.ErrOutOfResources) ||
		errors.Is(err, cl.ErrOutOfHostMemory) {
		err = errs.New(errs.ErrOutOfMemory, "cannot allocate %d bytes on %s: %w", bytes, d.spec.Info.Name, err)
	}
	return m, err
}

func (d *driver) alloc(bytes int, kind backend.Kind) (_ backend.Memory, err error) {
	m := backend.Memory{Bytes: bytes, Kind: kind}
	flags := cl.MemReadWrite
	switch {
	case kind == backend.Shared && d.spec.Info.SharesMemory:
		// A buffer over the memory lets kernels take every block as a cl_mem.
		if m.Host, err = d.context.AllocSVM(flags|cl.MemSVMFineGrainBuffer, bytes); err != nil {
			return backend.Memory{}, err
		}
		flags |= cl.MemUseHostPtr
	case kind != backend.Plain || !d.spec.Info.GPU:
		// PoCL aborts if a plain buffer cannot be had at first use; this one fails cleanly.
		flags |= cl.MemAllocHostPtr
	}
	room := bytes
	if kind == backend.Mapped {
		room = min(bytes+alignment, d.spec.Info.MaxAlloc) // a driver may map to any address
	}
	b, err := d.context.NewBuffer(flags, room, m.Host)
	m.Handle = uintptr(b)
	if err == nil {
		err = d.commit(&m, room)
	}
	if err != nil {
		d.Free(m)
		return backend.Memory{}, err
	}
	if kind == backend.Plain && flags&cl.MemAllocHostPtr != 0 {
		d.plainOnHost.Store(m.Handle, nil)
	}
	return m, nil
}

// commit uses a new block, since drivers allocate on first use.
func (d *driver) commit(m *backend.Memory, room int) error {
	switch {
	case m.Kind == backend.Mapped:
		mapping, err := d.queue.Map(buffer(*m), cl.MapRead|cl.MapWrite, 0, room)
		if err != nil {
			return err
		}
		lead := int(-uintptr(unsafe.Pointer(&mapping[0])) % alignment)
		m.Host = unsafe.Pointer(&mapping[min(lead, room-m.Bytes)])
		d.mappings.Store(m.Handle, mapping)
	case m.Host == nil:
		return d.queue.Place(buffer(*m))
	}
	return nil
}

// Free releases a block once the work enqueued on it is done. It has nobody to
// report to, and a failed release leaves nothing else to try.
func (d *driver) Free(m backend.Memory) {
	if mapping, mapped := d.mappings.LoadAndDelete(m.Handle); mapped {
		_ = d.queue.Unmap(buffer(m), mapping.([]byte))
	}
	if m.Handle != 0 {
		d.plainOnHost.Delete(m.Handle)
		_ = buffer(m).Release()
	}
	if m.Kind == backend.Shared && m.Host != nil && d.queue.FreeSVM(m.Host) != nil {
		_ = d.Finish()
		d.context.FreeSVM(m.Host)
	}
	if m.Host != nil {
		_ = d.queue.Flush() // or the memory may wait for the next command
	}
}

// Adopt describes a cl_mem of this device's context.
func (d *Device) Adopt(handle uintptr) (backend.Memory, error) {
	d.driver.buffersSeen.Add(1)
	b := cl.Buffer(handle)
	if b == 0 {
		return backend.Memory{}, errs.New(errs.ErrSharing, "the OpenCL buffer is NULL")
	}
	context, err := b.Context()
	if err != nil {
		return backend.Memory{}, errs.New(errs.ErrSharing, "the OpenCL buffer is not valid: %w", err)
	}
	if context != d.driver.context {
		return backend.Memory{}, errs.New(errs.ErrSharing,
			"the OpenCL buffer belongs to another context than that of %s", d.Info().Name)
	}
	size, sizeErr := b.Size()
	flags, flagsErr := b.Flags()
	if err := errors.Join(sizeErr, flagsErr); err != nil {
		return backend.Memory{}, d.driver.Explain(err)
	}
	m := backend.Memory{Handle: handle, Bytes: size}
	if _, plain := d.driver.plainOnHost.Load(handle); !plain && flags&(cl.MemAllocHostPtr|cl.MemUseHostPtr) != 0 {
		m.Kind = backend.Pinned
	}
	return m, nil
}

// IsPinned reports whether one block of kind Mapped holds all of data. Only large
// transfers ask, and a scan is cheap beside them.
func (d *driver) IsPinned(data []byte) bool {
	address := uintptr(unsafe.Pointer(&data[0]))
	for _, value := range d.mappings.Range {
		mapping := value.([]byte)
		start := uintptr(unsafe.Pointer(&mapping[0]))
		if start <= address && address+uintptr(len(data)) <= start+uintptr(len(mapping)) {
			return true
		}
	}
	return false
}
