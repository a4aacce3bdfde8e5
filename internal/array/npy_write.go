package array

import (
	"io"
	"os"

	"ndbridge/internal/backend"
	"ndbridge/npy"
)

// WriteNPY is [Save], with no limit on the size of a view.
func (a *Array) WriteNPY(w io.Writer) error { return a.writeAfter(w, npy.Header.Encode) }

// writeTo refuses a broadcast that could never be loaded, before it fills the disk.
func (a *Array) writeTo(w io.Writer) error {
	if err := a.device.info.CheckSize(a.bytes()); err != nil && !a.IsContiguous() {
		return err
	}
	return a.WriteNPY(w)
}

// writeAfter writes the elements in .npy order, after what describes them. It
// counts as one download.
func (a *Array) writeAfter(w io.Writer, describe func(npy.Header) []byte) error {
	var temporaries Scope
	defer temporaries.Release()
	header := npy.Header{DType: a.DType(), Shape: a.view.Shape, Fortran: a.view.FContiguous()}
	inFileOrder := temporaries.Use(a)
	if a.overwrittenBy(w) {
		inFileOrder = inFileOrder.To(a.device)
	}
	if header.Fortran {
		inFileOrder = inFileOrder.Transpose()
	}
	err := inFileOrder.Err()
	if err == nil {
		_, err = w.Write(describe(header))
	}
	switch {
	case err != nil || a.Size() == 0:
	case a.bytes() > streamChunkBytes && !a.device.info.Queued && inFileOrder.IsContiguous():
		err = inFileOrder.withHostBytes(func(memory []byte) (err error) {
			for at := 0; err == nil && at < len(memory); at += streamChunkBytes {
				_, err = w.Write(memory[at:min(at+streamChunkBytes, len(memory))])
			}
			return err
		})
	default:
		err = inFileOrder.writeSlabs(w, make([]byte, min(streamChunkBytes, a.bytes())))
	}
	if err == nil {
		countTransfer(backend.Downloads, backend.BytesDownloaded, 0, a.bytes())
	}
	return err
}

// writeSlabs writes the elements in C order, packing no more at once than fit the buffer.
func (a *Array) writeSlabs(w io.Writer, buffer []byte) error {
	if a.bytes() <= len(buffer) {
		dense, chunk := a.Dense(), buffer[:a.bytes()]
		err := dense.downloadUncounted(0, chunk)
		if err == nil {
			_, err = w.Write(chunk)
		}
		return err
	}
	axis := 0
	for a.view.Shape[axis] == 1 {
		axis++
	}
	extent := a.view.Shape[axis]
	step := max(1, len(buffer)/(a.bytes()/extent))
	for start := 0; start < extent; start += step {
		var temporaries Scope
		slab := temporaries.Use(a).SliceAxis(axis, start, min(step, extent-start))
		err := slab.Err()
		if err == nil {
			err = slab.writeSlabs(w, buffer)
		}
		if temporaries.Release(); err != nil {
			return err
		}
	}
	return nil
}

// IsMappedFrom reports whether the array lies in an open file.
func (a *Array) IsMappedFrom(descriptor int) bool {
	if a.Err() != nil {
		return false
	}
	m, isMapped := a.view.Backing().(*mapping)
	return isMapped && m.isOf(descriptor)
}

// overwrittenBy reports whether w is the file that the array lies in.
func (a *Array) overwrittenBy(w io.Writer) (overwritten bool) {
	if counted, ok := w.(*countingWriter); ok {
		w = counted.w
	}
	if file, ok := w.(*os.File); ok {
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Control(func(descriptor uintptr) { overwritten = a.IsMappedFrom(int(descriptor)) }) // a closed file takes no write
		}
	}
	return overwritten
}
