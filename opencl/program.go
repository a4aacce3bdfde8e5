package opencl

import (
	"errors"
	"strings"

	"ndbridge/internal/backend/opencl/clapi"
)

// Program is a cl_program, in a context of one device.
type Program uintptr

// NewProgram makes a program of OpenCL C.
func (c Context) NewProgram(source string) (Program, error) {
	f := clapi.NewFrame()
	defer f.Close()
	f.Words[0] = cString(f, source)
	return create[Program](f, clapi.CreateProgramWithSource, uintptr(c), 1, clapi.Ref(f, &f.Words), 0)
}

// NewProgramFromBinary makes a program of what [Program.Binary] gave. It must
// still be built. Drivers trust a binary: check its integrity first.
func (c Context) NewProgramFromBinary(d Device, binary []byte) (Program, error) {
	defer clapi.KeepSignals()()
	f := clapi.NewFrame()
	defer f.Close()
	length, data := uintptr(len(binary)), first(f, binary)
	return create[Program](f, clapi.CreateProgramWithBinary,
		uintptr(c), 1, clapi.Ref(f, &d), clapi.Ref(f, &length), clapi.Ref(f, &data), 0)
}

// Build compiles and links the program, and waits.
func (p Program) Build(options string) error {
	defer clapi.KeepSignals()()
	f := clapi.NewFrame()
	defer f.Close()
	return call(f, clapi.BuildProgram, uintptr(p), 0, 0, cString(f, options), 0, 0)
}

// Log is what the compiler said.
func (p Program) Log(d Device) (string, error) {
	return text(clapi.GetProgramBuildInfo, uintptr(p), uintptr(d), 0x1183)
}

// Binary is the built program, or nil if the driver offers none.
func (p Program) Binary() ([]byte, error) {
	defer clapi.KeepSignals()()
	size, err := number[int](clapi.GetProgramInfo, uintptr(p), 0x1165)
	if err != nil || size == 0 {
		return nil, err
	}
	f := clapi.NewFrame()
	defer f.Close()
	binary := make([]byte, size)
	f.Words[0] = first(f, binary)
	if err := call(f, clapi.GetProgramInfo, uintptr(p), 0x1166, 8, clapi.Ref(f, &f.Words), 0); err != nil {
		return nil, err
	}
	return binary, nil
}

// KernelNames lists the kernels of a built program.
func (p Program) KernelNames() ([]string, error) {
	names, err := text(clapi.GetProgramInfo, uintptr(p), 0x1168)
	return strings.FieldsFunc(names, func(r rune) bool { return r == ';' }), err
}

// Release drops a reference.
func (p Program) Release() error { return plain(clapi.ReleaseProgram, uintptr(p)) }

// Kernel is a cl_kernel. It holds its arguments, so only one goroutine at a time
// may set them and launch it.
type Kernel uintptr

// NewKernel finds a kernel in a built program.
func (p Program) NewKernel(name string) (Kernel, error) {
	f := clapi.NewFrame()
	defer f.Close()
	return create[Kernel](f, clapi.CreateKernel, uintptr(p), cString(f, name))
}

// NumArgs is CL_KERNEL_NUM_ARGS.
func (k Kernel) NumArgs() (int, error) { return number[int](clapi.GetKernelInfo, uintptr(k), 0x1191) }

// MaxGroup is CL_KERNEL_WORK_GROUP_SIZE.
func (k Kernel) MaxGroup(d Device) (int, error) {
	return number[int](clapi.GetKernelWorkGroupInfo, uintptr(k), uintptr(d), 0x11B0)
}

// LocalBytes is CL_KERNEL_LOCAL_MEM_SIZE, which counts the arguments set so far.
func (k Kernel) LocalBytes(d Device) (int, error) {
	return number[int](clapi.GetKernelWorkGroupInfo, uintptr(k), uintptr(d), 0x11B2)
}

// AddressSpace is a cl_kernel_arg_address_qualifier.
type AddressSpace int

// The address spaces. An argument passed by value is private.
const (
	AddressGlobal AddressSpace = 0x119B + iota
	AddressLocal
	AddressConstant
	AddressPrivate
)

// ArgInfo describes a parameter of a kernel.
type ArgInfo struct {
	Name, Type string
	Space      AddressSpace
	Const      bool // of what a pointer points to
}

// ArgInfo needs a program built from source with -cl-kernel-arg-info.
func (k Kernel) ArgInfo(index int) (ArgInfo, error) {
	space, spaceErr := number[AddressSpace](clapi.GetKernelArgInfo, uintptr(k), uintptr(index), 0x1196)
	spelling, typeErr := text(clapi.GetKernelArgInfo, uintptr(k), uintptr(index), 0x1198)
	name, nameErr := text(clapi.GetKernelArgInfo, uintptr(k), uintptr(index), 0x119A)
	qualifiers, qualifierErr := number[int](clapi.GetKernelArgInfo, uintptr(k), uintptr(index), 0x1199)
	return ArgInfo{name, spelling, space, qualifiers&1 != 0}, errors.Join(spaceErr, typeErr, nameErr, qualifierErr)
}

// SetArg copies an argument's bytes: for a buffer, those of its handle.
func (k Kernel) SetArg(index int, value []byte) error {
	f := clapi.NewFrame()
	defer f.Close()
	return call(f, clapi.SetKernelArg, uintptr(k), uintptr(index), uintptr(len(value)), first(f, value))
}

// SetLocalArg sizes the memory behind a __local pointer.
func (k Kernel) SetLocalArg(index, bytes int) error {
	return plain(clapi.SetKernelArg, uintptr(k), uintptr(index), uintptr(bytes), 0)
}

// Release drops a reference.
func (k Kernel) Release() error { return plain(clapi.ReleaseKernel, uintptr(k)) }
