package cuda

import (
	"slices"
	"time"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/profile"
)

// The limits of a launch along each axis, which are the same on every card.
var (
	maxBlock = [3]int{1024, 1024, 64}
	maxGrid  = [3]int{1<<31 - 1, 1<<16 - 1, 1<<16 - 1}
)

// usualBlock bounds the threads of a block whose size the user leaves open.
const usualBlock = 256

// custom is a kernel of the user's.
type custom struct {
	*entry
	device *Device
	params []backend.Param
}

var _ backend.Compiler = (*Device)(nil)

// Build compiles a __global__ function of the user's CUDA C++.
func (d *Device) Build(source, name string) (backend.Custom, error) {
	if c := d.custom[[2]string{source, name}]; c != nil {
		return c, nil
	}
	if d.driver.compiler == nil {
		return nil, d.driver.noCompiler
	}
	host.Yield()
	start := time.Now()
	kernel, err := d.driver.compiler.CompileKernel(source, name)
	if err != nil {
		return nil, d.driver.Explain(err)
	}
	backend.KernelsCompiled.Add(1)
	profile.RecordCompile(name, 1, start)
	p, err := d.driver.load(kernel.Code)
	if err != nil {
		return nil, err
	}
	e, err := p.entry(kernel.Symbol)
	if err != nil {
		p.Release()
		return nil, err
	}
	c := &custom{e, d, kernel.Params}
	d.custom[[2]string{source, name}] = c
	return c, nil
}

// Params describes the kernel's parameters.
func (c *custom) Params() []backend.Param { return c.params }

// Run launches exactly as many threads as global says.
func (c *custom) Run(global, local []int, args []backend.Arg) error {
	block, err := blockFor(global, local, c.MaxGroup())
	if err != nil {
		return err
	}
	encoded := make([][]byte, len(c.params))
	for i, p := range c.params {
		start := unsafe.Pointer(&args[i].Value)
		if p.Space == backend.Global {
			start = unsafe.Pointer(&args[i].Memory.Handle)
		}
		encoded[i] = unsafe.Slice((*byte)(start), 1) // the driver knows its size
	}
	if err := c.Enqueue(global, block, encoded...); err != nil {
		return err
	}
	return c.device.Launched()
}

// blockFor checks the size of a block, or chooses one that divides the global size.
func blockFor(global, local []int, maxThreads int) ([]int, error) {
	switch {
	case len(global) < 1 || len(global) > len(maxGrid) || slices.Min(global) < 1:
		return nil, errs.New(errs.ErrValue, "the global size %v must have 1 to 3 dimensions, each positive", global)
	case len(local) == 0:
		room := min(usualBlock, maxThreads)
		for axis, extent := range global {
			size := min(room, maxBlock[axis])
			for extent%size != 0 {
				size--
			}
			local, room = append(local, size), room/size
		}
	case len(local) != len(global):
		return nil, errs.New(errs.ErrValue, "the local size %v and the global size %v differ in dimensions", local, global)
	}
	threads := 1
	for axis, size := range local {
		switch threads *= size; {
		case size < 1 || global[axis]%size != 0:
			return nil, errs.New(errs.ErrValue, "the local size %v does not divide the global size %v", local, global)
		case size > maxBlock[axis] || threads > maxThreads:
			return nil, errs.New(errs.ErrValue, "the local size %v is over the limit of %v, or of %d in all", local, maxBlock, maxThreads)
		case global[axis]/size > maxGrid[axis]:
			return nil, errs.New(errs.ErrValue, "the global size %v is over the limit of %v blocks; give a larger local size", global, maxGrid)
		}
	}
	return local, nil
}
