package codegen_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/op"
)

// holding gives any target a batch.
type holding struct {
	codegen.Target
	batch *codegen.Batch
}

func newHolding(target codegen.Target) *holding {
	h := &holding{Target: target}
	h.batch = codegen.NewBatches(1, h, target.Limits())[0]
	return h
}

func (h *holding) Hold(s *codegen.Held) (bool, error) {
	for s.Small && !h.batch.Add(s) {
		if err := h.batch.Send(); err != nil {
			return false, err
		}
	}
	return s.Small, nil
}

func (h *holding) Enqueue(e codegen.Entry, group, groups int, args [][]byte) error {
	return e.Enqueue([]int{groups * group}, []int{group}, args...)
}

// loop launches a small kernel so many times, and counts the commands.
func loop(t *testing.T, r *recorder, launches, length int) int {
	h, p := newHolding(r), program(dtype.Float32, kernel.NoReduction, scaled)
	k, err := codegen.Prepare(h, p)
	must(t, err)
	l := launchOf(p, r, []int{length})
	l.MayWait = true
	for range launches {
		must(t, k.Run(l))
	}
	must(t, h.batch.Send())
	return r.launches
}

func TestOnlyALongLoopOfSmallLaunchesIsBundled(t *testing.T) {
	eachLimits(t, func(t *testing.T, limits codegen.Limits) {
		for _, c := range []struct{ launches, length, sources, most int }{
			{500, 10, 1, 500}, {20000, 10, 2, 4000}, {20000, 1 << 20, 1, 20000},
		} {
			r := newRecorder(limits)
			if commands := loop(t, r, c.launches, c.length); len(r.sources) != c.sources || commands > c.most {
				t.Errorf("%+v took %d compiles and %d commands", c, len(r.sources), commands)
			}
			if r.argBytes > limits.ArgBytes {
				t.Errorf("%d bytes of arguments", r.argBytes)
			}
		}
	})
}

func TestARefusedBundleLosesNoLaunch(t *testing.T) {
	for stage, failure := range map[string]error{"build": errs.ErrBuild, "launch": codegen.ErrResources} {
		r, refused := newRecorder(gpuLimits), 0
		r.refuse = func(at string) error {
			if at == stage && refused < len(r.sources)-1 && strings.Contains(r.sources[len(r.sources)-1], "Tape") {
				refused++
				return failure
			}
			return nil
		}
		const launches = 20000
		if commands := loop(t, r, launches, 10); commands != launches || refused == 0 || refused > 8 {
			t.Errorf("with %d bundles refused at their %s, %d launches took %d commands", refused, stage, launches, commands)
		}
	}
}

func TestLaunchesOutliveAFailedSend(t *testing.T) {
	r := newRecorder(gpuLimits)
	h, p := newHolding(r), program(dtype.Float32, kernel.NoReduction, scaled)
	k, err := codegen.Prepare(h, p)
	must(t, err)
	l := launchOf(p, r, []int{10})
	l.MayWait = true
	for range 5 {
		must(t, k.Run(l))
	}
	r.refuse = func(string) error { return map[bool]error{true: errs.ErrDriver}[r.launches == 3] }
	if h.batch.Send() == nil {
		t.Error("the failure was lost")
	}
	r.refuse = func(string) error { return nil }
	if must(t, h.batch.Send()); r.launches != 5 {
		t.Errorf("%d of 5 launches ran", r.launches)
	}
}

// TestBatchesChangeNoBit runs a random chain of launches, each reading what earlier
// ones wrote, once alone and once in batches.
func TestBatchesChangeNoBit(t *testing.T) {
	const size, blocks = 1 << 11, 30
	blend := func(b *kerneltest.Builder) {
		b.Apply(op.Subtract, b.Apply(op.Multiply, b.Load(), b.Constant()), b.Apply(op.Sign, b.Load()))
	}
	programs := []*kernel.Program{program(dtype.Float32, kernel.NoReduction, blend), program(dtype.Float32, kernel.Mean, blend)}
	launches := 4000
	if testing.Short() {
		launches = 1800
	}
	enqueued := 0
	defer clapi.Intercept(func(fn clapi.Func, f *clapi.Frame) (uintptr, int32) {
		if fn == clapi.EnqueueNDRangeKernel {
			enqueued++
		}
		return f.Forward(fn)
	})()
	eachDisguise(t, func(t *testing.T, d disguised) {
		if !d.Device.Limits().Bundles {
			t.Skip("the driver is given no bundles")
		}
		d.limits.LaunchSteps = 0
		run := func(batched bool) (values []float32, commands int) {
			random, before := rand.New(rand.NewPCG(3, 4)), enqueued
			var memory []backend.Memory
			for range blocks {
				start := make([]float32, size)
				for i := range start {
					start[i] = random.Float32() - 0.5
				}
				memory = append(memory, upload(t, d.Device, start))
			}
			var kernels []backend.Kernel
			for _, p := range programs {
				k, err := d.Prepare(p)
				must(t, err)
				kernels = append(kernels, k)
			}
			pool := backend.NewPool(backendtest.NewCheckedAllocator(t, d), d.Info())
			defer pool.Trim()
			for range launches {
				which, picks := random.IntN(2), random.Perm(blocks)
				shape := []int{1 + random.IntN(8), 1 + random.IntN(size/8)}[max(0, random.IntN(2)-which):]
				l := &backend.Launch{Scratch: backend.Scratch{Pool: pool}, Shape: shape, Reduced: which, MayWait: batched}
				l.Out = randomOperand(random, memory[picks[0]], size, shape[:len(shape)-which], true)
				for _, pick := range picks[1:3] {
					l.Inputs = append(l.Inputs, randomOperand(random, memory[pick], size, shape, random.IntN(2) == 0))
				}
				l.Consts = []dtype.Bits{dtype.FromComplex(dtype.Float32, complex(random.Float64(), 0))}
				must(t, kernels[which].Run(l))
			}
			for _, block := range memory {
				values = append(values, download[float32](t, d.Device, block, size)...)
			}
			return values, enqueued - before
		}
		alone, _ := run(false)
		together, commands := run(true)
		if !slices.Equal(alone, together) {
			t.Error("the values differ")
		}
		if commands > launches*9/10 {
			t.Errorf("%d launches took %d commands", launches, commands)
		}
	})
}
