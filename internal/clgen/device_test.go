package clgen_test

import (
	"testing"

	"ndbridge/internal/cldevice"
	"ndbridge/internal/cldevice/cltest"
	"ndbridge/internal/clgen"
	"ndbridge/internal/device"
	"ndbridge/internal/device/backendtest"
	"ndbridge/internal/kernel"
)

// disguised is a device whose programs are written for the other kind of device.
type disguised struct{ *cldevice.Device }

func (d disguised) Limits() clgen.Limits {
	limits := d.Device.Limits()
	limits.GPU = !limits.GPU
	return limits
}

func (d disguised) Prepare(p *kernel.Program) (device.Kernel, error) { return clgen.Prepare(d, p) }

// TestKernelsOfOtherDevices covers a GPU's kernels on a machine that has none.
// Package cldevice runs the suite on a device's own.
func TestKernelsOfOtherDevices(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *cldevice.Device) { backendtest.Run(t, disguised{d}) })
}
