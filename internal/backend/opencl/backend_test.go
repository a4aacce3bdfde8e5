package opencl_test

import (
	"testing"

	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
)

func TestBackend(t *testing.T) {
	defer installHooks()
	cltest.Each(t, func(t *testing.T, d *opencl.Device) { backendtest.Run(t, d) })
}
