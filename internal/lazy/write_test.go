package lazy

import (
	"slices"
	"testing"

	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// steps checks how many allocations, copies and kernels some work takes.
func (r *rig) steps(want int64, work func()) {
	r.Helper()
	before := r.backend.Steps.Load()
	if work(); r.backend.Steps.Load()-before != want {
		r.Errorf("the device took %d steps, want %d", r.backend.Steps.Load()-before, want)
	}
}

func column(j int) layout.Layout { return layout.Layout{Shape: []int{2}, Strides: []int{2}, Offset: j} }

func TestAValueIsWrittenStraightOverItsInput(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2, 3, 4)
	value := r.then(op.Square, r.apply(op.Add, r.view(a, column(0)), 1))
	later := r.apply(op.Negative, value)
	r.steps(1, func() { r.assign(r.view(a, column(0)), value) })
	r.want(a, 4, 2, 16, 4)
	r.assign(a, r.vector(0))
	r.want(value, 4, 16)
	r.want(later, -4, -16)
}

func TestAHeldPartOfAWrittenValueSurvives(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2)
	part := r.apply(op.Add, a, 1)
	r.assign(a, r.apply(op.Square, part))
	r.want(a, 4, 9)
	r.want(part, 2, 3)
}

func TestAWriteLeavesTheReadersOfOtherElementsPending(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2, 3, 4)
	left, right := r.apply(op.Add, r.view(a, column(0)), 10), r.apply(op.Add, r.view(a, column(1)), 10)
	r.must(r.Assign(r.view(a, column(1)), applied(op.Negative, left)))
	r.wantPending(left, true)
	r.want(right, 12, 14)
	r.want(left, 11, 13)
	r.want(a, 1, -11, 3, -13)
}

func TestAWriteLooksAtBoundedlyManyReaders(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2)
	for range 3 * maxBystanders {
		r.apply(op.Add, r.view(a, line(1)), 1)
	}
	last := r.view(a, line(2).Slice(0, 1, 1, 1))
	r.launches(2*maxBystanders+1, func() { r.must(r.Assign(last, applied(op.Negative, last))) })
}

func TestAnUpdateOfAPendingValueFusesWithIt(t *testing.T) {
	r := newRig(t)
	a := r.apply(op.Add, r.vector(1, 2), 1)
	r.launches(1, func() { r.must(r.Assign(a, applied(op.Multiply, a, 10))) })
	r.want(a, 20, 30)
}

func TestExportedMemoryKeepsItsAddress(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2, 3)
	loan, err := a.Export()
	r.must(err)
	loan.Return()
	r.must(r.Assign(a, applied(op.Negative, r.view(a, line(3).Slice(0, 2, 3, -1)))))
	if r.want(a, -3, -2, -1); a.Memory() != loan.Memory {
		t.Error("the array has moved")
	}
}

func TestAFilledArrayIsNotStoredToBeRead(t *testing.T) {
	r := newRig(t)
	sevens := func() *Array {
		a := r.empty(leastUnstoredFill)
		r.must(r.Assign(a, &Expr{Code: kernel.Cast, Args: [3]Arg{{Bits: dtype.Bits{7}, As: dtype.Int64}}}))
		return a
	}
	var read, updated, written *Array
	r.launches(0, func() { read, updated, written = sevens(), sevens(), sevens() })
	for range 3 {
		r.launches(1, func() { r.want(r.apply(op.Add, r.view(read, line(2)), 1), 8, 8) })
	}
	r.wantPending(read, true)

	before := r.apply(op.Negative, r.view(updated, line(1)))
	r.launches(1, func() { r.must(r.Assign(updated, applied(op.Add, updated, 1))) })
	r.want(updated, slices.Repeat([]int64{8}, leastUnstoredFill)...)
	r.want(before, -7)

	r.assign(r.view(written, line(1)), r.vector(1))
	r.want(r.view(written, line(2)), 1, 7)
}
