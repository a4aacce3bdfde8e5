package lazy

import (
	"errors"
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

func TestAWriteEvaluatesItsReadersOnly(t *testing.T) {
	r := newRig(t)
	a, b := r.vector(1, 2), r.vector(3, 4)
	reader, bystander := r.then(op.Square, r.apply(op.Add, a, 1)), r.apply(op.Add, b, 1)
	r.launches(1, func() { r.assign(r.view(a, line(1)), r.vector(9)) })
	r.wantPending(bystander, true)
	r.want(reader, 4, 9)
	r.want(a, 9, 2)
}

func TestAWriteToAPendingValue(t *testing.T) {
	r := newRig(t)
	a := r.apply(op.Add, r.vector(1, 2), 1)
	reader := r.apply(op.Square, a)
	r.assign(r.view(a, line(1)), r.vector(9))
	r.want(a, 9, 3)
	r.want(reader, 4, 9)
}

func TestAReleasedOperandLivesUntilItIsRead(t *testing.T) {
	r := newRig(t)
	result := r.then(op.Add, r.vector(1, 2), 1)
	r.vector(7, 7) // would reuse the operand's block
	r.want(result, 2, 3)
}

func TestOverlap(t *testing.T) {
	part := func(start, count, step int) layout.Layout { return line(4).Slice(0, start, count, step) }
	for name, c := range map[string]struct {
		to, from layout.Layout
		direct   bool
		want     []int64
	}{
		"in place": {line(4), line(4), true, []int64{10, 20, 30, 40}},
		"apart":    {part(0, 2, 1), part(2, 2, 1), true, []int64{30, 40, 3, 4}},
		"forward":  {part(1, 3, 1), part(0, 3, 1), false, []int64{1, 10, 20, 30}},
		"backward": {part(0, 3, 1), part(1, 3, 1), false, []int64{20, 30, 40, 4}},
		"reversed": {line(4), part(3, 4, -1), false, []int64{40, 30, 20, 10}},
		"repeated": {line(4), part(0, 1, 1), false, []int64{10, 10, 10, 10}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.vector(1, 2, 3, 4)
			memory := a.Memory()
			r.must(r.Assign(r.view(a, c.to), applied(op.Multiply, r.view(a, c.from), 10)))
			if direct := r.backend.Unfinished.Load() == 1 && a.Memory() == memory; direct != c.direct {
				t.Errorf("the write took %d steps", r.backend.Unfinished.Load())
			}
			r.want(a, c.want...)
		})
	}
}

func TestOverlapOfTwoLoans(t *testing.T) {
	r := newRig(t)
	// Longer than the blocks that the cpu device reads before it writes.
	data, want := make([]int64, 1<<16), make([]int64, 1<<16)
	for i := range data {
		data[i], want[i] = int64(i), int64(-max(i-1, 0))
	}
	r.must(r.Assign(r.borrow(data[1:], Loan{}), applied(op.Negative, r.borrow(data[:len(data)-1], Loan{}))))
	if !slices.Equal(data, want) {
		t.Error("the kernel read what it had written")
	}
}

func TestExportCountsAsAWrite(t *testing.T) {
	r := newRig(t)
	a := r.apply(op.Add, r.vector(1, 2), 1)
	before := r.apply(op.Square, a)
	loan, err := a.Export()
	r.must(err)
	outside := unsafe.Slice((*int64)(loan.Memory.Host), 2)
	outside[0] = 5

	during := r.apply(op.Square, a)
	r.wantFinished()
	outside[0] = 6
	r.must(r.Assign(a, applied(op.Add, a, 1)))
	r.wantFinished()
	r.want(before, 4, 9)
	r.want(during, 25, 9)
	r.want(a, 7, 4)

	loan.Return()
	loan.Return()
	r.wantPending(r.apply(op.Square, a), true)
	r.want(a, 7, 4)
}

func (r *rig) wantFinished() {
	r.Helper()
	if n := r.backend.Unfinished.Load(); n != 0 {
		r.Errorf("%d steps on shared memory are unfinished", n)
	}
}

