package bridge_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	cpubackend "ndbridge/internal/backend/cpu"
	"ndbridge/internal/lazy"
	"ndbridge/internal/seeded"
)

// A move is one statement of a random program. x, y and z are earlier results,
// and n is any small number. It may fail, if it fails alike with fusion off.
type move func(x, y, z *bridge.Array, n int) *bridge.Array

// wrote makes the outcome of a write visible to the comparison.
func wrote(x *bridge.Array, err error) *bridge.Array {
	if err != nil {
		return nil
	}
	return x
}

var moves = func() map[string]move {
	type A = *bridge.Array
	types := []bridge.DType{bridge.Float32, bridge.Int32, bridge.Float16, bridge.Float64, bridge.Int8, bridge.Bool}
	return map[string]move{
		"add":       func(x, y, _ A, _ int) A { return x.Add(y) },
		"multiply":  func(x, y, _ A, _ int) A { return x.Multiply(y) },
		"scale":     func(x, _, _ A, n int) A { return x.Multiply(0.37).Add(n) },
		"sin":       func(x, _, _ A, _ int) A { return x.Sin() },
		"where":     func(x, y, z A, _ int) A { return bridge.Where(x.Less(y), y, z) },
		"cast":      func(x, _, _ A, n int) A { return x.AsType(types[n%len(types)]) },
		"max":       func(x, _, _ A, n int) A { return x.Max(n % 2) },
		"argmin":    func(x, _, _ A, _ int) A { return x.ArgMin() },
		"cumsum":    func(x, _, _ A, _ int) A { return x.CumSum(-1) },
		"copy":      func(x, _, _ A, _ int) A { return x.Copy() },
		"tril":      func(x, _, _ A, n int) A { return x.Tril(n%3 - 1) },
		"take":      func(x, y, _ A, _ int) A { return x.Take(y.Greater(0).Max(0), 0) },
		"transpose": func(x, _, _ A, _ int) A { return x.Transpose() },
		"flip":      func(x, _, _ A, n int) A { return x.Flip(n % 2) },
		"row":       func(x, _, _ A, n int) A { return x.Index(n%3, bridge.Ellipsis) },
		"column":    func(x, _, _ A, n int) A { return x.Index(bridge.Ellipsis, bridge.Span(n%3, n%3+1)) },
		"new axis":  func(x, _, _ A, n int) A { return x.ExpandDims(n % 2) },
		"reshape":   func(x, _, _ A, _ int) A { return x.Reshape(3, -1) },
		"windows":   func(x, _, _ A, n int) A { return x.Ravel().Index(bridge.Span(n%3, n%3+5)).Windows(3, 0) },
		"diagonal":  func(x, _, _ A, _ int) A { return x.Diagonal(0) },
		"broadcast": func(x, _, _ A, _ int) A { return x.BroadcastTo(3, 3) },
		"bits":      func(x, _, _ A, _ int) A { return x.AsType(bridge.Int8).Reinterpret(bridge.Uint8) },
		"assign":    func(x, y, _ A, _ int) A { return wrote(x, x.Assign(y)) },
		"update":    func(x, y, _ A, _ int) A { return wrote(x, x.Assign(x.Subtract(y))) },
		"stencil": func(x, _, _ A, n int) A {
			x = x.Multiply(2).SwapAxes(0, n%2*-1)
			return x.Index(bridge.All().From(1)).Subtract(x.Index(bridge.All().To(-1)))
		},
		"center": func(x, _, _ A, _ int) A { return x.Subtract(x.Max(-1).Multiply(0.5).ExpandDims(-1)) },
		"shares": func(x, y, _ A, _ int) A {
			whole := x.Less(y).AsType(bridge.Float32) // its sum is the same in any order
			return whole.Divide(whole.Sum(-1).ExpandDims(-1)).Min(-1)
		},
		"range": func(x, _, _ A, n int) A { return x.Max(n % 2).Subtract(x.Min(n % 2)) },
		"collect": func(x, y, _ A, n int) A {
			total := y.Max(n % 2)
			return wrote(total, x.SetIndex(total, bridge.Ellipsis, n%3))
		},
		"together": func(x, y, z A, _ int) A { return wrote(x, bridge.Evaluate(x, y, z)) },
		"select":   func(x, y, _ A, _ int) A { return x.Index(y) },
		"lookup":   func(x, y, _ A, n int) A { return x.Ravel().Index(y.AsType(bridge.Int32).Remainder(n).Subtract(2)) },
		"put":      func(x, y, z A, _ int) A { return wrote(x, x.SetIndex(z.Index(y), y)) },
		"element":  func(x, _, _ A, n int) A { return x.Ravel().Index(n) },
		"columns": func(x, y, _ A, n int) A {
			value := x.Index(bridge.Ellipsis, n%3).Add(y.Index(bridge.Ellipsis, 0))
			return wrote(value, x.SetIndex(value, bridge.Ellipsis, n/3))
		},
		"overwrite": func(x, y, _ A, _ int) A {
			value := x.Transpose().Multiply(y)
			return wrote(value, x.Assign(value))
		},
		"fill":     func(x, _, _ A, n int) A { return wrote(x, x.SetIndex(n, n%3)) },
		"mask":     func(x, y, _ A, n int) A { return wrote(x, x.SetIndex(n, y.Greater(1))) },
		"scatter":  func(x, y, z A, _ int) A { return wrote(x, x.SetIndex(z, y.Greater(0).AsType(bridge.Int8).Max(0))) },
		"evaluate": func(x, _, _ A, _ int) A { return wrote(x, bridge.Evaluate(x)) },
		"long": func(x, y, z A, n int) A {
			for i := range 3 * n {
				x = x.Add(y.Multiply(i)).Minimum(z.Add(i))
			}
			return x
		},
		"poke": func(x, _, _ A, n int) A {
			data, err := bridge.View[float32](x)
			if len(data) > 0 {
				data[n%len(data)] = float32(n)
			}
			return wrote(x, err)
		},
	}
}()

