package gpu

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/kernel"
)

// ledger is a driver that only notes the first argument of each launch.
type ledger struct {
	Driver
	Program
	seen    []uint64
	freed   []uintptr
	count   atomic.Int64
	failing atomic.Bool
}

type past struct{}

func (past) Done() (bool, error) { return true, nil }
func (past) Wait() error         { return nil }
func (past) Release() error      { return nil }

func (*ledger) Marker() (Event, error)                { return past{}, nil }
func (*ledger) Flush() error                          { return nil }
func (*ledger) Explain(err error) error               { return err }
func (l *ledger) Compile(string) (Program, error)     { return l, nil }
func (l *ledger) Entry(string) (codegen.Entry, error) { return l, nil }
func (*ledger) MaxGroup() int                         { return 256 }

func (l *ledger) Free(m backend.Memory) { l.freed = append(l.freed, m.Handle) }

func (l *ledger) Enqueue(_, _ []int, args ...[]byte) error {
	if l.failing.Load() {
		return errs.ErrDriver
	}
	l.seen = append(l.seen, binary.NativeEndian.Uint64(args[0]))
	l.count.Add(1)
	return nil
}

// numbered returns a device, and a function that launches a kernel with a number for its buffer.
func numbered(t *testing.T) (*ledger, *Device, func(n int) error) {
	t.Setenv("NDBRIDGE_CACHE_DIR", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(courierCores))
	driver := new(ledger)
	limits := codegen.Limits{GPU: true, ComputeUnits: 4, MaxGroup: 256, LocalBytes: 32 << 10, ArgBytes: 1024}
	d := New(driver, &Spec{Limits: limits, Courier: true})
	k, err := d.Prepare(&kernel.Program{Instrs: []kernel.Instr{{Code: kernel.Load, Type: dtype.Float32}}})
	if err != nil {
		t.Fatal(err)
	}
	return driver, d, func(n int) error {
		operand := backend.Operand{Memory: backend.Memory{Handle: uintptr(n)}, Strides: []int{1}}
		return k.Run(&backend.Launch{Shape: []int{1 << 20}, Out: operand, Inputs: []backend.Operand{operand}, MayWait: n%97 != 0})
	}
}

func (l *ledger) wantInOrder(t *testing.T, count int) {
	t.Helper()
	for n, seen := range l.seen {
		if seen != uint64(n) {
			t.Fatalf("launch %d came in place %d", seen, n)
		}
	}
	if len(l.seen) != count {
		t.Errorf("%d of %d launches came", len(l.seen), count)
	}
}

func TestTheCourierSendsEveryLaunchInOrderUnasked(t *testing.T) {
	const launches = 3000
	driver, d, launch := numbered(t)
	for n := range launches {
		if err := launch(n); err != nil {
			t.Fatal(err)
		}
		if n%500 == 0 {
			time.Sleep(2 * courierIdle)
		}
	}
	for start := time.Now(); driver.count.Load() < launches && time.Since(start) < time.Minute; {
		time.Sleep(courierIdle)
	}
	if driver.wantInOrder(t, launches); d.batching.courier.handed.Load() == 0 {
		t.Error("the courier was never used")
	}
}

func TestACallerGetsTheCouriersErrorAndNoLaunchIsLost(t *testing.T) {
	driver, d, launch := numbered(t)
	var err error
	taken := 0
	for ; err == nil; taken++ {
		if d.batching.courier.handed.Load() > 0 || taken > 1e6 {
			driver.failing.Store(true)
		}
		err = launch(taken)
	}
	if !errors.Is(err, errs.ErrDriver) {
		t.Errorf("got %v", err)
	}
	driver.failing.Store(false)
	if err := d.Finish(); err != nil {
		t.Fatal(err)
	}
	driver.wantInOrder(t, taken-1)
}

func TestOnlyAnUnsentLaunchsBlockWaitsToBeFreed(t *testing.T) {
	driver, d, launch := numbered(t)
	const held = 2
	if err := launch(1); err != nil { // A kernel's first launch never waits.
		t.Fatal(err)
	}
	d.batching.courier.running.Store(true) // so the next is handed to a courier that never comes
	driver.failing.Store(true)
	if err := launch(held); err != nil {
		t.Fatal(err)
	}
	d.Free(backend.Memory{Handle: held})
	d.Free(backend.Memory{Handle: 97})
	if !slices.Equal(driver.freed, []uintptr{97}) {
		t.Errorf("freed %v while the launch waits", driver.freed)
	}
	driver.failing.Store(false)
	if err := d.Finish(); err != nil || !slices.Equal(driver.freed, []uintptr{97, held}) {
		t.Errorf("freed %v in the end, with error %v", driver.freed, err)
	}
}
