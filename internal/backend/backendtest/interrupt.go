package backendtest

import (
	"errors"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
)

// embedder stands in for Python.
type embedder struct{ yielded, interrupted atomic.Bool }

// pressing runs work with Ctrl-C held down.
func (e *embedder) pressing(work func() error) error {
	e.interrupted.Store(true)
	defer e.interrupted.Store(false)
	return work()
}

// unstoppable is a backend whose every Scatter meets a Ctrl-C.
type unstoppable struct {
	backend.Backend
	*embedder
}

func (u unstoppable) Scatter(request backend.Scatter) error {
	return u.pressing(func() error { return request.Run(u.Backend) })
}

func testInterrupt(r *rig) {
	e := new(embedder)
	host.Install(host.Hooks{Yield: func() { e.yielded.Store(true) }, Interrupted: e.interrupted.Load})
	defer host.Install(host.Hooks{Yield: func() {}, Interrupted: func() bool { return false }})

	r.run("a long wait yields", func(r *rig) {
		const size = 32 << 20
		block := r.alloc(size, backend.Plain)
		e.yielded.Store(false)
		r.download(block, size)
		if !e.yielded.Load() {
			r.Error("a large download did not call host.Yield")
		}
	})
	r.run("a launch stops only if it may", func(r *rig) {
		j := r.multiplyAdd([]int{300_007}, contiguous, contiguous)
		out := r.output(j, contiguous)
		launch := func() error { return r.launch(j, out) }
		j.interruptible = true
		if err := e.pressing(launch); !errors.Is(err, errs.ErrInterrupted) {
			r.must(err)
		}
		j.interruptible, j.consts[0] = false, dtype.FromInt(dtype.Float32, 1000)
		r.must(e.pressing(launch))
		j.interpret(out)
		r.verify(identical, out.buffer)
	})
	r.run("a scatter does not stop", func(r *rig) {
		r.backend = unstoppable{r.backend, e}
		testStores(r, 100_003, backend.Scatter{Type: dtype.Float32, Count: 300_007})
	})
}