type statement struct {
	Move       string
	X, Y, Z, N int // operands count back from the latest result
	Release    bool
}

var statements = func() *rapid.Generator[statement] {
	names := slices.Sorted(maps.Keys(moves))
	back := rapid.IntRange(0, 7)
	return rapid.Custom(func(t *rapid.T) statement {
		return statement{
			rapid.SampledFrom(names).Draw(t, "move"), back.Draw(t, "x"), back.Draw(t, "y"), back.Draw(t, "z"),
			back.Draw(t, "n"), rapid.Bool().Draw(t, "release"),
		}
	})
}()

// play runs a program, and spells out every array that is left.
func play(t tester, d *bridge.Device, program []statement) (outcome []string) {
	var all bridge.Scope
	defer all.Release()
	live := []*bridge.Array{
		all.Own(bridge.FromSliceOn(d, []int32{2, -1, 5})),
		all.Own(bridge.FromSliceOn(d, counting[float32](9), 3, 3)),
		all.Own(bridge.FromSliceOn(d, []float32{.1, -7, 3.3, 1e-3, 2, 0, -.5, 9, 1.7}, 3, 3)),
	}
	for _, s := range program {
		at := func(back int) int { return len(live) - 1 - back%len(live) }
		x := live[at(s.X)]
		var temporaries bridge.Scope
		result := moves[s.Move](temporaries.Use(x), temporaries.Use(live[at(s.Y)]), temporaries.Use(live[at(s.Z)]), s.N)
		if s.Release && len(live) > 2 && result.Err() == nil {
			x.Release()
			live = slices.Delete(live, at(s.X), at(s.X)+1)
		}
		if result.Err() == nil {
			live = append(live, all.Own(result))
		}
		temporaries.Release()
	}
	for _, a := range slices.Backward(live) {
		outcome = append(outcome, fmt.Sprint(a, elements[float64](t, a.AsType(bridge.Float64))))
	}
	return outcome
}

func TestFusionNeverShowsInAResult(t *testing.T) {
	// The same cpu device, but with no single steps, and with other devices' policies.
	compiling := backendtest.Rig(cpubackend.New(), 1<<30)
	compiling.Claims.Compiles = true
	gpu := backendtest.Rig(cpubackend.New(), 1<<30)
	gpu.Claims.GPU = true
	for name, d := range map[string]*bridge.Device{
		"stepping": cpu, "fusing": bridge.DeviceOver(backendtest.Rig(cpubackend.New(), 1<<30)),
		"reluctant": bridge.DeviceOver(compiling), "recomputing": bridge.DeviceOver(gpu),
	} {
		t.Run(name, func(t *testing.T) {
			noLeaks(t)
			defer lazy.SetFusion(true)
			seeded.Check(t, func(t *rapid.T) {
				for _, program := range rapid.SliceOfN(rapid.SliceOfN(statements, 12, 50), 1, 4).Draw(t, "programs") {
					lazy.SetFusion(false)
					plain := play(t, d, program)
					lazy.SetFusion(true)
					if fused := play(t, d, program); !slices.Equal(fused, plain) {
						t.Fatalf("fused:\n%q\nplain:\n%q", fused, plain)
					}
				}
			})
		})
	}
}

func TestAnExpressionIsOneKernel(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		const n = 1 << 16
		x := scoped(t).Own(bridge.FromSliceOn(d, counting[int32](n), 256, -1))
		launches := counted(backend.KernelsLaunched, func() {
			want(t, x.Transpose().Multiply(2).Subtract(x.Index(0)).Add(1).Max(), []int32{2*(n-1) - 255 + 1})
		})
		if launches > 2 || launches > 1 && d == cpu {
			t.Errorf("%d kernels ran, want one, and on OpenCL one to combine its parts", launches)
		}
	})
}
