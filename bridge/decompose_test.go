package bridge_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
)

func ExampleEigh() {
	a := bridge.FromSliceOn(bridge.CPU(), []float64{2, 1, 1, 2}, 2, 2)
	values, vectors := bridge.Eigh(a)
	fmt.Printf("%.0f %.3f\n", values, vectors.Abs())
	// Output: [1 3] [[0.707 0.707] [0.707 0.707]]
}

func ExampleEigValues() {
	quarterTurn := bridge.FromSliceOn(bridge.CPU(), []float64{0, -1, 1, 0}, 2, 2)
	fmt.Printf("%g\n", bridge.EigValues(quarterTurn))
	// Output: [(0+1i) (0-1i)]
}

func ExamplePinv() {
	x := bridge.FromSliceOn(bridge.CPU(), []float64{1, 0, 1, 1, 1, 2}, 3, 2)
	y := bridge.FromSliceOn(bridge.CPU(), []float64{1, 3, 5})
	fmt.Printf("%.1f\n", bridge.Pinv(x, -1).MatMul(y))
	// Output: [1.0 2.0]
}

// noise is seeded, and in no particular layout.
func noise(s *bridge.Scope, d *bridge.Device, t bridge.DType, shape ...int) *bridge.Array {
	g := bridge.NewGenerator(cpu, 1)
	backwards := slices.Clone(shape)
	slices.Reverse(backwards)
	x := s.Own(g.Normal(0, 1, backwards...))
	if t == bridge.Complex64 || t == bridge.Complex128 {
		x = x.Add(s.Own(g.Normal(0, 1, backwards...)).Multiply(1i))
	}
	return x.AsType(t).To(d).Transpose()
}

func adjoint(a *bridge.Array) *bridge.Array { return a.SwapAxes(-1, -2).Conj() }

// wantNear computes on the cpu, which spares the other devices a kernel for each check.
func wantNear(t *testing.T, got, expected *bridge.Array) {
	t.Helper()
	tolerance := 1e-10
	if got.DType() == bridge.Float32 || got.DType() == bridge.Complex64 {
		tolerance = 2e-3
	}
	near, err := bridge.Item[bool](got.To(cpu).Subtract(expected.To(cpu)).Abs().Less(tolerance).All())
	if must(t, err); !near || !slices.Equal(got.Shape(), expected.Shape()) {
		t.Errorf("got %+v, want %+v", got, expected)
	}
}

func wantOrthonormal(t *testing.T, s *bridge.Scope, columns *bridge.Array, count int) {
	t.Helper()
	gram := adjoint(columns).MatMul(columns)
	wantNear(t, gram, s.Own(cpu.Eye(count, count, 0, bridge.Float64)).BroadcastTo(gram.Shape()...))
}

// eachMatrix runs a test on the types that a device decomposes, and brings results to the cpu.
func eachMatrix(t *testing.T, shapes [][]int, test func(t *testing.T, s *bridge.Scope, a *bridge.Array, home func(*bridge.Array) *bridge.Array)) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		for _, of := range []bridge.DType{bridge.Float32, bridge.Float64} {
			for _, shape := range shapes {
				if !d.FP64() && of == bridge.Float64 {
					continue
				}
				t.Run(fmt.Sprint(of, shape), func(t *testing.T) {
					s := scoped(t)
					test(t, s, noise(s, d, of, shape...), func(result *bridge.Array) *bridge.Array {
						if must(t, result.Err()); result.Device() != d || result.DType().Size()%of.Size() != 0 {
							t.Errorf("the result is %v", result)
						}
						return result.To(cpu)
					})
				})
			}
		}
	})
}

var (
	squares    = [][]int{{1, 1}, {2, 3, 5, 5}, {70, 70}, {0, 0}, {0, 3, 3}}
	rectangles = append([][]int{{7, 3}, {300, 2, 4}, {40, 9}, {9, 40}, {3, 0}, {0, 3}}, squares...)
)

func lastTwo(a *bridge.Array) (rows, columns int) {
	return a.Shape()[a.Rank()-2], a.Shape()[a.Rank()-1]
}

