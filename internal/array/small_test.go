package array

import (
	"testing"

	"ndbridge/internal/op"
)

// smallOperations lists steps of scalar loops, each with the handles that it makes.
func smallOperations(tb testing.TB) map[string]struct {
	allocations float64
	run         func() error
} {
	releasedByHand = true
	a, b, m := CPU().Ones(Float64, 64), CPU().Ones(Float64, 64), CPU().Ones(Float64, 200, 200)
	tb.Cleanup(func() {
		a.Release()
		b.Release()
		m.Release()
		releasedByHand = false
	})
	done := func(arrays ...*Array) error {
		err := FirstError(arrays...)
		for _, a := range arrays {
			a.Release()
		}
		return err
	}
	var half, left, right, inner any = 0.5, All().To(-2), All().From(2), Span(1, -1)
	var top, below any = Span(0, 4), Span(4, 8)
	average := func(x, y *Array, into *Array, index ...any) error {
		defer done(x, y) //nolint:errcheck // the write reports their errors
		sum := x.Add(y)
		mean := sum.Multiply(half)
		sum.Release()
		defer mean.Release()
		return into.SetIndex(mean, index...)
	}
	if err := m.SetIndex(2, 0, 0); err != nil {
		tb.Fatal(err)
	}
	return map[string]struct {
		allocations float64
		run         func() error
	}{
		"slice":         {1, func() error { return done(b.Index(right)) }},
		"add":           {1, func() error { return done(a.Add(b)) }},
		"add in place":  {0, func() error { return ApplyInto(a, op.Add, []any{a, half}) }},
		"read element":  {1, func() error { return done(m.Index(3, 4)) }},
		"write element": {0, func() error { return m.SetIndex(half, 3, 4) }},
		"dot":           {3, func() error { return done(a.MatMul(b)) }},
		"short stencil": {4, func() error { return average(a.Index(left), a.Index(right), b, inner) }},
		"row stencil":   {4, func() error { return average(m.Index(1, left), m.Index(1, right), m, 2, inner) }},
		"fused stencil": {4, func() error { return average(m.Index(top, left), m.Index(top, right), m, below, inner) }},
	}
}

func TestSmallOperationsAllocateOnlyTheirHandles(t *testing.T) {
	for name, c := range smallOperations(t) {
		got := testing.AllocsPerRun(100, func() {
			if err := c.run(); err != nil {
				t.Fatal(err)
			}
		})
		if got > c.allocations {
			t.Errorf("%s: %v allocations, want %v", name, got, c.allocations)
		}
	}
}

func BenchmarkSmallOperations(b *testing.B) {
	for name, c := range smallOperations(b) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
