package codegen_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
)

var (
	gpuLimits = codegen.Limits{GPU: true, ComputeUnits: 4, MaxGroup: 1024, LocalBytes: 32 << 10, ArgBytes: 1024, Bundles: true}
	cpuLimits = codegen.Limits{ComputeUnits: 2, MaxGroup: 4096, LocalBytes: 32 << 10, ArgBytes: 1024, Bundles: true}
)

// recorder is a target and an allocator that only notes what it is asked.
type recorder struct {
	codegen.Target
	limits                                 codegen.Limits
	maxGroup                               int
	sources                                []string
	blocks, launches, argBytes, groupItems int
	// refuse gives the error of a build or a launch.
	refuse func(stage string) error
}

func newRecorder(limits codegen.Limits) *recorder {
	return &recorder{limits: limits, maxGroup: limits.MaxGroup, refuse: func(string) error { return nil }}
}

func (r *recorder) Limits() codegen.Limits                   { return r.limits }
func (r *recorder) Upload(backend.Memory, int, []byte) error { return nil }
func (r *recorder) Entry(string) (codegen.Entry, error)      { return r, nil }
func (r *recorder) MaxGroup() int                            { return r.maxGroup }
func (r *recorder) Free(backend.Memory)                      {}

func (r *recorder) Alloc(bytes int, _ backend.Kind) (backend.Memory, error) {
	r.blocks++
	return backend.Memory{Handle: uintptr(r.blocks), Bytes: bytes}, nil
}

func (r *recorder) Load(source string) (codegen.Module, error) {
	r.sources = append(r.sources, source)
	return r, r.refuse("build")
}

func (r *recorder) Enqueue(_, local []int, args ...[]byte) error {
	if err := r.refuse("launch"); err != nil {
		return err
	}
	bytes := 0
	for _, arg := range args {
		bytes += len(arg)
	}
	r.launches++
	r.argBytes, r.groupItems = max(r.argBytes, bytes), max(r.groupItems, local[0])
	return nil
}

