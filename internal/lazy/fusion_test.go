package lazy

import (
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
	"ndbridge/internal/schedule"
)

func TestAChainIsOneKernelAndOneBuffer(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2, 3)
	var result *Array
	r.launches(0, func() { result = r.then(op.Subtract, r.then(op.Multiply, r.apply(op.Add, a, 1), a), 2) })
	r.launches(1, func() { r.want(result, 0, 4, 10) })
	r.launches(0, func() { r.want(result, 0, 4, 10) })
	if r.collector.live != 2*3*8 {
		t.Errorf("%d bytes are live, want those of two arrays", r.collector.live)
	}
}

func TestAReductionEndsTheKernel(t *testing.T) {
	r := newRig(t)
	squares := r.then(op.Square, r.apply(op.Add, r.vector(1, 2, 3), 1))
	r.launches(1, func() {
		r.want(r.made(func(out *Array) error {
			return r.Reduce(out, squares, dtype.Int64, Reduction{Kind: kernel.Sum, Axes: []int{0}}, nil)
		}), 29)
	})
	r.wantPending(squares, true)
}

func TestFusionOff(t *testing.T) {
	SetFusion(false)
	defer SetFusion(true)
	r := newRig(t)
	a := r.vector(1, 2)
	r.launches(2, func() { r.then(op.Add, r.apply(op.Add, a, 1), 1) })
}

func TestAnUnwantedResultNeverRuns(t *testing.T) {
	r := newRig(t)
	a, ones := r.vector(1, 2), r.vector(1, 1)
	r.launches(0, func() {
		r.then(op.Add, r.apply(op.Add, a, 1), 1).Release()
		r.assign(a, ones)
	})
}

func TestInlinesOnceThenStores(t *testing.T) {
	r := newRig(t)
	common := r.apply(op.Square, r.vector(1, 2))
	r.launches(1, func() { r.want(r.apply(op.Add, common, common), 2, 8) })
	r.wantPending(common, true)
	r.launches(2, func() { r.want(r.apply(op.Add, common, 2), 3, 6) })
	r.wantPending(common, false)
	r.launches(1, func() { r.want(r.apply(op.Add, common, 3), 4, 7) })
}

func TestWhichViewsOfAPendingValueFuse(t *testing.T) {
	strided := func(offset int, shape []int, strides ...int) layout.Layout {
		return layout.Layout{Shape: shape, Strides: strides, Offset: offset}
	}
	for name, c := range map[string]struct {
		op      op.Op
		view    layout.Layout
		kernels int
		want    []int64
	}{
		"whole":               {op.Multiply, line(3), 1, []int64{3, 5, 7}},
		"cheap and repeated":  {op.Multiply, strided(0, []int{2, 3}, 0, 1), 1, []int64{3, 5, 7, 3, 5, 7}},
		"costly and repeated": {op.Pow, strided(0, []int{2, 3}, 0, 1), 2, []int64{2, 5, 10, 2, 5, 10}},
		"part":                {op.Multiply, line(2), 1, []int64{3, 5}},
		"reversed":            {op.Multiply, strided(2, []int{3}, -1), 1, []int64{7, 5, 3}},
		"windows":             {op.Multiply, strided(0, []int{2, 2}, 1, 1), 1, []int64{3, 5, 5, 7}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			view := r.view(r.apply(c.op, r.vector(1, 2, 3), 2), c.view)
			r.launches(c.kernels, func() { r.want(r.apply(op.Add, view, 1), c.want...) })
		})
	}
}

func TestALongChainIsCutByItsBudget(t *testing.T) {
	r := newRig(t)
	const steps = 10 * schedule.MaxOps
	a := r.vector(5)
	r.launches(10, func() {
		for range steps {
			a = r.then(op.Negative, a)
		}
		r.want(a, 5)
	})
}

// The rigged backend refuses a kernel that is past a limit.
func TestKernelsStayWithinTheirLimits(t *testing.T) {
	r := newRig(t)
	manyInputs, manyConstants, doubled := r.vector(0), r.vector(0), r.vector(1)
	before := backend.KernelsLaunched.Value()
	for i := range 200 {
		manyInputs = r.then(op.Add, manyInputs, r.vector(int64(i)))
		manyConstants = r.then(op.Add, manyConstants, i)
	}
	for range 60 {
		doubled = r.then(op.Add, doubled, doubled)
	}
	r.want(manyInputs, 199*200/2)
	r.want(manyConstants, 199*200/2)
	r.want(doubled, 1<<60)
	if kernels := backend.KernelsLaunched.Value() - before; kernels > 460/8 {
		t.Errorf("460 steps took %d kernels: the parts of a cut should still fuse", kernels)
	}
}

func TestACompilingDeviceFusesOnlyWhatIsHotOrLarge(t *testing.T) {
	r := newRig(t, func(b *backendtest.Rigged) { b.Claims.Compiles = true })
	small, large := r.vector(1, 2), r.empty(schedule.LeastColdFusion)
	chain := func() { r.want(r.then(op.Square, r.apply(op.Add, small, 1)), 4, 9) }
	for range hotAfter - 1 {
		r.launches(2, chain)
	}
	r.launches(1, chain)
	r.launches(1, func() { r.must(r.Evaluate(r.then(op.Negative, r.apply(op.Add, large, 1)))) })
}

func TestScalarsAndExtentsShareAKernel(t *testing.T) {
	r := newRig(t)
	r.want(r.apply(op.Add, r.vector(1, 2), 1), 2, 3)
	r.want(r.apply(op.Add, r.vector(1, 2, 3), 7), 8, 9, 10)
	if len(r.kernels) != 1 {
		t.Errorf("%d kernels were prepared, want one", len(r.kernels))
	}
}

func TestAnEmptyResultNeedsNoDevice(t *testing.T) {
	r := newRig(t)
	r.must(r.Evaluate(r.made(func(out *Array) error {
		return r.Compute(out, applied(op.Add, r.empty(0), 1), line(0), backend.Plain)
	})))
	if steps := r.backend.Steps.Load(); steps != 0 {
		t.Errorf("the device took %d steps", steps)
	}
}
