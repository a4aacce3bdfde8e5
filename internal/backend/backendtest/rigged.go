package backendtest

import (
	"slices"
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
	Steps atomic.Int64
	fault atomic.Pointer[injected]
}

// Fault makes some of the steps fail that could fail with its kind of error:
//
//   - ErrDriver: every step
//   - ErrOutOfMemory: allocations
//   - ErrInterrupted: transfers, and launches that Ctrl-C may stop
//   - ErrUnsupported: searches for an ability, which then find none
type Fault struct {
	Kind error
	// The first to fail is the Nth from now, and Count fail in a row.
	Nth, Count int
}

type injected struct {
	Fault
	met atomic.Int64
}

// Rig wraps a backend, and gives it so many bytes of memory.
func Rig(b backend.Backend, room int) *Rigged {
	r := &Rigged{Backend: b, Claims: b.Info()}
	r.Room.Store(int64(room))
	return r
}

// Inject arranges a fault. The result ends it, and reports whether a step failed.
func (r *Rigged) Inject(f Fault) (stop func() bool) {
	fault := &injected{Fault: f}
	r.fault.Store(fault)
	return func() bool {
		r.fault.Store(nil)
		return int(fault.met.Load()) >= f.Nth
	}
}

// FailStep makes the nth step from now fail with ErrDriver. Zero makes none.
func (r *Rigged) FailStep(n int) { r.Inject(Fault{errs.ErrDriver, n, 1}) }

func (r *Rigged) strike(possible ...error) error {
	if f := r.fault.Load(); f != nil && slices.Contains(possible, f.Kind) {
		if past := int(f.met.Add(1)) - f.Nth; past >= 0 && past < f.Count {
			return errs.New(f.Kind, "the rigged step failed")
		}
	}
	return nil
}

// step can fail with ErrDriver, and with one more kind unless that is nil.
func (r *Rigged) step(kind error, work func() error) error {
	r.Steps.Add(1)
	if err := r.strike(errs.ErrDriver, kind); err != nil {
		return err
	}
	return work()
}

// Unwrap offers the abilities of the backend within.
func (r *Rigged) Unwrap() backend.Backend {
	if r.strike(errs.ErrUnsupported) != nil {
		return struct{ backend.Backend }{r.Backend}
	}
	return r.Backend
}

// Info returns Claims.
func (r *Rigged) Info() backend.Info { return r.Claims }

// Alloc fails once Room is used up.
func (r *Rigged) Alloc(bytes int, kind backend.Kind) (block backend.Memory, err error) {
	err = r.step(errs.ErrOutOfMemory, func() (err error) {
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
	return r.step(errs.ErrInterrupted, func() error { return r.Backend.Upload(dst, at, src) })
}

// Download is one step.
func (r *Rigged) Download(dst []byte, src backend.Memory, at int) error {
	return r.step(errs.ErrInterrupted, func() error { return r.Backend.Download(dst, src, at) })
}

// Copy is one step.
func (r *Rigged) Copy(dst backend.Memory, dstAt int, src backend.Memory, srcAt, bytes int) error {
	r.Unfinished.Add(1)
	return r.step(nil, func() error { return r.Backend.Copy(dst, dstAt, src, srcAt, bytes) })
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
	if err := k.rig.step(nil, func() error { return k.kernel.Run(l) }); err != nil || !l.Interruptible {
		return err
	}
	return k.rig.strike(errs.ErrInterrupted) // as late as can be, with the output written
}