// run launches a program over C-order shapes.
func (r *recorder) run(t *testing.T, p *kernel.Program, shapes ...[]int) {
	t.Helper()
	k, err := codegen.Prepare(r, p)
	must(t, err)
	pool := backendtest.NewCheckedAllocator(t, r)
	for i, shape := range shapes {
		l := launchOf(p, pool, shape)
		for slot := range l.Inputs {
			l.Inputs[slot].Offset = i
		}
		for slot := range l.Consts {
			l.Consts[slot][0] += uint64(i)
		}
		must(t, k.Run(l))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachLimits(t *testing.T, test func(*testing.T, codegen.Limits)) {
	t.Run("gpu", func(t *testing.T) { test(t, gpuLimits) })
	t.Run("cpu", func(t *testing.T) { test(t, cpuLimits) })
}

func TestNewArgumentsCompileNothing(t *testing.T) {
	eachLimits(t, func(t *testing.T, limits codegen.Limits) {
		for _, c := range []struct {
			reduction kernel.Reduction
			shapes    [][]int
		}{
			{kernel.NoReduction, [][]int{{1}, {8}, {1001}, {1 << 33}}},
			{kernel.NoReduction, [][]int{{2, 3}, {1 << 20, 1 << 14}, {5, 6, 7, 8}}},
			{kernel.Sum, [][]int{{1, 1}, {1, 1 << 33}, {1 << 33, 3}, {5, 6, 7, 8}}},
			{kernel.ArgMax, [][]int{{1, 8}, {1, 1 << 33}, {1000, 1000}}},
		} {
			r := newRecorder(limits)
			r.run(t, program(dtype.Float32, c.reduction, kerneltest.Chain), c.shapes...)
			if len(r.sources) != 1 {
				t.Errorf("shapes %v compiled %d kernels, want 1", c.shapes, len(r.sources))
			}
		}
	})
}

func TestSmallReductionIsOneLaunch(t *testing.T) {
	eachLimits(t, func(t *testing.T, limits codegen.Limits) {
		for _, shape := range [][]int{{1, 1}, {1, 4096}, {100, 100}, {1 << 20, 3}} {
			r := newRecorder(limits)
			r.run(t, program(dtype.Float32, kernel.Sum, kerneltest.Copy), shape)
			if r.launches != 1 || r.blocks != 0 {
				t.Errorf("shape %v took %d launches and %d blocks, want 1 and 0", shape, r.launches, r.blocks)
			}
		}
	})
}

func TestOnlyFP64ProgramsMentionDouble(t *testing.T) {
	eachLimits(t, func(t *testing.T, limits codegen.Limits) {
		for _, d := range dtype.All {
			r := newRecorder(limits)
			r.run(t, program(d, kernel.NoReduction, kerneltest.Copy), []int{5}, []int{5, 5})
			if d.Is(dtype.Inexact) && d != dtype.Float16 {
				r.run(t, program(d, kernel.Sum, kerneltest.Chain), []int{5, 5})
			}
			if d.Is(dtype.Real) && d != dtype.Float16 {
				r.run(t, program(d, kernel.ArgMin, scaled), []int{5, 5})
			}
			for _, source := range r.sources {
				want := dtype.NeedsFP64(d)
				if strings.Contains(source, "double") != want || strings.Contains(source, "cl_khr_fp64") != want {
					t.Errorf("wrong use of fp64 for %v:\n%s", d, source)
				}
			}
		}
	})
}

func TestLaunchesKeepWithinLimits(t *testing.T) {
	for argBytes := 256; argBytes <= 4096; argBytes += 24 {
		limits := gpuLimits
		limits.ArgBytes = argBytes
		r := newRecorder(limits)
		r.maxGroup = 48
		for _, write := range []func(*kerneltest.Builder){kerneltest.Copy, largest} {
			r.run(t, program(dtype.Complex128, kernel.NoReduction, write), []int{5}, []int{5, 5})
			r.run(t, program(dtype.Float64, kernel.ArgMax, write), []int{5, 5})
		}
		r.run(t, program(dtype.Int8, kernel.NoReduction, kerneltest.Copy), slices.Repeat([]int{2, 1}, 32))
		if r.argBytes > argBytes || r.groupItems > r.maxGroup {
			t.Fatalf("%d bytes of arguments and groups of %d, with limits %d and %d",
				r.argBytes, r.groupItems, argBytes, r.maxGroup)
		}
	}
}

func TestLongWorkIsCutIntoLaunches(t *testing.T) {
	const n = 1 << 32
	limits := gpuLimits
	limits.LaunchSteps = codegen.WatchdogSteps
	least := n * codegen.MemorySteps / (limits.ComputeUnits * limits.LaunchSteps)
	for reduction, shapes := range map[kernel.Reduction][][]int{
		kernel.NoReduction: {{n}, {n >> 8, 1 << 8}},
		kernel.Sum:         {{1, n}, {n >> 2, 4}},
	} {
		for _, shape := range shapes {
			r := newRecorder(limits)
			if r.run(t, program(dtype.Float32, reduction, kerneltest.Copy), shape); r.launches < least {
				t.Errorf("shape %v took %d launches, want at least %d", shape, r.launches, least)
			}
		}
	}
}

func TestARefusedKernelGivesWayToAPlainerOne(t *testing.T) {
	for stage, refusal := range map[string]error{"build": errs.ErrBuild, "launch": codegen.ErrResources} {
		for tries, group := range map[int]int{2: 32, 3: 1} {
			r := newRecorder(gpuLimits)
			r.refuse = func(at string) error {
				return map[bool]error{true: refusal}[at == stage && len(r.sources) < tries]
			}
			r.run(t, program(dtype.Float32, kernel.Sum, kerneltest.Copy), []int{1, 100}, []int{1, 100_000})
			if len(r.sources) != tries || r.groupItems != group {
				t.Errorf("%s: %d builds and groups of %d, want %d and %d", stage, len(r.sources), r.groupItems, tries, group)
			}
		}
	}
}

func TestWorkThatHasStartedIsNotRepeated(t *testing.T) {
	limits := gpuLimits
	limits.LaunchSteps = 1
	r, p := newRecorder(limits), program(dtype.Float32, kernel.NoReduction, kerneltest.Add)
	r.refuse = func(string) error { return map[bool]error{true: codegen.ErrResources}[r.launches == 1] }
	k, err := codegen.Prepare(r, p)
	must(t, err)
	if err := k.Run(launchOf(p, r, []int{1 << 20})); !errors.Is(err, codegen.ErrResources) || len(r.sources) != 1 {
		t.Errorf("got %v after %d builds, want the refusal after one", err, len(r.sources))
	}
}

// hostCases are launches whose cost is all on the host.
var hostCases = []benchmarkCase{
	{name: "flat", write: kerneltest.Add, shape: []int{8}},
	{name: "strided", write: kerneltest.Add, shape: []int{8, 8}},
	{name: "reduction", reduction: kernel.Sum, write: kerneltest.Copy, shape: []int{1, 8}},
}

func (c benchmarkCase) planner(t testing.TB) func() {
	r, p := newRecorder(gpuLimits), program(dtype.Float32, c.reduction, c.write)
	k, err := codegen.Prepare(r, p)
	must(t, err)
	l := launchOf(p, r, c.shape)
	return func() {
		if err := k.Run(l); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRunAllocatesNothing(t *testing.T) {
	for _, c := range hostCases {
		if n := testing.AllocsPerRun(10, c.planner(t)); n != 0 {
			t.Errorf("a %s launch makes %v allocations", c.name, n)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, c := range hostCases {
		b.Run(c.name, func(b *testing.B) {
			for run := c.planner(b); b.Loop(); {
				run()
			}
		})
	}
}
