package algorithms_test

import (
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

// A device that cannot build the PTX runs the portable tiles, and not the plain kernels.
func TestPortableTilesStandInForPTX(t *testing.T) {
	p := &ptxRefuser{launchCounter: launchCounter{launches: map[string]int{}}}
	p.limits = profiles["gpu"].limits
	p.limits.Hopper = true
	must(t, algorithms.New(p).MatMul(backend.MatMul{
		Scratch: backend.Scratch{Pool: p}, Type: dtype.Float64, Batch: 1, M: 128, N: 128, K: 16,
		A: backend.Operand{Strides: []int{0, 16, 1}}, B: backend.Operand{Strides: []int{0, 128, 1}},
	}))
	if p.refusals != 1 || p.launches["multiply_tiles"] == 0 {
		t.Errorf("%d refusals, and the launches are %v", p.refusals, p.launches)
	}
}

type ptxRefuser struct {
	launchCounter
	refusals int
}

func (p *ptxRefuser) Load(source string) (codegen.Module, error) {
	if strings.Contains(source, "mma.sync") {
		p.refusals++
		return nil, errs.ErrBuild
	}
	return p.launchCounter.Load(source)
}

// The device's own kernels, which on a Hopper are those in PTX.
func TestDoubleProductShapes(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		if !d.Info().GPU || !d.Info().FP64 {
			t.Skip("needs a GPU with fp64")
		}
		r := newRig(t, d, d, backendtest.NewCheckedAllocator(t, d))
		for _, shape := range [][4]int{{1, 64, 64, 8}, {3, 36, 65, 7}, {1, 20, 20, 5000}, {140, 127, 124, 21}, {1, 1500, 1530, 13}} {
			for range 6 { // in other layouts
				checkProduct(r, dtype.Float64, shape, func() float64 { return float64(r.smallInteger()) })
			}
		}
	})
}
