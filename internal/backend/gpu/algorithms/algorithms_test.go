package algorithms_test

import (
	"errors"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
)

// paper is a device that runs nothing, and on which one step fails.
type paper struct {
	codegen.Target
	limits  codegen.Limits
	sources []string
	// The step that brings stepsLeft to zero fails.
	stepsLeft, liveBlocks int
}

var errStep = errors.New("this step fails")

func (p *paper) step() error {
	if p.stepsLeft--; p.stepsLeft == 0 {
		return errStep
	}
	return nil
}

func (p *paper) Limits() codegen.Limits                { return p.limits }
func (p *paper) Entry(string) (codegen.Entry, error)   { return p, p.step() }
func (p *paper) MaxGroup() int                         { return p.limits.MaxGroup }
func (p *paper) Enqueue(_, _ []int, _ ...[]byte) error { return p.step() }
func (p *paper) Free(backend.Memory)                   { p.liveBlocks-- }

// Download gives a count that is not zero, so that a mask has positions to list.
func (p *paper) Download(count []byte, _ backend.Memory, _ int) error {
	count[0] = 9
	return p.step()
}

func (p *paper) Load(source string) (codegen.Module, error) {
	p.sources = append(p.sources, source)
	return p, p.step()
}

func (p *paper) Alloc(bytes int, _ backend.Kind) (backend.Memory, error) {
	if err := p.step(); err != nil {
		return backend.Memory{}, err
	}
	p.liveBlocks++
	return backend.Memory{Bytes: bytes}, nil
}

// runAll makes each request once, on about n elements.
func runAll(a *algorithms.Algorithms, p *paper, t dtype.DType, n int) []error {
	scratch, operand := backend.Scratch{Pool: p}, backend.Operand{Strides: []int{0, 1, 1}}
	return []error{
		a.Scan(backend.Scan{Scratch: scratch, Reduction: kernel.Sum, Type: t, Outer: 1, Length: n, Inner: 1}),
		a.Sort(backend.Sort{Scratch: scratch, Type: t, Rows: 1, Length: n, Positions: true}),
		a.Search(backend.Search{Type: t, Length: n, Count: n}),
		a.Scatter(backend.Scatter{Scratch: scratch, Type: t, Out: backend.Memory{Bytes: n * t.Size()}, Count: n}),
		a.MatMul(backend.MatMul{Scratch: scratch, Type: t, A: operand, B: operand, Batch: 1, M: n%200 + 1, N: 100, K: n}),
		a.Tally(backend.Tally{Type: dtype.Int64, Count: n, Bins: 100}),
	}
}

func TestEveryFailureIsReportedAndLeaksNothing(t *testing.T) {
	for name, profile := range profiles {
		for failing := 1; ; failing++ {
			p := &paper{limits: profile.limits, stepsLeft: failing}
			a, scratch := algorithms.New(p), backend.Scratch{Pool: p}
			_, err := a.Compact(backend.Compact{Scratch: scratch, Length: 1 << 20, Room: func(int) (backend.Dense, error) { return backend.Dense{}, p.step() }})
			_, selectErr := a.SelectRanks(backend.SelectRanks{Scratch: scratch, Type: dtype.Float32, Rows: 1, Length: 1 << 20, Ranks: []int{9}})
			_, addErr := a.ScatterAdd(backend.ScatterAdd{Scratch: scratch, Type: dtype.Float32, Length: 99, Count: 999})
			err = errors.Join(append(runAll(a, p, dtype.Float32, 100_099), err, selectErr, addErr,
				a.Sort(backend.Sort{Scratch: scratch, Type: dtype.Float32, Rows: 1, Length: 1 << 20, Positions: true}))...)
			if failed := p.stepsLeft <= 0; errors.Is(err, errStep) != failed || p.liveBlocks != 0 {
				t.Fatalf("%s, step %d: error %v, and %d live blocks", name, failing, err, p.liveBlocks)
			}
			if err == nil {
				break
			}
		}
	}
}

func TestNewShapesCompileNothing(t *testing.T) {
	for name, profile := range profiles {
		p := &paper{limits: profile.limits}
		a := algorithms.New(p)
		for _, n := range []int{1, 99, 100_000, 5 << 30} {
			results := runAll(a, p, dtype.Float32, n)
			must(t, errors.Join(results...))
			if len(p.sources) != len(results) {
				t.Fatalf("%s: %d builds after size %d, want %d", name, len(p.sources), n, len(results))
			}
		}
	}
}

func TestOnlyWideTypesNeedFP64(t *testing.T) {
	for name, profile := range profiles {
		for _, element := range dtype.All {
			p := &paper{limits: profile.limits}
			for _, err := range runAll(algorithms.New(p), p, element, 10) {
				if err != nil && !errors.Is(err, errs.ErrDType) {
					t.Fatal(err)
				}
			}
			if got := strings.Contains(strings.Join(p.sources, ""), "double"); got != dtype.NeedsFP64(element) {
				t.Errorf("%s, %s: source has double: %v", name, element, got)
			}
		}
	}
}

func TestSmallDevicesGetNoLocalMemory(t *testing.T) {
	for _, limits := range []codegen.Limits{
		{GPU: true, ComputeUnits: 2, MaxGroup: 128, LocalBytes: 32 << 10},
		{GPU: true, ComputeUnits: 2, MaxGroup: 256, LocalBytes: 16 << 10},
	} {
		p := &paper{limits: limits}
		must(t, errors.Join(runAll(algorithms.New(p), p, dtype.Float32, 100_099)...))
		if strings.Contains(strings.Join(p.sources, ""), "__local") {
			t.Errorf("%+v: source uses local memory", limits)
		}
	}
}

func TestFactorizationsInDisguise(t *testing.T) {
	withTiles(t, func(r *rig) {
		backendtest.RunFactorize(r.TB.(*testing.T), disguised{r.Algorithms, rest{r.hardware}})
	})
}

// Methods that are embedded less deeply win.
type (
	rest      struct{ backend.Backend }
	disguised struct {
		*algorithms.Algorithms
		rest
	}
)

// The whole contract, in every type, on the kernels of each profile.
func TestContractInDisguise(t *testing.T) {
	if !stress {
		t.Skip("set NDBRIDGE_STRESS=1")
	}
	eachProfile(t, func(r *rig) { backendtest.RunPrimitives(r.TB.(*testing.T), disguised{r.Algorithms, rest{r.hardware}}) })
}
