// Package cpu is the built-in device. It needs no driver, and has finished each
// piece of work when the call returns.
//
// Its parts are heap (memory), interp (programs), order (sorting), gemm (matrix
// products), and the inner loops in vector, loops and strided.
// Package split divides their work among the cores.
package cpu

import (
	"runtime"
	"sync"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/gemm"
	"ndbridge/internal/backend/cpu/heap"
	"ndbridge/internal/backend/cpu/interp"
	"ndbridge/internal/backend/cpu/order"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
)

// Device implements backend.Backend on the host's cores.
type Device struct {
	heap   *heap.Heap
	engine interp.Engine
}

var (
	machineBytes = sync.OnceValue(heap.MachineBytes)
	// All devices draw on the one memory of the machine.
	sharedHeap = sync.OnceValue(func() *heap.Heap { return heap.New(machineBytes()) })
)

// New returns a cpu device.
func New() *Device { return &Device{heap: sharedHeap()} }

// Info describes the device.
func (*Device) Info() backend.Info {
	return backend.Info{
		Platform: "ndbridge", Name: "cpu", Driver: runtime.Version(),
		FP64: true, Unified: true, SharesMemory: true,
		MemoryBytes: machineBytes(), MaxAlloc: machineBytes(),
	}
}

// Alloc returns ordinary memory, whatever the kind.
func (d *Device) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	block, err := d.heap.Alloc(bytes)
	if err != nil {
		return backend.Memory{}, err
	}
	return backend.Memory{Host: block, Bytes: bytes, Kind: kind}, nil
}

// Free takes back a block as Alloc returned it.
func (d *Device) Free(m backend.Memory) { d.heap.Free(m.Host, m.Bytes) }

// Prepare returns the kernel of a program.
func (d *Device) Prepare(p *kernel.Program) (backend.Kernel, error) { return d.engine.Prepare(p) }

// Step runs one small operation.
func (d *Device) Step(s *backend.Step) { d.engine.Step(s) }

// Take selects a few elements.
func (d *Device) Take(out unsafe.Pointer, source, indices backend.Run, extent, count int) bool {
	return d.engine.Take(out, source, indices, extent, count)
}

// Finish has nothing to wait for.
func (*Device) Finish() error { return nil }

// Sort orders each row, stably.
func (*Device) Sort(s backend.Sort) error {
	backend.KernelsLaunched.Add(1)
	return order.Sort(s)
}

// Search finds where values would go among sorted ones.
func (*Device) Search(s backend.Search) error {
	backend.KernelsLaunched.Add(1)
	return order.Search(s)
}

// MatMul multiplies a batch of matrices.
func (*Device) MatMul(r backend.MatMul) error {
	backend.KernelsLaunched.Add(1)
	return gemm.MatMul(&r)
}

func unsupported(action string, t dtype.DType) error {
	return errs.New(errs.ErrUnsupported, "the cpu device cannot %s %s", action, t)
}
