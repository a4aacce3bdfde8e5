package lazy

import (
	"slices"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/backend/cpu"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/layout"
	"ndbridge/internal/op"
)

// rig is an engine over a rigged cpu device, with vectors of int64. When its
// test ends it releases them all, and checks that no memory is left.
type rig struct {
	*testing.T
	*Engine
	backend *backendtest.Rigged
	arrays  []*Array
}

func newRig(t *testing.T, adjust ...func(*backendtest.Rigged)) *rig {
	rigged := backendtest.Rig(cpu.New(), 1<<30)
	for _, f := range adjust {
		f(rigged)
	}
	room, pool := rigged.Room.Load(), backend.NewPool(rigged, rigged.Info())
	r := &rig{T: t, Engine: NewEngine(rigged, pool), backend: rigged}
	t.Cleanup(func() {
		for _, a := range r.arrays {
			a.Release()
		}
		Settle()
		if pool.Trim(); rigged.Room.Load() != room || r.collector.live != 0 {
			t.Errorf("%d bytes leaked, and %d count as live", room-rigged.Room.Load(), r.collector.live)
		}
		if r.budget.kept != 0 || len(r.reductions) != 0 || r.budget.newest != nil {
			t.Errorf("%d bytes count as kept by pending work", r.budget.kept)
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) made(fill func(out *Array) error) *Array {
	r.Helper()
	a := new(Array)
	r.must(fill(a))
	r.arrays = append(r.arrays, a)
	return a
}

func line(n int) layout.Layout { return layout.Dense([]int{n}, nil) }

func bytesOf(values []int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

func (r *rig) empty(n int) *Array {
	return r.made(func(out *Array) error { return r.Empty(out, dtype.Int64, line(n), backend.Plain) })
}

func (r *rig) vector(values ...int64) *Array {
	a := r.empty(len(values))
	r.must(r.Use(nil, []*Array{a}, func(b backend.Backend, _ backend.Scratch) error {
		return b.Upload(a.Memory(), 0, bytesOf(values))
	}))
	return a
}

func (r *rig) borrow(values []int64, loan Loan) *Array {
	loan.Memory = backend.Memory{Host: unsafe.Pointer(&values[0]), Bytes: 8 * len(values)}
	return r.made(func(out *Array) error {
		r.Borrow(out, dtype.Int64, line(len(values)), loan)
		return nil
	})
}

func (r *rig) view(a *Array, l layout.Layout) *Array {
	return r.made(func(out *Array) error { return a.View(out, a.Type, l) })
}

// applied is an operation on arrays and ints.
func applied(o op.Op, operands ...any) *Expr {
	x := &Expr{Code: kernel.Apply, Op: o}
	for i, operand := range operands {
		if n, isInt := operand.(int); isInt {
			x.Args[i] = Arg{Bits: dtype.FromInt(dtype.Int64, int64(n)), As: dtype.Int64}
		} else {
			x.Args[i] = Arg{Array: operand.(*Array), As: dtype.Int64}
		}
	}
	return x
}

func (r *rig) apply(o op.Op, a *Array, others ...any) *Array {
	r.Helper()
	x := applied(o, append([]any{a}, others...)...)
	return r.made(func(out *Array) error { return r.Defer(out, x, layout.Dense(a.Shape, nil), backend.Plain) })
}

// then is apply for a temporary, which it releases.
func (r *rig) then(o op.Op, a *Array, others ...any) *Array {
	defer a.Release()
	return r.apply(o, a, others...)
}

func (r *rig) assign(dst, src *Array) {
	r.Helper()
	x := Identity(src, dst.Type)
	r.must(r.Assign(dst, &x))
}

// want checks the elements of a contiguous array.
func (r *rig) want(a *Array, values ...int64) {
	r.Helper()
	got := make([]int64, a.Size())
	r.must(r.Use([]*Array{a}, nil, func(b backend.Backend, _ backend.Scratch) error {
		return b.Download(bytesOf(got), a.Memory(), 8*a.Offset)
	}))
	if !slices.Equal(got, values) {
		r.Errorf("got %v, want %v", got, values)
	}
}

// launches checks how many kernels some work runs.
func (r *rig) launches(want int, work func()) {
	r.Helper()
	before := backend.KernelsLaunched.Value()
	work()
	if got := backend.KernelsLaunched.Value() - before; got != want {
		r.Errorf("%d kernels ran, want %d", got, want)
	}
}

func (r *rig) wantPending(a *Array, want bool) {
	r.Helper()
	if got := a.storage.Pending != nil; got != want {
		r.Errorf("pending is %v, want %v", got, want)
	}
}
