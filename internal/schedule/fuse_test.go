package schedule

import (
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

func TestAChainIsOneKernelThatLoadsEachInputOnce(t *testing.T) {
	g, a := &graph{T: t}, stored(8)
	result := g.apply(op.Multiply, g.apply(op.Exp, g.apply(op.Add, a, 1)), a)
	if k, _ := g.Fuse(result.Pending, dtype.Float32, nil); k == nil || len(k.Inputs) != 1 {
		t.Errorf("got the kernel %+v", k)
	}
	if allocations := testing.AllocsPerRun(10, func() { g.Fuse(result.Pending, dtype.Float32, nil) }); allocations != 0 {
		t.Errorf("fusing allocates %v times", allocations)
	}
	g.wantKernels(result, 1)
}

func TestAValueIsInlinedOnceThenStored(t *testing.T) {
	g := &graph{T: t}
	common := g.apply(op.Exp, stored(8))
	for _, kernels := range []int{1, 2, 1} {
		g.wantKernels(g.apply(op.Add, common, common), kernels)
	}
}

func TestWhichViewsAreInlined(t *testing.T) {
	for name, c := range map[string]struct {
		op             op.Op
		offset         int
		shape, strides []int
		kernels        int
	}{
		"whole":               {op.Exp, 0, []int{3, 4}, []int{4, 1}, 1},
		"transposed":          {op.Exp, 0, []int{4, 3}, []int{1, 4}, 1},
		"cheap and repeated":  {op.Negative, 0, []int{2, 3, 4}, []int{0, 4, 1}, 1},
		"costly and repeated": {op.Exp, 0, []int{2, 3, 4}, []int{0, 4, 1}, 2},
		"part":                {op.Exp, 5, []int{2, 2}, []int{4, 1}, 1},
		"reversed":            {op.Exp, 11, []int{3, 4}, []int{-4, -1}, 1},
		"diagonal":            {op.Exp, 1, []int{3}, []int{5}, 1},
		"reshaped":            {op.Exp, 0, []int{2, 6}, []int{6, 1}, 1},
		"costly windows":      {op.Exp, 0, []int{10, 3}, []int{1, 1}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := &graph{T: t}
			g.wantKernels(g.apply(op.Add, g.apply(c.op, stored(3, 4)).strided(c.offset, c.shape, c.strides...), 1), c.kernels)
		})
	}
}

func TestALongChainIsCutEvenly(t *testing.T) {
	g, a := &graph{T: t}, stored(8)
	for range 10 * MaxOps {
		a = g.apply(op.Negative, a)
	}
	g.wantKernels(a, 10)
}

func TestAKernelPastItsLimitsIsCutInTheMiddle(t *testing.T) {
	g, total := &graph{T: t}, stored(8)
	for range kernel.MaxInputs + 4 {
		total = g.apply(op.Add, total, stored(8))
	}
	g.wantKernels(total, 2)
}

func TestOnlyWhatIsHotOrLargeIsCompiled(t *testing.T) {
	g, hot := &graph{T: t}, false
	g.Hot = func(*kernel.Program) bool { return hot }
	chain := func(size int) array { return g.apply(op.Exp, g.apply(op.Square, g.apply(op.Add, stored(size), 1))) }
	g.wantKernels(chain(LeastColdFusion-1), 3)
	g.wantKernels(chain(LeastColdFusion), 1)
	hot = true
	g.wantKernels(chain(1), 1)
}

func TestAReshapeIsStoredIfAnOperandCannotFollowIt(t *testing.T) {
	g := &graph{T: t}
	biased := func() array { return g.apply(op.Add, stored(3, 4), stored(4)) }
	g.wantKernels(g.apply(op.Exp, biased().strided(0, []int{12}, 1)), 2)
	g.wantKernels(g.apply(op.Exp, biased().strided(0, []int{3, 2, 2}, 4, 2, 1)), 1)
}

func TestAStencilRecomputesWhatIsCheaperThanStoring(t *testing.T) {
	for name, c := range map[string]struct {
		op                    op.Op
		ops, points, cpu, gpu int
	}{
		"light":  {op.Negative, 2, 3, 1, 1},
		"heavy":  {op.Negative, 5, 5, 2, 1},
		"costly": {op.Exp, 1, 2, 2, 2},
	} {
		for gpu, kernels := range map[bool]int{false: c.cpu, true: c.gpu} {
			t.Run(name, func(t *testing.T) {
				g, field := &graph{T: t}, stored(100)
				g.GPU = gpu
				for range c.ops {
					field = g.apply(c.op, field)
				}
				total := stored(90)
				for offset := range c.points {
					total = g.apply(op.Add, total, field.strided(offset, []int{90}, 1))
				}
				g.wantKernels(total, kernels)
			})
		}
	}
}

func TestSlicesThatDoNotRepeatAreInlinedAtAnyCost(t *testing.T) {
	g := &graph{T: t}
	costly := g.apply(op.Exp, stored(100))
	g.wantKernels(g.apply(op.Add, costly.strided(0, []int{50}, 2), costly.strided(1, []int{50}, 2)), 1)
}