func TestQR(t *testing.T) {
	eachMatrix(t, rectangles, func(t *testing.T, s *bridge.Scope, a *bridge.Array, home func(*bridge.Array) *bridge.Array) {
		m, n := lastTwo(a)
		for size, count := range map[bridge.FactorSize]int{bridge.ReducedFactors: min(m, n), bridge.CompleteFactors: m} {
			q, r := bridge.QR(a, size)
			q, r = home(q), home(r)
			wantNear(t, q.MatMul(r), a)
			wantNear(t, r, r.Triu(0))
			wantOrthonormal(t, s, q, count)
		}
	})
}

func TestSVD(t *testing.T) {
	eachMatrix(t, rectangles, func(t *testing.T, s *bridge.Scope, a *bridge.Array, home func(*bridge.Array) *bridge.Array) {
		m, n := lastTwo(a)
		k := min(m, n)
		for size, counts := range map[bridge.FactorSize][2]int{bridge.ReducedFactors: {k, k}, bridge.CompleteFactors: {m, n}} {
			u, values, vh := bridge.SVD(a, size)
			u, values, vh = home(u), home(values), home(vh)
			first := bridge.Span(0, k)
			wantNear(t, u.Index(bridge.Ellipsis, first).Multiply(values.ExpandDims(-2)).MatMul(vh.Index(bridge.Ellipsis, first, bridge.All())), a)
			wantOrthonormal(t, s, u, counts[0])
			wantOrthonormal(t, s, adjoint(vh), counts[1])
			wantNear(t, home(bridge.SVDValues(a)), values.Abs().Sort(-1, bridge.Descending))
		}
	})
}

func TestEighReadsTheLowerTriangle(t *testing.T) {
	eachMatrix(t, squares, func(t *testing.T, s *bridge.Scope, a *bridge.Array, home func(*bridge.Array) *bridge.Array) {
		lower := a.To(cpu).Tril(0)
		spoiled := lower.Add(lower.Add(math.NaN()).Triu(1)).To(a.Device())
		values, vectors := bridge.Eigh(spoiled)
		values, vectors = home(values), home(vectors)
		wantNear(t, vectors.Multiply(values.ExpandDims(-2)).MatMul(adjoint(vectors)), lower.Add(adjoint(lower.Tril(-1))))
		wantOrthonormal(t, s, vectors, a.Shape()[a.Rank()-1])
		wantNear(t, home(bridge.EighValues(spoiled)), values.Sort(-1, bridge.Ascending))
	})
}

func TestEig(t *testing.T) {
	eachMatrix(t, squares, func(t *testing.T, _ *bridge.Scope, a *bridge.Array, home func(*bridge.Array) *bridge.Array) {
		values, vectors := bridge.Eig(a)
		values, vectors = home(values), home(vectors)
		wantNear(t, a.To(cpu).MatMul(vectors), vectors.Multiply(values.ExpandDims(-2)))
		wantNear(t, bridge.VectorNorm(vectors, 2, -2), values.Real().Multiply(0).Add(1))
		wantNear(t, values.Sum(-1).Real(), a.To(cpu).Diagonal(0).Sum(-1))
		wantNear(t, home(bridge.EigValues(a)).Abs().Sort(-1, bridge.Ascending), values.Abs().Sort(-1, bridge.Ascending))
	})
}

func TestWhatFollowsFromSingularValues(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s := scoped(t)
		// The second has rank one, and the singular value 5√5.
		a := s.Own(bridge.FromSliceOn(d, []float32{0, 3, 4, 0, 0, 0, 3, 4, 6, 8, 0, 0}, 2, 3, 2))
		vector := func(values ...float32) *bridge.Array { return s.Own(bridge.FromSliceOn(cpu, values)) }
		root := float32(5 * math.Sqrt(5))
		for _, a := range []*bridge.Array{a, a.Multiply(0.6 + 0.8i)} {
			wantNear(t, bridge.MatrixNorm(a, 2), vector(4, root))
			wantNear(t, bridge.MatrixNorm(a, -2), vector(3, 0))
			wantNear(t, bridge.NuclearNorm(a), vector(7, root))
			want(t, bridge.MatrixRank(a, -1), []int64{2, 1})
		}
		want(t, bridge.MatrixRank(a, 0.8), []int64{1, 1})
		wantNear(t, bridge.Pinv(a, -1).Ravel(), vector(0, 1./4, 0, 1./3, 0, 0, 3./125, 6./125, 0, 4./125, 8./125, 0))
	})
}

