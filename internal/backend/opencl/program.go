package opencl

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	cl "ndbridge/opencl"
)

// options silences warnings, which some drivers count on stderr.
func (a *Adapter) options(extra string) string {
	if a.exactDivide {
		extra += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	return "-w " + extra
}

// ownDialect is the option for the kernels that we write.
const ownDialect = "-cl-std=CL1.2"

// program is built source.
type program struct {
	cl.Program
	driver  *driver
	entries map[string]*entry
}

func (d *driver) Compile(source string) (gpu.Program, error) { return d.compile(source, ownDialect) }

func (d *driver) compile(source, options string) (*program, error) {
	p, err := d.context.NewProgram(source)
	if err != nil {
		return nil, d.Explain(err)
	}
	return d.build(p, options)
}

func (d *driver) Reload(binary []byte) (gpu.Program, error) {
	p, err := d.context.NewProgramFromBinary(d.id, binary)
	if err != nil {
		return nil, err
	}
	return d.build(p, ownDialect)
}

// build releases a program that fails.
func (d *driver) build(p cl.Program, options string) (*program, error) {
	err := p.Build(d.options(options))
	if err == nil {
		return &program{p, d, map[string]*entry{}}, nil
	}
	defer func() { _ = p.Release() }()
	if !errors.Is(err, cl.ErrBuildProgramFailure) {
		return nil, d.refusal(err)
	}
	log, err := p.Log(d.id)
	if err != nil {
		log = "the compiler's log is missing: " + err.Error()
	}
	return nil, errs.New(errs.ErrBuild, "the kernel does not build on %s:\n%s", d.spec.Info.Name, log)
}

func (p *program) Release() {
	for _, e := range p.entries {
		_ = e.kernel.Release()
	}
	_ = p.Program.Release()
}

// Entry finds a kernel function.
func (p *program) Entry(name string) (codegen.Entry, error) { return p.entry(name) }

func (p *program) entry(name string) (*entry, error) {
	if e := p.entries[name]; e != nil {
		return e, nil
	}
	kernel, err := p.NewKernel(name)
	if errors.Is(err, cl.ErrInvalidKernelName) {
		return nil, p.missing(name)
	} else if err != nil {
		return nil, p.driver.refusal(err)
	}
	maxGroup, groupErr := kernel.MaxGroup(p.driver.id)
	count, countErr := kernel.NumArgs()
	if err := errors.Join(groupErr, countErr); err != nil {
		_ = kernel.Release()
		return nil, p.driver.Explain(err)
	}
	e := &entry{driver: p.driver, name: name, kernel: kernel, maxGroup: maxGroup, args: count, set: make([][]byte, count)}
	p.entries[name] = e
	return e, nil
}

func (p *program) missing(name string) error {
	names, err := p.KernelNames()
	if err != nil {
		return p.driver.Explain(err)
	}
	if len(names) == 0 {
		names = []string{"none"}
	}
	return errs.New(errs.ErrBuild, "the source has no kernel named %q; it has %s", name, strings.Join(names, ", "))
}

// entry is one kernel function.
type entry struct {
	driver   *driver
	name     string
	kernel   cl.Kernel
	maxGroup int
	args     int
	// set holds the arguments that the driver has, as of so many buffersSeen.
	set         [][]byte
	buffersSeen int64
}

// MaxGroup is the largest work-group that the function can run in.
func (e *entry) MaxGroup() int { return e.maxGroup }

// Enqueue launches the function, and sets only the arguments that have changed.
func (e *entry) Enqueue(global, local []int, args ...[]byte) error {
	if err := e.checkCount(len(args)); err != nil {
		return err
	}
	seen := e.driver.buffersSeen.Load()
	stale := seen < 0 || seen != e.buffersSeen
	e.buffersSeen = -1 // in case of a failure
	for i, arg := range args {
		if !stale && len(arg) > 0 && bytes.Equal(arg, e.set[i]) {
			continue
		}
		if err := e.kernel.SetArg(i, arg); err != nil {
			return e.driver.Explain(err)
		}
		e.set[i] = append(e.set[i][:0], arg...)
	}
	e.buffersSeen = seen
	return e.launch(global, local)
}

func (e *entry) checkCount(args int) error {
	if args != e.args {
		return errs.New(errs.ErrValue, "kernel %s takes %d arguments, not %d", e.name, e.args, args)
	}
	return nil
}

func (e *entry) launch(global, local []int) error {
	if e.driver.stopwatch.running {
		return e.driver.refusal(e.driver.launchTimed(e.kernel, global, local))
	}
	return e.driver.refusal(e.driver.queue.Launch(e.kernel, global, local))
}

// refusal is Explain for a call that builds or launches a kernel.
func (a *Adapter) refusal(err error) error {
	if errors.Is(err, cl.ErrOutOfResources) || errors.Is(err, cl.ErrInvalidWorkGroupSize) {
		return fmt.Errorf("%w: %w", a.Explain(err), codegen.ErrResources)
	}
	return a.Explain(err)
}
