package algorithms_test

import (
	"errors"
	"regexp"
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
	"ndbridge/internal/kernel"
)

var tunedKernel = regexp.MustCompile(`(scan|sort|merge|multiply|tally|spread)_(tiles|strips)`)

// fussy is a device that refuses the tuned kernels at one stage.
type fussy struct {
	codegen.Target
	stage    string
	refusals int
}

type (
	fussyModule struct {
		codegen.Module
		*fussy
	}
	refusedEntry struct {
		codegen.Entry
		*fussy
	}
)

func (f *fussy) refuses(stage, text string) bool {
	refused := stage == f.stage && tunedKernel.MatchString(text)
	if refused {
		f.refusals++
	}
	return refused
}

func (f *fussy) Load(source string) (codegen.Module, error) {
	if f.refuses("build", source) {
		return nil, errs.ErrBuild
	}
	module, err := f.Target.Load(source)
	return fussyModule{module, f}, err
}

func (m fussyModule) Entry(name string) (codegen.Entry, error) {
	if m.refuses("entry", name) {
		return nil, codegen.ErrResources
	}
	entry, err := m.Module.Entry(name)
	if m.stage == "launch" && tunedKernel.MatchString(name) {
		entry = refusedEntry{entry, m.fussy}
	}
	return entry, err
}

func (e refusedEntry) Enqueue(_, _ []int, _ ...[]byte) error {
	e.refusals++
	return codegen.ErrResources
}

func TestPlainKernelsStandInForRefusedOnes(t *testing.T) {
	for name, tuned := range map[string]int{"gpu": 4, "cpu": 1} {
		for _, stage := range []string{"build", "entry", "launch"} {
			p := &paper{limits: profiles[name].limits}
			f := &fussy{Target: p, stage: stage}
			a := algorithms.New(f)
			for range 2 {
				must(t, errors.Join(runAll(a, p, dtype.Float32, 10_099)...))
			}
			if f.refusals != tuned || p.liveBlocks != 0 {
				t.Errorf("%s, %s: %d refusals, want %d; %d live blocks", name, stage, f.refusals, tuned, p.liveBlocks)
			}
		}
	}
}

func TestMergingStandsInForARefusedRadixSort(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		as := profiles["gpu"]
		as.Target = d
		f := &fussy{Target: &as, stage: "build"}
		r := newRig(t, d, f, backendtest.NewCheckedAllocator(t, d))
		values := generate(1<<15, func() int8 { return int8(r.random.Uint32()) })
		// The radix sort is refused for values and for positions, and then the tiled merge.
		if checkRows(r, dtype.Int8, values, len(values), false); f.refusals != 3 {
			t.Errorf("%d refusals, want 3", f.refusals)
		}
	})
}

func TestAProductIsRightAfterARefusal(t *testing.T) {
	cltest.Each(t, func(t *testing.T, d *opencl.Device) {
		as := profiles["gpu"]
		as.Target = d
		f := &fussy{Target: &as, stage: "build"}
		r := newRig(t, d, f, backendtest.NewCheckedAllocator(t, d))
		if checkProduct(r, dtype.Float32, [4]int{2, 70, 65, 30}, r.smallInteger); f.refusals != 1 {
			t.Errorf("%d refusals, want 1", f.refusals)
		}
	})
}

// launchCounter counts the launches of each kernel.
type launchCounter struct {
	paper
	launches map[string]int
}

type countedEntry struct {
	*launchCounter
	name string
}

func (c *launchCounter) Load(string) (codegen.Module, error)      { return c, nil }
func (c *launchCounter) Entry(name string) (codegen.Entry, error) { return countedEntry{c, name}, nil }

func (e countedEntry) Enqueue(_, _ []int, _ ...[]byte) error {
	e.launches[strings.TrimRight(e.name, "_0123456789")]++
	return nil
}

func TestLaunchesAreBounded(t *testing.T) {
	const units, n = 24, 1 << 30
	c := &launchCounter{launches: map[string]int{}}
	c.limits = codegen.Limits{GPU: true, ComputeUnits: units, MaxGroup: 256, LocalBytes: 32 << 10, LaunchSteps: codegen.WatchdogSteps}
	a, scratch, operand := algorithms.New(c), backend.Scratch{Pool: c}, backend.Operand{Strides: []int{0, 1, 1}}
	check := func(kernel string, steps int, err error) {
		t.Helper()
		if least := steps / (units * codegen.WatchdogSteps); err != nil || c.launches[kernel] < least || least < 2 {
			t.Errorf("%s took %d launches, want at least %d; %v", kernel, c.launches[kernel], least, err)
		}
		clear(c.launches)
	}
	multiply := func(m, n, k int) error {
		return a.MatMul(backend.MatMul{Scratch: scratch, Type: dtype.Float32, A: operand, B: operand, Batch: 1, M: m, N: n, K: k})
	}
	const moves = 2 * n * codegen.MemorySteps
	check("multiply_tiles", 1<<39, multiply(1<<13, 1<<13, 1<<13))
	check("multiply_tiles", 1<<44/2, multiply(1<<12, 1<<12, 1<<20)) // a unit takes two of the deepest tiles
	check("multiply_elements", moves, multiply(1, 1<<15, 1<<15))
	check("sort_tiles", moves, a.Sort(backend.Sort{Scratch: scratch, Type: dtype.Float32, Rows: n >> 16, Length: 1 << 16}))
	check("spread_tiles", 4*moves, a.Sort(backend.Sort{Scratch: scratch, Type: dtype.Float32, Rows: 1, Length: n}))
	check("tally_tiles", moves, a.Tally(backend.Tally{Type: dtype.Int64, Count: n, Bins: 100}))
	check("search", 30*n*codegen.MemorySteps, a.Search(backend.Search{Type: dtype.Float32, Length: n, Count: n}))
	check("scatter", moves, a.Scatter(backend.Scatter{Type: dtype.Float32, Count: n, Distinct: true}))
	for name, inner := range map[string]int{"scan_tiles": 1, "scan_columns": 1 << 16} {
		check(name, moves, a.Scan(backend.Scan{Scratch: scratch, Reduction: kernel.Sum, Type: dtype.Float32, Outer: 1, Length: n / inner, Inner: inner}))
	}
}
