package lazy

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
	"ndbridge/internal/seeded"
)

func (r *rig) values(a *Array) []int64 {
	wide, x := r.empty(a.Size()), Identity(a, dtype.Int64)
	r.must(r.Assign(wide, &x))
	values := make([]int64, a.Size())
	r.must(r.Use([]*Array{wide}, nil, func(b backend.Backend, _ backend.Scratch) error {
		return b.Download(bytesOf(values), wide.Memory(), 0)
	}))
	return values
}

// A gather trusts the bounds, so a wrong one would read stray memory.
func TestBoundsHoldEveryElement(t *testing.T) {
	r, known := newRig(t), 0
	ops := []op.Op{
		op.Add, op.Subtract, op.Multiply, op.FloorDivide, op.Remainder, op.BitwiseAnd, op.Minimum, op.Maximum,
	}
	types := []dtype.DType{dtype.Int8, dtype.Uint8, dtype.Int32, dtype.Uint32, dtype.Int64, dtype.Uint64}
	numbers := rapid.OneOf(rapid.Int64Range(-9, 300), rapid.SampledFrom([]int64{math.MaxInt32, -math.MaxInt32, math.MinInt64}))
	seeded.Check(t, func(t *rapid.T) {
		var arrays []*Array
		for range 3 {
			values := rapid.SliceOfN(numbers, 4, 4).Draw(t, "values")
			a := r.vector(values...)
			a.SetBounds(a.Version(), Bounds{int(slices.Min(values)), int(slices.Max(values))})
			arrays = append(arrays, a)
		}
		for range 12 {
			pick, as := rapid.SampledFrom(arrays), rapid.SampledFrom(types).Draw(t, "type")
			x := applied(rapid.SampledFrom(ops).Draw(t, "op"), pick.Draw(t, "a"), pick.Draw(t, "b"))
			if rapid.Bool().Draw(t, "constant") {
				x.Args[1] = Arg{Bits: dtype.FromInt(as, numbers.Draw(t, "number"))}
			}
			x.Args[0].As, x.Args[1].As = as, as
			a := pick.Draw(t, "target")
			if rapid.Bool().Draw(t, "in place") {
				r.must(r.Assign(a, x))
			} else {
				a = r.made(func(out *Array) error { return r.Defer(out, x, line(4), backend.Plain) })
				arrays = append(arrays, a)
			}
			if b, has := a.Bounds(); has {
				known++
				if values := r.values(a); slices.Min(values) < int64(b.Low) || slices.Max(values) > int64(b.High) {
					t.Fatalf("%v is not within %v", values, b)
				}
			}
		}
	})
	if known == 0 {
		t.Error("no bounds were ever known")
	}
}
