package lazy

import (
	"errors"
	"testing"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/op"
)

// frame is the elements of 8 MiB. The tests never touch more than its start.
const frame = 1 << 20

// headOf leaves n+1 pending, as a result that reads one element of a.
func (r *rig) headOf(a *Array, n int64) *Array {
	head := r.view(a, line(1))
	r.assign(head, r.vector(n))
	return r.then(op.Add, head, 1)
}

func TestASmallResultDoesNotKeepALargeInputAlive(t *testing.T) {
	r := newRig(t)
	large := r.empty(budgetBytes/8 + frame)
	head := r.headOf(large, 1)
	r.wantPending(head, true)
	large.Release()
	// Nothing else is asked of the engine.
	for deadline := time.Now().Add(time.Minute); r.liveBytes() > budgetBytes; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the input is still alive")
		}
	}
	r.want(head, 2)
}

func (r *rig) liveBytes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.collector.live
}

func TestSmallResultsShareOneBudget(t *testing.T) {
	for name, c := range map[string]struct {
		kind         backend.Kind
		chain, later bool
	}{
		"temporaries":    {},
		"shared memory":  {kind: backend.Shared},
		"pinned memory":  {kind: backend.Pinned},
		"chains":         {chain: true},
		"released later": {later: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var inputs, results []*Array
			for i := range int64(60) {
				input := r.made(func(out *Array) error { return r.Empty(out, dtype.Int64, line(frame), c.kind) })
				result := r.headOf(input, i)
				if c.chain {
					result = r.then(op.Negative, r.then(op.Negative, result))
				}
				if inputs, results = append(inputs, input), append(results, result); !c.later {
					input.Release()
				}
			}
			for _, input := range inputs {
				input.Release()
			}
			Settle()
			if limit := budgetBytes + budgetBytes/4; r.collector.live > limit {
				t.Errorf("%d bytes are live, want at most %d", r.collector.live, limit)
			}
			r.wantPending(results[len(results)-1], true)
			for i, result := range results {
				r.want(result, int64(i+1))
			}
		})
	}
}

func TestOneResultOfManyInputsIsWithinTheBudget(t *testing.T) {
	r := newRig(t)
	total := r.vector(0)
	for range 20 {
		input := r.empty(4 * frame)
		head := r.headOf(input, 1)
		total = r.then(op.Add, total, head)
		head.Release()
		if input.Release(); r.liveBytes() > 2*budgetBytes {
			t.Fatalf("%d bytes are live", r.liveBytes())
		}
	}
	r.want(total, 40)
}

func TestPendingOperationsThemselvesCount(t *testing.T) {
	r := newRig(t)
	one := r.vector(1)
	for range 3 * budgetBytes / nodeBytes / 40 {
		result := r.apply(op.Negative, one)
		for range 39 {
			result = r.then(op.Negative, result)
		}
	}
	if Settle(); r.budget.kept > 2*budgetBytes {
		t.Errorf("pending work takes %d bytes", r.budget.kept)
	}
}

func TestTheBudgetLeavesOrdinaryFusionAlone(t *testing.T) {
	r := newRig(t)
	r.launches(0, func() {
		total := r.empty(4 * frame)
		for range 8 {
			temporary := r.empty(4 * frame)
			total = r.then(op.Add, total, temporary)
			temporary.Release()
		}
		for range 30 {
			r.then(op.Add, r.empty(frame), 1) // storing it would free nothing
		}
	})
}

func TestPendingWorkIsEvaluatedBeforeMemoryRunsOut(t *testing.T) {
	const small = frame / 64
	for name, allocate := range map[string]func(*rig) error{
		"array": func(r *rig) error { return r.Evaluate(r.empty(2 * small)) },
		"result": func(r *rig) error {
			repeated := line(2 * small)
			repeated.Strides[0] = 0
			return r.Evaluate(r.apply(op.Add, r.view(r.vector(1), repeated), 1))
		},
		"scratch": func(r *rig) error {
			return r.Use(nil, nil, func(_ backend.Backend, s backend.Scratch) error { return borrowFrom(s.Pool, 16*small) })
		},
		"outside code": func(r *rig) error { return borrowFrom(r.Engine, 16*small) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(b *backendtest.Rigged) { b.Room.Store(8*4*small + 4096) })
			var results []*Array
			for i := range int64(4) {
				input := r.empty(small)
				results = append(results, r.headOf(input, i))
				input.Release()
			}
			r.must(allocate(r))
			for i, result := range results {
				r.want(result, int64(i+1))
			}
			if err := borrowFrom(r.Engine, 8*frame); !errors.Is(err, errs.ErrOutOfMemory) {
				t.Errorf("got %v for more than the device has", err)
			}
		})
	}
}

func borrowFrom(pool backend.Allocator, bytes int) error {
	block, err := pool.Alloc(bytes, backend.Plain)
	if err == nil {
		pool.Free(block)
	}
	return err
}
