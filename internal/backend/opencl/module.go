package opencl

import (
	"errors"
	"fmt"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	cl "ndbridge/opencl"
)

type moduleKey struct{ source, options string }

// module is a built program. It lives as long as its device.
type module struct {
	device  *Device
	program cl.Program
	entries map[string]*entry
}

// Load builds OpenCL C 1.2, or finds it in memory or on disk.
func (d *Device) Load(source string) (codegen.Module, error) {
	m, err := d.load(moduleKey{source, d.options("-cl-std=CL1.2")}, true)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// options silences warnings, which some drivers count on stderr.
func (d *Device) options(extra string) string {
	if d.adapter.exactDivide {
		extra += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	return "-w " + extra
}

func (d *Device) load(key moduleKey, useDisk bool) (*module, error) {
	if m := d.modules[key]; m != nil {
		return m, nil
	}
	host.Yield()
	var file cacheFile
	if useDisk {
		info := d.adapter.info
		file = cacheFileFor(key.source, key.options, info.Platform, info.Name, info.Driver, d.adapter.version)
	}
	program := d.revive(file.read(), key.options)
	if program == 0 {
		var err error
		if program, err = d.compile(key); err != nil {
			return nil, err
		}
		file.write(program.Binary)
	}
	m := &module{d, program, map[string]*entry{}}
	d.modules[key] = m
	return m, nil
}

// revive builds a cached binary, and returns zero if there is none that works.
func (d *Device) revive(binary []byte, options string) cl.Program {
	if len(binary) == 0 {
		return 0
	}
	program, err := d.context.NewProgramFromBinary(d.adapter.id, binary)
	if err == nil && program.Build(options) != nil {
		_ = program.Release()
		return 0
	}
	return program
}

func (d *Device) compile(key moduleKey) (cl.Program, error) {
	program, err := d.context.NewProgram(key.source)
	if err != nil {
		return 0, d.adapter.failure(err)
	}
	if err = program.Build(key.options); err == nil {
		backend.KernelsCompiled.Add(1)
		return program, nil
	}
	defer func() { _ = program.Release() }()
	if !errors.Is(err, cl.ErrBuildProgramFailure) {
		return 0, d.adapter.refusal(err)
	}
	log, err := program.Log(d.adapter.id)
	if err != nil {
		log = "the compiler's log is missing: " + err.Error()
	}
	return 0, errs.New(errs.ErrBuild, "the kernel does not build on %s:\n%s", d.adapter.info.Name, log)
}

func (m *module) release() {
	for _, e := range m.entries {
		_ = e.kernel.Release()
	}
	_ = m.program.Release()
}

// Entry finds a kernel function.
func (m *module) Entry(name string) (codegen.Entry, error) {
	e, err := m.entry(name)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (m *module) entry(name string) (*entry, error) {
	if e := m.entries[name]; e != nil {
		return e, nil
	}
	adapter := &m.device.adapter
	kernel, err := m.program.NewKernel(name)
	if errors.Is(err, cl.ErrInvalidKernelName) {
		return nil, m.missing(name)
	} else if err != nil {
		return nil, adapter.refusal(err)
	}
	maxGroup, groupErr := kernel.MaxGroup(adapter.id)
	count, countErr := kernel.NumArgs()
	if err := errors.Join(groupErr, countErr); err != nil {
		_ = kernel.Release()
		return nil, adapter.failure(err)
	}
	e := &entry{device: m.device, name: name, kernel: kernel, maxGroup: maxGroup, args: count}
	m.entries[name] = e
	return e, nil
}

func (m *module) missing(name string) error {
	names, err := m.program.KernelNames()
	if err != nil {
		return m.device.adapter.failure(err)
	}
	if len(names) == 0 {
		names = []string{"none"}
	}
	return errs.New(errs.ErrBuild, "the source has no kernel named %q; it has %s", name, strings.Join(names, ", "))
}

// entry is one kernel function.
type entry struct {
	device   *Device
	name     string
	kernel   cl.Kernel
	maxGroup int
	args     int
}

// MaxGroup is the largest work-group that the function can run in.
func (e *entry) MaxGroup() int { return e.maxGroup }

// Enqueue launches the function.
func (e *entry) Enqueue(global, local []int, args ...[]byte) error {
	if err := e.checkCount(len(args)); err != nil {
		return err
	}
	for i, arg := range args {
		if err := e.kernel.SetArg(i, arg); err != nil {
			return e.device.adapter.failure(err)
		}
	}
	return e.launch(global, local)
}

func (e *entry) checkCount(args int) error {
	if args != e.args {
		return errs.New(errs.ErrValue, "kernel %s takes %d arguments, not %d", e.name, e.args, args)
	}
	return nil
}

func (e *entry) launch(global, local []int) error {
	d := e.device
	if err := d.queue.Launch(e.kernel, global, local); err != nil {
		return d.adapter.refusal(err)
	}
	backend.KernelsLaunched.Add(1)
	d.backlog.kernels = true
	return d.accepted()
}

// refusal is failure for a call that builds or launches a kernel.
func (a *Adapter) refusal(err error) error {
	if errors.Is(err, cl.ErrOutOfResources) || errors.Is(err, cl.ErrInvalidWorkGroupSize) {
		return fmt.Errorf("%w: %w", a.failure(err), codegen.ErrResources)
	}
	return a.failure(err)
}
