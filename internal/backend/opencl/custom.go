package opencl

import (
	"strconv"
	"strings"
	"time"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/internal/profile"
	cl "ndbridge/opencl"
)

// maxGroups bounds a launch's work-groups, which drivers count in 32 bits.
const maxGroups = 1<<31 - 1

// custom is a kernel of the user's.
type custom struct {
	*entry
	device *Device
	params []backend.Param
}

var _ backend.Compiler = (*Device)(nil)

// Build compiles a kernel of the user's. It passes the disk cache by, because
// only a program built from source describes its parameters.
func (d *Device) Build(source, name string) (backend.Custom, error) {
	if strings.ContainsRune(source+name, 0) {
		return nil, errs.New(errs.ErrBuild, "a kernel's source and name may not hold a NUL character")
	}
	if strings.TrimSpace(source) == "" {
		return nil, errs.New(errs.ErrBuild, "the kernel's source is empty")
	}
	if d.custom[source] == nil {
		host.Yield()
		start := time.Now()
		p, err := d.driver.compile(source, "-cl-kernel-arg-info")
		if err != nil {
			return nil, err
		}
		backend.KernelsCompiled.Add(1)
		profile.RecordCompile(name, 1, start)
		d.custom[source] = p
	}
	e, err := d.custom[source].entry(name)
	if err != nil {
		return nil, err
	}
	c := &custom{e, d, make([]backend.Param, e.args)}
	for i := range c.params {
		info, err := e.kernel.ArgInfo(i)
		if err != nil {
			return nil, d.driver.Explain(err)
		}
		c.params[i] = parseParam(info)
		// An image or a pipe is global too, but a driver would misread a buffer.
		if c.params[i].Space != backend.ByValue && !strings.HasSuffix(info.Type, "*") {
			return nil, c.unsupported(c.params[i])
		}
	}
	return c, nil
}

var scalarTypes = map[string]dtype.DType{
	"char": dtype.Int8, "short": dtype.Int16, "int": dtype.Int32, "long": dtype.Int64,
	"uchar": dtype.Uint8, "ushort": dtype.Uint16, "uint": dtype.Uint32, "ulong": dtype.Uint64,
	"half": dtype.Float16, "float": dtype.Float32, "double": dtype.Float64, "bool": dtype.Bool,
}

func parseParam(info cl.ArgInfo) backend.Param {
	p := backend.Param{Name: info.Name, Spelling: info.Type, Lanes: 1}
	switch info.Space {
	case cl.AddressGlobal, cl.AddressConstant:
		p.Space, p.Const = backend.Global, info.Const || info.Space == cl.AddressConstant
	case cl.AddressLocal:
		p.Space = backend.Local
	}
	element := strings.NewReplacer("unsigned ", "u", "signed ", "").Replace(strings.TrimRight(info.Type, "* "))
	scalar := strings.TrimRight(element, "0123456789")
	switch lanes := element[len(scalar):]; lanes {
	case "":
		p.Type = scalarTypes[scalar]
	case "2", "3", "4", "8", "16":
		if p.Type = scalarTypes[scalar]; p.Type != dtype.None {
			p.Lanes, _ = strconv.Atoi(lanes)
		}
	}
	return p
}

// Params describes the kernel's parameters.
func (c *custom) Params() []backend.Param { return c.params }

// Run checks what a driver would crash on or report obscurely, and launches.
func (c *custom) Run(global, local []int, args []backend.Arg) error {
	if err := c.checkCount(len(args)); err != nil {
		return err
	}
	if err := c.checkSizes(global, local); err != nil {
		return err
	}
	for i := range args {
		if err := c.set(i, &args[i]); err != nil {
			return c.driver.Explain(err)
		}
	}
	localBytes, err := c.kernel.LocalBytes(c.driver.id)
	if err != nil {
		return c.driver.Explain(err)
	}
	if err := c.checkLocal(localBytes); err != nil {
		return err
	}
	if err := c.launch(global, local); err != nil {
		return err
	}
	return c.device.Launched()
}

func (c *custom) set(index int, arg *backend.Arg) error {
	p := c.params[index]
	switch p.Space {
	case backend.Global:
		if arg.Memory.Kind == backend.Mapped {
			return errs.New(errs.ErrSharing, "kernel %s: argument %s is memory that is mapped to the host", c.name, p.Name)
		}
		return c.kernel.SetArg(index, unsafe.Slice((*byte)(unsafe.Pointer(&arg.Memory.Handle)), unsafe.Sizeof(uintptr(0))))
	case backend.Local:
		if arg.LocalBytes < 1 {
			return errs.New(errs.ErrValue, "kernel %s: argument %s needs at least one byte of local memory", c.name, p.Name)
		}
		if err := c.checkLocal(arg.LocalBytes); err != nil {
			return err
		}
		return c.kernel.SetLocalArg(index, arg.LocalBytes)
	}
	size := p.Type.Size() * p.Lanes
	if p.Lanes == 3 {
		size += p.Type.Size() // three lanes take the room of four
	}
	if size == 0 || size > int(unsafe.Sizeof(arg.Value)) {
		return c.unsupported(p)
	}
	return c.kernel.SetArg(index, unsafe.Slice((*byte)(unsafe.Pointer(&arg.Value)), size))
}

func (c *custom) unsupported(p backend.Param) error {
	return errs.New(errs.ErrUnsupported, "kernel %s: parameter %s is of type %s, which cannot be passed", c.name, p.Name, p.Spelling)
}

func (c *custom) checkLocal(bytes int) error {
	if limit := c.device.Limits().LocalBytes; bytes > limit {
		return errs.New(errs.ErrValue, "kernel %s: %d bytes of local memory are over the limit of %d", c.name, bytes, limit)
	}
	return nil
}

func (c *custom) checkSizes(global, local []int) error {
	refuse := func(format string, args ...any) error {
		return errs.New(errs.ErrValue, "kernel %s: "+format, append([]any{c.name}, args...)...)
	}
	maxItems := c.driver.maxItems
	if len(global) < 1 || len(global) > len(maxItems) {
		return refuse("the global size %v must have 1 to 3 dimensions", global)
	}
	if len(local) != 0 && len(local) != len(global) {
		return refuse("the local size %v and the global size %v differ in dimensions", local, global)
	}
	items, groups := 1, 1
	for axis, extent := range global {
		step := 1 // the least that a driver may choose
		if len(local) != 0 {
			step = local[axis]
		}
		switch {
		case extent < 1:
			return refuse("the global size %v must be positive", global)
		case step < 1 || extent%step != 0:
			return refuse("the local size %v does not divide the global size %v", local, global)
		case step > maxItems[axis] || items*step > c.maxGroup:
			return refuse("the local size %v is over the limit of %v, or of %d in all", local, maxItems, c.maxGroup)
		case extent/step > maxGroups/groups:
			return refuse("the global size %v is over the limit of %d work-groups; give a larger local size", global, maxGroups)
		}
		items, groups = items*step, groups*(extent/step)
	}
	return nil
}
