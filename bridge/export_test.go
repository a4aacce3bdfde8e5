package bridge

import (
	"ndbridge/internal/array"
	"ndbridge/internal/backend"
	"ndbridge/internal/lazy"
)

// DeviceOver makes a device of any backend.
func DeviceOver(b backend.Backend) *Device {
	return (*Device)(array.NewDevice(backend.ID{}, b.Info(), func() (*lazy.Engine, error) {
		return lazy.NewEngine(b, backend.NewPool(b, b.Info())), nil
	}))
}
