package cpu_test

import (
	"testing"

	"ndbridge/internal/cpu"
	"ndbridge/internal/device/backendtest"
)

func TestBackend(t *testing.T) { backendtest.Run(t, cpu.New()) }
