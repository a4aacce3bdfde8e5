package lazy

import (
	"errors"
	"slices"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func (r *rig) lease(values []int64, loan Loan) *Array {
	a := r.borrow(values, loan)
	a.Lease()
	r.Cleanup(func() { r.must(EndLeases()) })
	return a
}

func ramp(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return values
}

func TestALeaseFusesEveryRead(t *testing.T) {
	r, values, returned := newRig(t), []int64{1, 2}, false
	x := r.lease(values, Loan{Return: func() { returned = true }})
	var y *Array
	r.launches(1, func() {
		y = r.then(op.Add, r.then(op.Multiply, r.apply(op.Multiply, x, x), x), x)
		r.must(EndLeases(y))
	})
	if n := r.backend.Unfinished.Load(); n != 0 || r.collector.live != 16 {
		t.Errorf("%d commands are unfinished, and %d bytes are in use", n, r.collector.live)
	}
	r.wantPending(r.apply(op.Add, x, 1), false)
	clear(values)
	if r.want(y, 2, 10); returned {
		t.Error("the loan ended with the lease")
	}
	if x.Release(); !returned {
		t.Error("the lease kept the loan")
	}
}

func TestWhatOutlivesALeaseKeepsItsValues(t *testing.T) {
	const n = 1000
	backwards := layout.Layout{Shape: []int{500}, Strides: []int{-1}, Offset: 899}
	sparse := layout.Layout{Shape: []int{2}, Strides: []int{900}, Offset: 7}
	for name, c := range map[string]struct {
		make    func(r *rig, x *Array) *Array
		pending bool
	}{
		"whole":     {func(r *rig, x *Array) *Array { return r.apply(op.Add, x, 1) }, true},
		"backwards": {func(r *rig, x *Array) *Array { return r.apply(op.Add, r.view(x, backwards), 1) }, true},
		"sparse":    {func(r *rig, x *Array) *Array { return r.apply(op.Add, r.view(x, sparse), 1) }, false},
		"sum": {func(r *rig, x *Array) *Array {
			return r.made(func(out *Array) error {
				return r.Reduce(out, x, dtype.Int64, Reduction{kernel.Sum, []int{0}}, []int{1})
			})
		}, false},
		"gather": {func(r *rig, x *Array) *Array {
			from, at := r.view(x, layout.Layout{Shape: []int{n}, Strides: []int{0}, Offset: 999}), r.apply(op.Negative, r.vector(ramp(n)...))
			gather := Expr{Code: kernel.Gather, Args: [3]Arg{{Array: from, As: dtype.Int64}, {Array: at, As: dtype.Int64}}}
			return r.made(func(out *Array) error { return r.Defer(out, &gather, line(n), backend.Plain) })
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r, values := newRig(t), ramp(n)
			expected, kept := c.make(r, r.borrow(values, Loan{})), c.make(r, r.lease(values, Loan{}))
			r.wantPending(kept, true)
			r.must(EndLeases())
			r.wantPending(kept, c.pending)
			clear(values)
			r.want(r.apply(op.Subtract, kept, expected), make([]int64, kept.Size())...)
		})
	}
}

func TestAWriteReachesEveryLeaseOfTheMemory(t *testing.T) {
	r, values := newRig(t), []int64{1, 2, 3}
	x, alias := r.lease(values, Loan{}), r.lease(values[1:], Loan{})
	before := r.apply(op.Add, x, 10)
	r.assign(alias, r.vector(7, 8))
	r.want(r.apply(op.Add, x, 10), 11, 17, 18)
	r.want(before, 11, 12, 13)
	if !slices.Equal(values, []int64{1, 7, 8}) {
		t.Errorf("the owner sees %v", values)
	}
}

func TestAFailureAtTheEndOfALeaseChangesNoValue(t *testing.T) {
	r, values := newRig(t), []int64{1, 2}
	y := r.apply(op.Add, r.lease(values, Loan{}), 1)
	r.backend.FailStep(2)
	if err := EndLeases(y); !errors.Is(err, errs.ErrDriver) {
		t.Errorf("got %v", err)
	}
	lost := r.apply(op.Add, r.lease(values, Loan{}), 2)
	room := r.backend.Room.Swap(0)
	r.Pool().Trim()
	freed := r.backend.Room.Swap(0)
	ended := EndLeases()
	r.backend.Room.Add(room + freed)
	clear(values)
	r.want(y, 2, 3)
	if err := r.Evaluate(lost); !errors.Is(err, errs.ErrOutOfMemory) || !errors.Is(ended, errs.ErrOutOfMemory) {
		t.Errorf("got %v, and then %v", ended, err)
	}
}
