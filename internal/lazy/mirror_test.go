package lazy

import (
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
	"ndbridge/internal/profile"
)

func newMirroringRig(t *testing.T) *rig {
	r := newRig(t)
	r.stepper.Stepper = nil
	r.Calculate(cpu.New())
	return r
}

func (r *rig) element(a *Array, position int) *Array {
	x := Identity(a, a.Type)
	x.Args[0].Part = &layout.Layout{Offset: position}
	return r.made(func(out *Array) error { return r.Defer(out, &x, layout.Layout{}, backend.Plain) })
}

// recalls reads an element, and reports whether the host knew it.
func (r *rig) recalls(a *Array, want int64) bool {
	r.Helper()
	bits, found, err := r.Recall(a, profile.Event{})
	if r.must(err); !found {
		r.want(a, want)
	} else if int64(bits[0]) != want {
		r.Errorf("recalled %d, want %d", int64(bits[0]), want)
	}
	return found
}

// waits counts the reads of an element before the host knows it.
func (r *rig) waits(a *Array, position int, want int64) (count int) {
	r.Helper()
	for count < 100 && !r.recalls(r.element(a, position), want) {
		count++
	}
	return count
}

func TestElementsThatKeepBeingReadAreWorkedOutOnTheHost(t *testing.T) {
	r := newMirroringRig(t)
	a := r.vector(10, 20, 30)
	if got := r.waits(a, 0, 10); got != mirrorAfter-1 {
		t.Errorf("%d waits, want %d", got, mirrorAfter-1)
	}
	if !r.recalls(r.apply(op.Subtract, r.element(a, 2), r.element(a, 1)), 10) {
		t.Error("a difference of mirrored elements needed the device")
	}
	if r.recalls(r.apply(op.Add, r.element(a, 2), r.element(r.vector(1, 2), 1)), 32) {
		t.Error("an element with no mirror was known")
	}
}

func TestAMirrorFollowsConstantsAndEndsAtOtherWrites(t *testing.T) {
	r := newMirroringRig(t)
	a := r.vector(10, 20, 30)
	r.waits(a, 0, 10)
	before := r.element(a, 1)
	seven := Expr{Code: kernel.Cast, Args: [3]Arg{{Bits: dtype.Bits{7}, As: dtype.Int64}}}
	r.must(r.AssignPart(a, layout.Layout{Offset: 1}, &seven))
	r.launches(0, func() { r.must(r.AssignPart(a, layout.Layout{Offset: 1}, &seven)) })
	if r.waits(a, 1, 7) != 0 || !r.recalls(before, 20) {
		t.Error("writing a constant ended the mirror")
	}
	r.want(a, 10, 7, 30)
	r.must(r.Assign(a, applied(op.Add, a, 1)))
	if r.waits(a, 1, 8) == 0 {
		t.Error("the mirror outlived a write")
	}
}

func TestMirrorsAreFewAndShort(t *testing.T) {
	r := newMirroringRig(t)
	values := make([]int64, mirrorBytes/8+1)
	last := len(values) - 1
	values[last] = 5
	a := r.vector(values...)
	if r.waits(a, 0, 0); r.waits(a, last-1, 0) != 0 || r.waits(a, last, 5) == 0 {
		t.Error("the mirror does not end where it should")
	}
	for n := range int64(maxMirrors) {
		r.waits(r.vector(n, n), 0, n)
	}
	if r.waits(a, last, 5) == 0 {
		t.Error("the oldest mirror was kept")
	}
}

func TestMemoryThatOthersSeeHasNoMirror(t *testing.T) {
	r := newMirroringRig(t)
	a := r.vector(1, 2)
	r.waits(a, 0, 1)
	loan, err := a.Export()
	r.must(err)
	defer loan.Return()
	first := r.view(a, layout.Layout{})
	for n := range byte(2 * mirrorAfter) {
		loan.Memory.HostBytes()[0] = n
		r.recalls(first, int64(n))
	}
}
