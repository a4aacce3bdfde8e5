package cldevice_test

import (
	"testing"

	"ndbridge/internal/cldevice"
	"ndbridge/internal/cldevice/cltest"
	"ndbridge/internal/device/backendtest"
)

func TestBackend(t *testing.T) {
	defer installHooks()
	cltest.Each(t, func(t *testing.T, d *cldevice.Device) { backendtest.Run(t, d) })
}
