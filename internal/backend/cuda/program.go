package cuda

import (
	"unsafe"

	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/errs"
)

// functionMaxThreads is a value of CUfunction_attribute.
const functionMaxThreads = 0

// program is a loaded CUmodule.
type program struct {
	driver *driver
	module uintptr
	code   []byte
}

func (d *driver) Compile(source string) (gpu.Program, error) {
	if d.compiler == nil {
		return nil, d.noCompiler
	}
	code, err := d.compiler.CompileOpenCL(source)
	if err != nil {
		return nil, d.Explain(err)
	}
	return d.Reload(code)
}

func (d *driver) Reload(code []byte) (gpu.Program, error) { return d.load(code) }

func (d *driver) load(code []byte) (*program, error) {
	p := &program{driver: d, code: code}
	err := d.context.Call(cuapi.ModuleLoadData, uintptr(unsafe.Pointer(&p.module)), uintptr(unsafe.Pointer(&code[0])))
	return p, d.Explain(err)
}

func (p *program) Binary() ([]byte, error) { return p.code, nil }

func (p *program) Release() { _ = p.driver.context.Call(cuapi.ModuleUnload, p.module) }

// Entry finds a kernel function.
func (p *program) Entry(name string) (codegen.Entry, error) { return p.entry(name) }

func (p *program) entry(name string) (*entry, error) {
	e, context := &entry{driver: p.driver}, p.driver.context
	err := context.Call(cuapi.ModuleGetFunction, uintptr(unsafe.Pointer(&e.function)), p.module,
		uintptr(unsafe.Pointer(cuapi.CString(name))))
	if cuapi.Is(err, cuapi.NotFound) {
		return nil, errs.New(errs.ErrBuild, "the source has no kernel named %q", name)
	}
	if err == nil {
		err = context.Call(cuapi.FuncGetAttribute, uintptr(unsafe.Pointer(&e.maxGroup)), functionMaxThreads, e.function)
	}
	return e, p.driver.Explain(err)
}

// entry is one kernel function.
type entry struct {
	driver   *driver
	function uintptr
	maxGroup int32
	// args points to each argument of the launch in progress.
	args []*byte
}

// MaxGroup is the largest work-group that the function can run in.
func (e *entry) MaxGroup() int { return int(e.maxGroup) }

// Enqueue launches the function. Each local size divides its global one.
func (e *entry) Enqueue(global, local []int, args ...[]byte) error {
	grid, block := [3]uintptr{1, 1, 1}, [3]uintptr{1, 1, 1}
	for axis, size := range local {
		grid[axis], block[axis] = uintptr(global[axis]/size), uintptr(size)
	}
	e.args = e.args[:0]
	for _, arg := range args {
		e.args = append(e.args, &arg[0])
	}
	return e.driver.Explain(e.driver.context.Call(cuapi.LaunchKernel, e.function,
		grid[0], grid[1], grid[2], block[0], block[1], block[2], 0, legacyStream,
		uintptr(unsafe.Pointer(unsafe.SliceData(e.args))), 0))
}
