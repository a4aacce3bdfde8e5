package backend_test

import (
	"errors"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/errs"
)

// bare has a backend's core, and none of its abilities.
type bare struct{ backend.Backend }

func TestAProgramStandsInForAMultiplier(t *testing.T) { backendtest.RunMatMul(t, bare{cpu.New()}) }

func TestAbilitiesAreFoundThroughWrappers(t *testing.T) {
	if _, has := backend.As[backend.Sorter](backendtest.Rig(cpu.New(), 0)); !has {
		t.Error("a wrapped cpu device does not sort")
	}
	if err := (backend.Sort{}).Run(backendtest.Rig(bare{cpu.New()}, 0)); !errors.Is(err, errs.ErrUnsupported) {
		t.Errorf("a bare backend's sort gave %v", err)
	}
}
