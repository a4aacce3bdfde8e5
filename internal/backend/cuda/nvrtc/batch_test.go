package nvrtc_test

import (
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/op"
)

// batchingRun is a dryRun that holds launches back.
type batchingRun struct {
	*dryRun
	batch *codegen.Batch
}

func (b *batchingRun) Hold(s *codegen.Held) (bool, error) {
	for !b.batch.Add(s) {
		b.must(b.batch.Send())
	}
	return true, nil
}

func (b *batchingRun) Enqueue(codegen.Entry, int, int, [][]byte) error { return nil }

func TestABundleOfEveryFormCompiles(t *testing.T) {
	b := &batchingRun{dryRun: newDryRun(t)}
	b.batch = codegen.NewBatches(1, b, b.Limits())[0]
	var kernels []backend.Kernel
	for _, r := range []kernel.Reduction{kernel.NoReduction, kernel.Sum, kernel.ArgMax} {
		t := map[bool]dtype.DType{true: dtype.Float64, false: dtype.Complex128}[r == kernel.ArgMax]
		k, err := codegen.Prepare(b, &kerneltest.Build(t, r, func(b *kerneltest.Builder) { b.Apply(op.Divide, b.Load(), b.Constant()) }).Program)
		b.must(err)
		kernels = append(kernels, k)
	}
	launch := func(k backend.Kernel, reduced int, shape, strides []int) {
		b.must(k.Run(&backend.Launch{
			Shape: shape, Reduced: reduced, Consts: make([]dtype.Bits, 1), MayWait: true,
			Out: backend.Operand{Strides: strides[:len(shape)-reduced]}, Inputs: []backend.Operand{{Strides: strides}},
		}))
	}
	for range 1000 {
		launch(kernels[0], 0, []int{9}, []int{1})
		launch(kernels[0], 0, []int{9}, []int{2})
		launch(kernels[1], 1, []int{2, 9}, []int{9, 1})
		launch(kernels[2], 1, []int{2, 9}, []int{9, 1})
	}
	if b.compiled != 5 {
		t.Errorf("%d sources were compiled, want four and their bundle", b.compiled)
	}
}
