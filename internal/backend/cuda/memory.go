package cuda

import (
	"runtime"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/errs"
)

// hostAllocFlags pin memory for every context, and let kernels use it.
const hostAllocFlags = 1 | 2

// Alloc returns a block whose Handle is its address, which for pinned memory is the
// host's too. No kind is managed memory, whose migrations would stall other libraries.
func (d *driver) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	m := backend.Memory{Bytes: bytes, Kind: kind}
	var err error
	if kind == backend.Plain {
		err = d.context.Call(cuapi.MemAlloc, uintptr(unsafe.Pointer(&m.Handle)), uintptr(bytes))
	} else {
		err = d.context.Call(cuapi.MemHostAlloc, uintptr(unsafe.Pointer(&m.Handle)), uintptr(bytes), hostAllocFlags)
		m.Host = cuapi.Pointer(m.Handle)
	}
	if cuapi.Is(err, cuapi.OutOfMemory) {
		err = errs.New(errs.ErrOutOfMemory, "cannot allocate %d bytes on %s: %w", bytes, d.spec.Info.Name, err)
	}
	if err != nil {
		return backend.Memory{}, err
	}
	return m, nil
}

// Free waits for the work that may use a block, and releases it. It has nobody to
// report to, and a failed release leaves nothing else to try.
func (d *driver) Free(m backend.Memory) {
	release := cuapi.MemFreeHost
	if m.Kind == backend.Plain {
		release = cuapi.MemFree
	}
	_ = d.Finish()
	_ = d.context.Call(release, m.Handle)
}

// allocation is what the driver knows of an address.
type allocation struct {
	memoryType, ordinal int32
	// start and bytes are those of the range of addresses, which need not all be mapped.
	start, bytes uintptr
	// onDevice is the address that kernels use for the one asked about.
	onDevice uintptr
}

// Values of CUmemorytype. Zero is memory that the driver does not know.
const hostMemory, deviceMemory = 1, 2

// lookUpAttributes are the CUpointer_attribute of each field of an allocation.
var lookUpAttributes = [...]int32{2, 9, 11, 12, 3}

func lookUp(address uintptr) (allocation, error) {
	var query struct {
		allocation
		fields [len(lookUpAttributes)]unsafe.Pointer
	}
	a := &query.allocation
	query.fields = [...]unsafe.Pointer{
		unsafe.Pointer(&a.memoryType), unsafe.Pointer(&a.ordinal),
		unsafe.Pointer(&a.start), unsafe.Pointer(&a.bytes), unsafe.Pointer(&a.onDevice),
	}
	err := cuapi.PointerGetAttributes.Call(uintptr(len(lookUpAttributes)),
		uintptr(unsafe.Pointer(&lookUpAttributes)), uintptr(unsafe.Pointer(&query.fields)), address)
	return *a, err
}

func (d *driver) lookUp(address uintptr) (a allocation, err error) {
	err = d.context.Do(func() (err error) {
		a, err = lookUp(address)
		return err
	})
	return a, err
}

// IsPinned knows the pinned memory of other libraries too.
func (d *driver) IsPinned(data []byte) bool {
	defer runtime.KeepAlive(data)
	address := uintptr(unsafe.Pointer(&data[0]))
	a, err := d.lookUp(address)
	return err == nil && a.memoryType == hostMemory && address+uintptr(len(data)) <= a.start+a.bytes
}

func errNotCUDA(address uintptr) error {
	return errs.New(errs.ErrSharing, "the address %#x is neither GPU memory nor pinned memory", address)
}

// Holder returns the index of the device that some memory was allocated for, once
// Discover has succeeded.
func Holder(address uintptr) (int, error) {
	a, err := lookUp(address)
	if err != nil || a.memoryType == 0 {
		return 0, errNotCUDA(address)
	}
	return int(a.ordinal), nil
}

// Adopt describes the whole allocation that holds an address. All views of it then
// have one Handle, by which their overlap is found.
func (d *Device) Adopt(address uintptr) (backend.Memory, error) {
	a, err := d.driver.lookUp(address)
	m := backend.Memory{Handle: a.start, Bytes: int(a.bytes)}
	switch {
	case err != nil:
		return backend.Memory{}, d.driver.Explain(err)
	case a.memoryType == hostMemory && a.onDevice == address:
		m.Host, m.Kind = cuapi.Pointer(a.start), backend.Pinned
	case a.memoryType != deviceMemory:
		return backend.Memory{}, errNotCUDA(address)
	case int(a.ordinal) != d.driver.ordinal:
		return backend.Memory{}, errs.New(errs.ErrSharing, "the memory is on cuda:%d, not cuda:%d", a.ordinal, d.driver.ordinal)
	}
	return m, nil
}
