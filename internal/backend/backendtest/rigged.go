package backendtest

import (
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
)

// Rigged is a backend that passes its work to another.
type Rigged struct {
	backend.Backend
	// Claims is what Info returns.
	Claims backend.Info
	// Room is the bytes that Alloc may still hand out.
	Room atomic.Int64
	// Unfinished counts the kernels and copies started since the last Finish.
	Unfinished atomic.Int64
	// Steps counts all kernels, copies, transfers and allocations.
	Steps  atomic.Int64
	failAt atomic.Int64
}

// Rig wraps a backend, and gives it so many bytes of memory.
func Rig(b backend.Backend, room int) *Rigged {
	r := &Rigged{Backend: b, Claims: b.Info()}
	r.Room.Store(int64(room))
	return r
}

// FailStep makes the nth step from now fail with ErrDriver. Zero makes none.
func (r *Rigged) FailStep(n int) { r.failAt.Store(r.Steps.Load() + int64(n)) }

func (r *Rigged) step(work func() error) error {
	if r.Steps.Add(1) == r.failAt.Load() {
		return errs.New(errs.ErrDriver, "the rigged step failed")
	}
	return work()
}

// Unwrap offers the abilities of the backend within.
func (r *Rigged) Unwrap() backend.Backend { return r.Backend }

// Info returns Claims.
func (r *Rigged) Info() backend.Info { return r.Claims }

// Alloc fails once Room is used up.
func (r *Rigged) Alloc(bytes int, kind backend.Kind) (block backend.Memory, err error) {
	err = r.step(func() (err error) {
		if r.Room.Add(-int64(bytes)) < 0 {
			err = errs.New(errs.ErrOutOfMemory, "no room for %d bytes", bytes)
		} else {
			block, err = r.Backend.Alloc(bytes, kind)
		}
		if err != nil {
			r.Room.Add(int64(bytes))
		}
		return err
	})
	return block, err
}

// Free makes room.
func (r *Rigged) Free(block backend.Memory) {
	r.Backend.Free(block)
	r.Room.Add(int64(block.Bytes))
}

// Upload is one step.
func (r *Rigged) Upload(dst backend.Memory, at int, src []byte) error {
	return r.step(func() error { return r.Backend.Upload(dst, at, src) })
}

// Download is one step.
func (r *Rigged) Download(dst []byte, src backend.Memory, at int) error {
	return r.step(func() error { return r.Backend.Download(dst, src, at) })
}

// Copy is one step.
func (r *Rigged) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	r.Unfinished.Add(1)
	return r.step(func() error { return r.Backend.Copy(dst, dstAt, src, srcAt, bytes) })
}

// Prepare returns a kernel whose every launch is one step. It refuses a program
// beyond the limits that all backends accept.
func (r *Rigged) Prepare(p *kernel.Program) (backend.Kernel, error) {
	if len(p.Instrs) > kernel.MaxInstrs {
		return nil, errs.New(errs.ErrDriver, "a program of %d instructions", len(p.Instrs))
	}
	k, err := r.Backend.Prepare(p)
	return riggedKernel{r, k}, err
}

// Finish clears Unfinished.
func (r *Rigged) Finish() error {
	r.Unfinished.Store(0)
	return r.Backend.Finish()
}

type riggedKernel struct {
	rig    *Rigged
	kernel backend.Kernel
}

func (k riggedKernel) Run(l *backend.Launch) error {
	if len(l.Inputs) > kernel.MaxInputs || len(l.Consts) > kernel.MaxConsts {
		return errs.New(errs.ErrDriver, "a launch with %d inputs and %d constants", len(l.Inputs), len(l.Consts))
	}
	k.rig.Unfinished.Add(1)
	return k.rig.step(func() error { return k.kernel.Run(l) })
}