func TestComplexMatricesGiveTheirValues(t *testing.T) {
	s := scoped(t)
	a := s.Own(bridge.FromSliceOn(cpu, []complex128{2 + 9i, 99, 1i, 2}, 2, 2))
	wantNear(t, bridge.EighValues(a), s.Own(bridge.FromSliceOn(cpu, []float64{1, 3})))
	b := noise(s, cpu, bridge.Complex128, 3, 6, 4)
	wantNear(t, bridge.SVDValues(b).Square().Flip(-1), bridge.EighValues(adjoint(b).MatMul(b)))
}

func TestDecompositionsRefuse(t *testing.T) {
	s := scoped(t)
	a := s.Own(bridge.FromSliceOn(cpu, []int{1, 2, 3, 4}, 2, 2))
	wantError(t, bridge.SVDValues(a.Ravel()).Err(), bridge.ErrShape, "svdvals: the array has 1 dimensions")
	wantError(t, bridge.EigValues(a.Reshape(1, 4)).Err(), bridge.ErrShape, "must be square")
	wantError(t, bridge.EighValues(a.Reshape(1, 4)).Err(), bridge.ErrShape, "must be square")
	wantError(t, bridge.NuclearNorm(a.Divide(0)).Err(), bridge.ErrValue, "not finite")
	wantError(t, bridge.MatrixRank(a, math.NaN()).Err(), bridge.ErrValue, "NaN")
	u, values, vh := bridge.SVD(a.Multiply(1i), bridge.ReducedFactors)
	for _, result := range []*bridge.Array{u, values, vh} {
		wantError(t, result.Err(), bridge.ErrUnsupported, "svd: gonum's LAPACK does not take complex128")
	}
}

func TestADecompositionCountsItsTransfers(t *testing.T) {
	d, s := openCL(t).WithoutFP64(), scoped(t)
	a := s.Own(bridge.FromSliceOn(d, []int32{1, 2, 3, 4}, 2, 2))
	var values *bridge.Array
	uploads := counted(backend.Uploads, func() {
		if downloads := counted(backend.Downloads, func() { values, _ = bridge.Eig(a) }); downloads != 1 {
			t.Errorf("%d downloads", downloads)
		}
	})
	if uploads != 2 || values.DType() != bridge.Complex64 {
		t.Errorf("%d uploads made %v", uploads, values)
	}
}

// The sizes are past a tile of the cpu's products, and past its sharing out of a stack.
func TestLargeFactorizations(t *testing.T) {
	for _, c := range []struct {
		of    bridge.DType
		shape []int
	}{{bridge.Float64, []int{2100, 2100}}, {bridge.Complex128, []int{2, 150, 150}}, {bridge.Float32, []int{40, 37, 37}}} {
		if !stress && c.shape[0] > 1000 {
			continue
		}
		s := scoped(t)
		a, n := noise(s, cpu, c.of, c.shape...), c.shape[len(c.shape)-1]
		eye := s.Own(cpu.Eye(n, n, 0, c.of))
		a = a.Divide(3 * math.Sqrt(float64(n))).Add(eye.Flip(0))
		wantNear(t, a.MatMul(bridge.Inv(a)), eye.BroadcastTo(c.shape...))
		definite := a.MatMul(adjoint(a))
		factor := bridge.Cholesky(definite)
		wantNear(t, factor.MatMul(adjoint(factor)), definite)
		wantError(t, bridge.Cholesky(definite.Subtract(eye)).Err(), bridge.ErrSingular, "not positive definite")
	}
}

func BenchmarkFactorizations(b *testing.B) {
	var s bridge.Scope
	defer s.Release()
	a, stack := noise(&s, cpu, bridge.Float64, 1024, 1024).Copy(), noise(&s, cpu, bridge.Float64, 20_000, 8, 8).Copy()
	definite := a.MatMul(adjoint(a)).Add(s.Own(cpu.Eye(1024, 1024, 0, bridge.Float64))).Copy()
	for name, work := range map[string]func() *bridge.Array{
		"solve":    func() *bridge.Array { return bridge.Solve(a, a.Index(0)) },
		"inv":      func() *bridge.Array { return bridge.Inv(a) },
		"cholesky": func() *bridge.Array { return bridge.Cholesky(definite) },
		"stack":    func() *bridge.Array { return bridge.Inv(stack) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				result := work()
				must(b, bridge.Evaluate(result))
				result.Release()
			}
		})
	}
}
