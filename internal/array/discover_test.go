package array

import (
	"errors"
	"strings"
	"testing"

	"ndbridge/internal/backend"
)

func TestADiscreteGPUIsPreferred(t *testing.T) {
	of := func(gpu, unified bool) *Device {
		return NewDevice(backend.ID{}, backend.Info{GPU: gpu, Unified: unified}, nil)
	}
	processor, integrated, discrete := of(false, true), of(true, true), of(true, false)
	for want, devices := range map[*Device][]*Device{
		discrete:   {processor, integrated, discrete, of(true, false)},
		integrated: {processor, integrated, of(true, true)},
		nil:        {processor, of(false, false)},
	} {
		if got := preferredGPU(devices); got != want {
			t.Errorf("got %p, want %p of %p", got, want, devices)
		}
	}
}

func TestAnUnusableDeviceKeepsItsNumberAndIsNotOffered(t *testing.T) {
	const reason = "Tiny has no 64-bit integers"
	first := NewDevice(backend.ID{API: backend.OpenCL}, backend.Info{GPU: true, Unusable: reason}, nil)
	second := NewDevice(backend.ID{API: backend.OpenCL, Index: 1}, backend.Info{GPU: true, Unified: true, FP64: true}, nil)
	defer func(original func() ([]*Device, error)) { listers[backend.OpenCL] = original }(listers[backend.OpenCL])
	listers[backend.OpenCL] = func() ([]*Device, error) { return []*Device{first, second}, errors.New(reason) }

	for _, name := range []string{"opencl:1", "opencl", "gpu"} {
		if d, err := FindDevice(name); d != second {
			t.Errorf("%s is %v, %v", name, d, err)
		}
	}
	if _, err := FindDevice("opencl:0"); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want the reason", err)
	}
	for _, want := range []*Device{CPU(), CPU().WithoutFP64(), second, second.WithoutFP64()} {
		if got, err := want.Identity().Device(); got != want {
			t.Errorf("the identity of %v leads to %v, %v", want, got, err)
		}
	}
}
