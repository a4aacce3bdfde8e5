package bridge

import (
	"ndbridge/internal/array"
	"ndbridge/internal/device"
	"ndbridge/internal/lazy"
)

// DeviceOver makes a device of any backend.
func DeviceOver(backend device.Backend) *Device {
	return (*Device)(array.NewDevice(0, "rigged", backend.Info(), func() (*lazy.Engine, error) {
		return lazy.NewEngine(backend, device.NewPool(backend, backend.Info())), nil
	}))
}
