package array

import (
	"testing"

	"ndbridge/internal/backend"
)

func TestADiscreteGPUIsPreferred(t *testing.T) {
	of := func(gpu, unified bool) *Device {
		return NewDevice(0, "", backend.Info{GPU: gpu, Unified: unified}, nil)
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
