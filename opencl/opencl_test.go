package opencl_test

import (
	"errors"
	"os"
	"testing"

	"ndbridge/opencl"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func openQueue(t *testing.T) (opencl.Context, opencl.Queue) {
	platforms, err := opencl.Platforms()
	for _, platform := range platforms {
		if devices, _ := platform.Devices(); len(devices) > 0 {
			context := get(devices[0].NewContext())
			queue := get(context.NewQueue(devices[0]))
			t.Cleanup(func() { must(errors.Join(queue.Release(), context.Release())) })
			return context, queue
		}
	}
	report := t.Skipf
	if os.Getenv("CI") == "true" {
		report = t.Fatalf
	}
	report("no OpenCL device (%v): apt-get install ocl-icd-libopencl1 pocl-opencl-icd", err)
	return 0, 0
}

// Each level of recursion may move the stack, and with it any array that the
// binding had failed to put on the heap.
func TestLocalArraysSurviveStackGrowth(t *testing.T) {
	context, queue := openQueue(t)
	buffer := get(context.NewBuffer(opencl.MemReadWrite, 64, nil))
	defer func() { must(buffer.Release()) }()
	var descend func(depth int)
	descend = func(depth int) {
		var sent, received [64]byte
		sent[63] = byte(depth)
		must(queue.StartWrite(buffer, 0, sent[:], nil))
		var done opencl.Event
		must(queue.StartRead(received[:], buffer, 0, &done))
		if depth > 0 {
			descend(depth - 1)
		}
		must(errors.Join(done.Wait(), done.Release()))
		if sent != received {
			t.Errorf("depth %d: received %v", depth, received)
		}
	}
	descend(200)
}

func TestErrorsCarryTheirNames(t *testing.T) {
	context, queue := openQueue(t)
	_, err := context.NewBuffer(opencl.MemReadWrite, 0, nil)
	if !errors.Is(err, opencl.ErrInvalidBufferSize) || err.Error() != "clCreateBuffer: CL_INVALID_BUFFER_SIZE" {
		t.Errorf("an empty buffer gave %v", err)
	}
	err = queue.Launch(0, []int{1, 1}, []int{1})
	if err == nil || err.Error() != "clEnqueueNDRangeKernel: CL_INVALID_WORK_DIMENSION" {
		t.Errorf("mismatched sizes gave %v", err)
	}
	if text := opencl.Status(-9999).Error(); text != "OpenCL error -9999" {
		t.Errorf("an unknown status reads %q", text)
	}
}
