package cuda

import (
	"fmt"
	"sync"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/host"
	"ndbridge/internal/kernel"
)

// What the uses of NVIDIA's libraries share.

// openVendor opens the newest version of a library that the driver can run. Its own
// major version lags that of CUDA by so much.
func openVendor(library *cuapi.Library, name string, lag int) error {
	version, _ := cuapi.Start()
	var files []string
	for major := version.Major(); major >= cuapi.OldestMajor; major-- {
		files = append(files, fmt.Sprintf("lib%s.so.%d", name, major-lag))
	}
	host.Yield()
	return library.Open(files...)
}

// dataTypes holds the cudaDataType of the types that NVIDIA's libraries take.
var dataTypes = map[dtype.DType]uintptr{
	dtype.Float32: 0, dtype.Float64: 1, dtype.Float16: 2, dtype.Complex64: 4, dtype.Complex128: 5,
}

// handle is a library's state for one device. It works on the default stream.
type handle struct {
	once  sync.Once
	value uintptr
}

// get returns zero if the library is not installed or does not start.
func (h *handle) get(context cuapi.Context, open func() error, create *cuapi.Func, configure func(uintptr) error) uintptr {
	h.once.Do(func() {
		var made uintptr
		if open() != nil {
			return
		}
		host.Yield()
		if context.Call(create, uintptr(unsafe.Pointer(&made))) == nil && configure(made) == nil {
			h.value = made
		}
	})
	return h.value
}

func addressOf(elements backend.Dense, t dtype.DType) uintptr {
	return elements.Memory.Handle + uintptr(elements.Offset*t.Size())
}

// kernelOf prepares a small program of this package's, once.
func (d *Device) kernelOf(reduction kernel.Reduction, instrs []kernel.Instr) (k backend.Kernel, err error) {
	program := kernel.Program{Instrs: instrs, Reduction: reduction}
	key := program.AppendKey(nil)
	if k = d.kernels[string(key)]; k == nil {
		if k, err = d.Prepare(&program); err == nil {
			d.kernels[string(key)] = k
		}
	}
	return k, err
}

// runFlat runs a program of one input over dense elements.
func (d *Device) runFlat(s backend.Scratch, instrs []kernel.Instr, consts []dtype.Bits, to, from backend.Dense, count int) error {
	k, err := d.kernelOf(kernel.NoReduction, instrs)
	if err != nil {
		return err
	}
	unit := []int{1}
	return k.Run(&backend.Launch{
		Scratch: s, Shape: []int{count}, Consts: consts,
		Out:    backend.Operand{Memory: to.Memory, Offset: to.Offset, Strides: unit},
		Inputs: []backend.Operand{{Memory: from.Memory, Offset: from.Offset, Strides: unit}},
	})
}

// copyStrided copies elements between layouts.
func (d *Device) copyStrided(s backend.Scratch, t dtype.DType, shape []int, to, from backend.Operand) error {
	k, err := d.kernelOf(kernel.NoReduction, []kernel.Instr{{Code: kernel.Load, Type: t}})
	if err != nil {
		return err
	}
	return k.Run(&backend.Launch{Scratch: s, Shape: shape, Out: to, Inputs: []backend.Operand{from}})
}
