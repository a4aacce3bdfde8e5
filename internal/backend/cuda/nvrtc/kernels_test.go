package nvrtc_test

import (
	"fmt"
	"strings"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cuda/nvrtc"
	"ndbridge/internal/backend/gpu/algorithms"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/kernel/kerneltest"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// dryRun is a GPU that compiles every kernel, and has no memory to run one in.
type dryRun struct {
	*testing.T
	compiler *nvrtc.Compiler
	compiled int
}

// newDryRun stops at PTX, as for a GPU that NVRTC does not know, which is quicker.
func newDryRun(t *testing.T) *dryRun {
	compiler(t)
	c, err := nvrtc.New(13000, 990)
	if err != nil {
		t.Fatal(err)
	}
	d := &dryRun{T: t, compiler: c}
	t.Cleanup(func() {
		if d.compiled == 0 {
			t.Error("nothing was compiled")
		}
	})
	return d
}

func (d *dryRun) Limits() codegen.Limits {
	return codegen.Limits{GPU: true, ComputeUnits: 132, MaxGroup: 1024, LocalBytes: 48 << 10, ArgBytes: 4096, Hopper: true, Bundles: true}
}

// Load fails the test, since the caller would fall back on a plainer kernel.
func (d *dryRun) Load(source string) (codegen.Module, error) {
	d.Helper()
	if _, err := d.compiler.CompileOpenCL(source); err != nil {
		d.Errorf("%.3000s", err)
	}
	d.compiled++
	return d, nil
}

func (d *dryRun) Entry(string) (codegen.Entry, error)        { return d, nil }
func (d *dryRun) MaxGroup() int                              { return 1024 }
func (d *dryRun) Enqueue(_, _ []int, _ ...[]byte) error      { return nil }
func (d *dryRun) Upload(backend.Memory, int, []byte) error   { return nil }
func (d *dryRun) Download([]byte, backend.Memory, int) error { return nil }
func (d *dryRun) Free(backend.Memory)                        {}
func (d *dryRun) Alloc(bytes int, kind backend.Kind) (backend.Memory, error) {
	return backend.Memory{Bytes: bytes, Kind: kind}, nil
}

func (d *dryRun) must(err error) {
	d.Helper()
	if err != nil {
		d.Error(err)
	}
}

func TestEveryOperationAndCastCompiles(t *testing.T) {
	var l clmath.Library
	var text strings.Builder
	define := func(result dtype.DType, params, expression string) {
		fmt.Fprintf(&text, "%s f%d(%s) { return %s; }\n", clmath.Type(result), text.Len(), params, expression)
	}
	for _, t := range dtype.All {
		params := fmt.Sprintf("%s x, %[1]s y, %[1]s z, uchar truth", clmath.Type(t))
		for o := range op.Count {
			if args := []string{"x", "y", "z"}[:o.Row().Arity]; o.Runs(t) {
				if o == op.Where {
					args[0] = "truth"
				}
				define(o.Yields(t), params, l.Apply(o, t, args...))
			}
		}
		for _, to := range dtype.All {
			define(to, params, l.Cast(t, to, "x"))
		}
	}
	_, _ = newDryRun(t).Load(l.Source() + text.String())
}

func (d *dryRun) launch(p *kernel.Program, reduced int, shape ...int) {
	d.Helper()
	dense := layout.Dense(shape, nil).Strides
	l := &backend.Launch{Scratch: backend.Scratch{Pool: d}, Shape: shape, Reduced: reduced}
	l.Out.Strides, l.Consts = dense, make([]dtype.Bits, kernel.MaxConsts)
	if p.Reduction != kernel.NoReduction {
		l.Out.Strides = layout.Dense(shape[:len(shape)-reduced], nil).Strides
	}
	for range kernel.MaxInputs {
		l.Inputs = append(l.Inputs, backend.Operand{Strides: dense})
	}
	k, err := codegen.Prepare(d, p)
	d.must(err)
	d.must(k.Run(l))
}

func TestEveryFormOfProgramCompiles(t *testing.T) {
	d := newDryRun(t)
	scaled := func(t dtype.DType, r kernel.Reduction) *kernel.Program {
		return &kerneltest.Build(t, r, func(b *kerneltest.Builder) { b.Apply(op.Multiply, b.Load(), b.Constant()) }).Program
	}
	for _, t := range []dtype.DType{dtype.Int8, dtype.Float32, dtype.Complex64, dtype.Complex128} {
		d.launch(scaled(t, kernel.NoReduction), 0, 1000)
	}
	d.launch(scaled(dtype.Complex64, kernel.NoReduction), 0, 10, 100)
	d.launch(scaled(dtype.Uint16, kernel.NoReduction), 0, 2, 3, 4, 5, 6, 7) // with its parameters in a buffer
	for r, t := range map[kernel.Reduction]dtype.DType{
		kernel.Sum: dtype.Complex128, kernel.Prod: dtype.Complex64, kernel.Min: dtype.Int64, kernel.ArgMax: dtype.Float32,
	} {
		d.launch(scaled(t, r), 1, 10, 1000)
	}
	d.launch(scaled(dtype.Float64, kernel.Prod), 1, 10, 1000)

	const f = dtype.Float32
	load, greatest := kernel.Instr{Code: kernel.Load, Type: f}, kernel.Instr{Code: kernel.Reduce, Type: f, Reduction: kernel.Max, Slot: 1}
	subtract := kernel.Instr{Code: kernel.Apply, Type: f, Op: op.Subtract, Args: [3]kernel.Value{0, 1}}
	d.launch(&kernel.Program{Instrs: []kernel.Instr{load, greatest, subtract}}, 1, 10, 1000)
	d.launch(&kernel.Program{Instrs: []kernel.Instr{load, greatest}, Trailing: 1, Reduction: kernel.Sum}, 1, 10, 1000)
	d.launch(&kernel.Program{Instrs: []kernel.Instr{load, {Code: kernel.Store, Type: f, Slot: 1}}, Trailing: 1}, 0, 1000)
	d.launch(&kernel.Program{Instrs: []kernel.Instr{{Code: kernel.Position, Type: dtype.Int64}, {Code: kernel.Gather, Type: f, Slot: 1}}}, 0, 1000)
}

func TestEveryAlgorithmCompiles(t *testing.T) {
	d := newDryRun(t)
	a, scratch, strided := algorithms.New(d), backend.Scratch{Pool: d}, backend.Operand{Strides: []int{0, 500, 1}}
	for _, t := range []dtype.DType{dtype.Int64, dtype.Float32, dtype.Complex128} {
		d.must(a.Scan(backend.Scan{Scratch: scratch, Type: t, Reduction: kernel.Prod, Outer: 1, Length: 1 << 20, Inner: 1}))
		d.must(a.MatMul(backend.MatMul{Scratch: scratch, Type: t, A: strided, B: strided, Batch: 1, M: 500, N: 500, K: 500}))
	}
	for _, t := range []dtype.DType{dtype.Int8, dtype.Float64} {
		d.must(a.Sort(backend.Sort{Scratch: scratch, Type: t, Rows: 1, Length: 1 << 22}))
		_, err := a.SelectRanks(backend.SelectRanks{Scratch: scratch, Type: t, Rows: 1, Length: 1 << 22, Ranks: []int{5}})
		d.must(err)
		d.must(a.Search(backend.Search{Type: t, Length: 1000, Count: 1000}))
	}
	d.must(a.Scatter(backend.Scatter{Scratch: scratch, Type: dtype.Complex128, Count: 1000}))
	d.must(a.FFT(backend.FFT{Scratch: scratch, Type: dtype.Complex64, Outer: 1, Length: 48, Inner: 1}))
	d.must(a.FFT(backend.FFT{Scratch: scratch, Type: dtype.Complex128, Outer: 1, Length: 8, Inner: 1}))
	d.must(a.LU(backend.LU{Type: dtype.Complex64, Batch: 1, N: 100}))
	d.must(a.Cholesky(backend.Cholesky{Type: dtype.Float64, Batch: 1, N: 100}))
	d.must(a.Sort(backend.Sort{Scratch: scratch, Type: dtype.Float32, Rows: 1, Length: 1 << 22, Positions: true}))
	d.must(a.Tally(backend.Tally{Type: dtype.Int64, Count: 1000, Bins: 10}))
	_, err := a.Compact(backend.Compact{Scratch: scratch, Length: 1000})
	d.must(err)
	for _, stencil := range []backend.Stencil{
		{Op: backend.StencilSum, Type: dtype.Float64}, {Op: backend.StencilMax, Type: dtype.Int8}, {Op: backend.StencilRank, Type: dtype.Float32},
	} {
		stencil.Scratch, stencil.Shape, stencil.Strides, stencil.Offsets = scratch, []int{9}, []int{1}, []int{0, 1, 2}
		d.must(a.Stencil(stencil))
	}
	d.must(a.Resample(backend.Resample{
		Scratch: scratch, Type: dtype.Float32, PointType: dtype.Float64, InType: dtype.Uint8, In: strided,
		OutShape: []int{9, 9}, InShape: []int{1, 9, 9}, Orders: []int{0, 3, 4}, Affine: &backend.Affine{},
	}))
	d.must(a.Label(backend.Label{Scratch: scratch, Length: 1000, Gaps: []int{1, 10}}))
	d.must(a.RandomWords(backend.RandomWords{Count: 1000}))
	d.must(a.RandomNormals(backend.RandomNormals{Type: dtype.Float64, Count: 1000}))
	d.must(a.MatMul(backend.MatMul{Scratch: scratch, Type: dtype.Float64, A: strided, B: strided, Batch: 1, M: 500, N: 500, K: 500}))
	d.must(a.Sort(backend.Sort{Scratch: scratch, Type: dtype.Int64, Rows: 1, Length: 1 << 23}))
	for _, t := range []dtype.DType{dtype.Int64, dtype.Complex64} {
		_, err = a.ScatterAdd(backend.ScatterAdd{Scratch: scratch, Type: t, Length: 10, Count: 1000})
		d.must(err)
	}
}
