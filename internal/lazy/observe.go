package lazy

import (
	"slices"
	"strings"
	"sync"

	"ndbridge/internal/backend"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
	"ndbridge/internal/profile"
)

// observing makes devices take turns, so that each kernel is counted for its own.
var observing sync.Mutex

// observe runs work for a profile, and waits for it. Only an event that has a
// name is recorded if it launches no kernel.
func (e *Engine) observe(event profile.Event, work func() error) (err error) {
	host.Lock(&observing)
	defer observing.Unlock()
	before := backend.KernelsLaunched.Value()
	event.Start, event.Duration, err = backend.Time(e.backend, work)
	if event.Device = e.Name; event.Kind == profile.Kernel {
		event.Count = backend.KernelsLaunched.Value() - before
	}
	if event.Name != "" || event.Count > 0 {
		profile.Record(event)
	}
	return err
}

// primitive runs what a caller does with the backend.
func (e *Engine) primitive(work func() error) error {
	if err := e.sendBatch(); err != nil {
		return err
	}
	if !profile.On() {
		return work()
	}
	return e.observe(profile.Event{Kind: profile.Kernel}, work)
}

func (e *Engine) observeStep(step *backend.Step) {
	event := profile.Event{Kind: profile.Kernel, Name: "copy"}
	if !step.Copies {
		event.Name = step.Op.String()
	}
	_ = e.observe(event, func() error { // a Stepper has nothing to wait for
		e.stepper.Step(step)
		return nil
	})
}

// Transfer is Use for an upload to an array or a download from it, which the
// event describes.
func (e *Engine) Transfer(a *Array, event profile.Event, move func(backend.Backend) error) error {
	return e.do(func() error {
		reads, writes := []*Array{a}, []*Array(nil)
		if event.Kind == profile.Upload {
			reads, writes = writes, reads
		}
		if err := e.ready(reads, writes); err != nil {
			return err
		}
		if !profile.On() {
			return move(e.backend)
		}
		return e.observe(event, func() error { return move(e.backend) })
	})
}

// nameOf lists the first few distinct things that a program computes.
func nameOf(p *kernel.Program) string {
	const most = 6
	var names []string
	for _, in := range p.Instrs {
		name := map[kernel.Code]string{kernel.Gather: "gather", kernel.Reduce: "reduce"}[in.Code]
		if in.Code == kernel.Apply {
			name = in.Op.String()
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names = append(names[:most], "...")
	}
	if p.Reduction != kernel.NoReduction && !slices.Contains(names, "reduce") {
		names = append(names, "reduce")
	}
	if names == nil {
		return "copy"
	}
	return strings.Join(names, " ")
}
