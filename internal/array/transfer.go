package array

import (
	"runtime"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/lazy"
	"ndbridge/internal/profile"
)

func (a *Array) bytes() int { return a.Size() * a.DType().Size() }

func (a *Array) checkRange(at, length int) error {
	if err := a.Err(); err != nil {
		return err
	}
	if !a.view.CContiguous() || at < 0 || length > a.bytes()-at {
		return errs.New(ErrValue, "%d bytes at %d are not a contiguous range of %s", length, at, a)
	}
	return nil
}

func countTransfer(transfers, total backend.Counter, at, length int) {
	if at == 0 {
		transfers.Add(1)
	}
	total.Add(length)
}

func (a *Array) transferEvent(kind profile.Kind, at, length int) profile.Event {
	return profile.Event{Kind: kind, Name: a.DType().String(), Count: 1 - min(at, 1), Bytes: length}
}

// Upload writes a range of the bytes of a C-contiguous array. The range that
// starts at zero counts as the transfer.
func (a *Array) Upload(at int, src []byte) error {
	err := a.checkRange(at, len(src))
	if err == nil && len(src) > 0 {
		version, indices := a.view.Version(), a.likelyIndices(src)
		if indices != nil {
			src = BytesOf(indices)
		}
		err = a.engine().Transfer(&a.view, a.transferEvent(profile.Upload, at, len(src)), func(b backend.Backend) error {
			return b.Upload(a.view.Memory(), a.view.Offset*a.DType().Size()+at, src)
		})
		if err == nil && indices != nil && version >= 0 {
			a.view.SetBounds(version+1, lazy.Bounds{Low: slices.Min(indices), High: slices.Max(indices)})
		}
	}
	if err == nil {
		countTransfer(backend.Uploads, backend.BytesUploaded, at, len(src))
	}
	return err
}

// Download reads a range of the bytes of a C-contiguous array.
func (a *Array) Download(at int, dst []byte) error {
	err := a.downloadUncounted(at, dst)
	if err == nil {
		countTransfer(backend.Downloads, backend.BytesDownloaded, at, len(dst))
	}
	return err
}

func (a *Array) downloadUncounted(at int, dst []byte) error {
	if err := a.checkRange(at, len(dst)); err != nil || len(dst) == 0 {
		return err
	}
	event := a.transferEvent(profile.Download, at, len(dst))
	if a.Size() == 1 {
		if bits, found, err := a.engine().Recall(&a.view, event); found || err != nil {
			copy(dst, bits.Bytes(a.DType())[at:])
			return err
		}
	}
	return a.engine().Transfer(&a.view, event, func(b backend.Backend) error {
		return b.Download(dst, a.view.Memory(), a.view.Offset*a.DType().Size()+at)
	})
}

// ReadInto fills aligned memory with all the elements, in C order.
func (a *Array) ReadInto(dst []byte) error {
	switch err := a.Err(); {
	case err != nil:
		return err
	case len(dst) != a.bytes():
		return errs.New(ErrShape, "%d bytes cannot hold exactly %s", len(dst), a)
	case a.view.CContiguous():
		return a.Download(0, dst)
	case a.device.info.Queued:
		packed := a.CopyAs(Spec{Device: a.device, DType: a.DType()})
		defer packed.Release()
		return packed.Download(0, dst)
	}
	// The cpu device packs straight into dst, so that there is no second copy.
	var window lazy.Array
	memory := backend.Memory{Host: unsafe.Pointer(unsafe.SliceData(dst)), Bytes: len(dst)}
	a.engine().Borrow(&window, a.DType(), layout.Dense(a.view.Shape, nil), lazy.Loan{Memory: memory})
	defer window.Release()
	x := lazy.Identity(&a.view, a.DType())
	if err := a.engine().Assign(&window, &x); err != nil {
		return err
	}
	countTransfer(backend.Downloads, backend.BytesDownloaded, 0, len(dst))
	if profile.On() { // The packing kernel has the time.
		event := a.transferEvent(profile.Download, 0, len(dst))
		event.Device, event.Start = a.device.ID(), time.Now()
		profile.Record(event)
	}
	return nil
}

// transferTo copies the array to other hardware, as a step of a composed operation.
func (a *Array) transferTo(to Spec) *Array {
	if a.device.info.Queued && to.Device.info.Queued {
		return a.transferTo(Spec{Device: CPU(), DType: a.DType(), Shape: to.Shape, Order: to.Order}).CopyAs(to)
	}
	if a.Err() == nil && a.device.checkDType(to.DType) != nil {
		final := to
		to.DType = a.DType()
		return a.transferTo(to).CopyAs(final)
	}
	out := a.scope.Load().Own(to.Empty())
	src, dst := a.As(to.DType).inOrder(to.Order), out.inOrder(to.Order)
	if a.device.info.Queued {
		return out.OrFail(dst.withHostBytes(src.ReadInto))
	}
	return out.OrFail(src.Dense().withHostBytes(func(data []byte) error { return dst.Upload(0, data) }))
}

func (a *Array) inOrder(order []int) *Array {
	if order == nil {
		return a
	}
	return a.Transpose(order...)
}

// withHostBytes lends out the bytes of a C-contiguous cpu array, with no lock
// held, so that use may work on another device.
func (a *Array) withHostBytes(use func([]byte) error) (err error) {
	if err := a.Err(); err != nil || a.Size() == 0 {
		return err
	}
	loan, err := a.view.Export()
	if err != nil {
		return err
	}
	defer loan.Return()
	data := loan.Memory.HostBytes()[a.view.Offset*a.DType().Size():][:a.bytes()]
	// A mapped file that has shrunk must fault here, and not inside a driver.
	defer errs.RecoverFault(&err, debug.SetPanicOnFault(true))
	runtime.KeepAlive(data[len(data)-1])
	return use(data)
}

// BytesOf views the memory of some elements.
func BytesOf[T Element](data []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(element)))
}

// CheckHostRoom asks the system for memory that Go is about to take, since Go's
// own out-of-memory is fatal.
func CheckHostRoom(bytes int) error {
	const surelyFits = 64 << 20
	if bytes <= surelyFits {
		return nil
	}
	trial := CPU().Empty(Uint8, bytes)
	defer trial.Release()
	return trial.Err()
}

// FromBytes makes the array from its elements, as they lie in its memory.
func (s Spec) FromBytes(elements []byte) *Array {
	a := s.Empty()
	ordered := a
	if len(s.Order) > 1 {
		ordered = a.Transpose(s.Order...)
		defer ordered.Release()
	}
	if err := ordered.Upload(0, elements); err != nil {
		a.Release()
		return Failed(err)
	}
	return a
}