func TestAnExportOutlivesItsArray(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2)
	loan, err := a.Export()
	r.must(err)
	defer loan.Return()
	a.Release()
	r.vector(7, 7)
	if got := unsafe.Slice((*int64)(loan.Memory.Host), 2); !slices.Equal(got, []int64{1, 2}) {
		t.Errorf("the memory was reused: it holds %v", got)
	}
}

func TestAPrivateLoanReturnsAfterItsLastReader(t *testing.T) {
	r := newRig(t)
	returns := 0
	result := r.then(op.Add, r.borrow([]int64{1, 2}, Loan{Private: true, Return: func() { returns++ }}), 1)
	if returns != 0 {
		t.Fatal("the loan was returned while a result needed it")
	}
	if r.want(result, 2, 3); returns != 1 {
		t.Errorf("the loan was returned %d times", returns)
	}
}

func TestReadOnlyMemoryStaysSo(t *testing.T) {
	r := newRig(t)
	owner := r.vector(1)
	r.must(owner.SetWritable(false))
	for _, a := range []*Array{r.view(owner, line(1)), r.borrow([]int64{1}, Loan{ReadOnly: true})} {
		if err := a.SetWritable(true); !errors.Is(err, errs.ErrReadOnly) || a.Writable() {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	r.must(owner.SetWritable(true))
}

func TestAReleasedArrayIsRefused(t *testing.T) {
	r := newRig(t)
	gone, live := r.vector(1), r.vector(1)
	r.view(gone, line(1)) // keeps the storage, which must not excuse the handle
	gone.Release()
	_, exported := gone.Export()
	for name, err := range map[string]error{
		"view":        gone.View(new(Array), gone.Type, line(1)),
		"defer":       r.Defer(new(Array), applied(op.Negative, gone), line(1), backend.Plain),
		"assign to":   r.Assign(gone, applied(op.Negative, live)),
		"assign from": r.Assign(live, applied(op.Negative, gone)),
		"evaluate":    r.Evaluate(gone),
		"export":      exported,
	} {
		if !errors.Is(err, errs.ErrReleased) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFailedBarrierStopsTheWrite(t *testing.T) {
	r := newRig(t)
	a := r.vector(1, 2)
	reader := r.apply(op.Add, a, 1)
	for _, step := range []int{1, 2} { // the reader's allocation, then its kernel
		r.backend.FailStep(step)
		if err := r.Assign(a, applied(op.Negative, a)); !errors.Is(err, errs.ErrDriver) {
			t.Errorf("step %d: got %v", step, err)
		}
		r.wantPending(reader, true)
	}
	r.want(a, 1, 2)
	r.want(reader, 2, 3)
}

// Memory that came back through DLPack has the buffer, but no host address.
func TestABufferIsNotCopiedOntoItself(t *testing.T) {
	r := newRig(t)
	over := func(host unsafe.Pointer) *Array {
		return r.made(func(out *Array) error {
			r.Borrow(out, dtype.Int64, line(2), Loan{Memory: backend.Memory{Handle: 1, Host: host, Bytes: 16}})
			return nil
		})
	}
	r.assign(over(unsafe.Pointer(new([2]int64))), over(nil))
	if steps := r.backend.Steps.Load(); steps != 0 {
		t.Errorf("the device took %d steps", steps)
	}
}

// finishFails is a backend whose waits fail.
type finishFails struct{ backend.Backend }

func (finishFails) Finish() error { return errs.ErrDriver }

func TestAFailedExportLendsNothing(t *testing.T) {
	r := newRig(t, func(b *backendtest.Rigged) { b.Backend = finishFails{b.Backend} })
	returned := false
	a := r.borrow([]int64{1}, Loan{Return: func() { returned = true }})
	_, err := a.Export()
	if a.Release(); !errors.Is(err, errs.ErrDriver) || !returned {
		t.Errorf("got %v, and the memory was returned: %t", err, returned)
	}
}
