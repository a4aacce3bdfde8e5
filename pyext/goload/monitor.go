package goload

// Python threads take turns at an object, since a data race in Go can end the
// process. A call holds the monitors of its objects until it returns, and lets in
// the calls that its callbacks make.

import (
	"context"
	"slices"
	"sync"
	"time"
	"unsafe"

	"ndbridge/internal/host"
)

const (
	pollInterval = 20 * time.Millisecond
	// patience is how long a call waits for a monitor before it suspects that the
	// holder is waiting for it in turn.
	patience = 250 * time.Millisecond
)

// mu guards the objects, the monitors, and the calls and callbacks in progress.
var (
	mu         sync.Mutex
	lastSerial uint64
	activities []*activity
	visits     []*visit
	// changed is closed when a call ends, if anybody is waiting.
	changed chan struct{}
)

type monitor struct {
	// holders each let in the next.
	holders []*activity
	// wantedBy is the serial of the latest call to have listed it.
	wantedBy uint64
}

// activity is a call in progress. It is reused afterwards, so others know it by serial.
type activity struct {
	serial     uint64
	thread     uintptr
	mainThread bool
	request    []item
	objects    []*object
	monitors   []*monitor
	// label marks the goroutines that it starts, and outerLabel is the one that it replaced.
	label, outerLabel unsafe.Pointer
	// admitters are the calls whose monitors are open to this one, and suspect
	// one that may be waiting for it.
	admitters []uint64
	suspect   uint64
	// Callbacks that have begun, and that have ended.
	begun, ended int
	// intruded says that it admitted a call that none of its callbacks made.
	intruded bool
	// failure is what a callback raised first.
	failure error
	cancel  context.CancelFunc
}

// enter waits until the call has all its objects to itself, and any monitor of its own.
func (a *activity) enter(d *decoder, own *monitor) {
	mu.Lock()
	defer mu.Unlock()
	lastSerial++
	a.serial, activities = lastSerial, append(activities, a)
	for _, v := range slices.Backward(visits) {
		if v.thread == a.thread {
			a.admitters, a.suspect = v.admitters, v.suspect
			break
		}
	}
	if own != nil {
		a.monitors = append(a.monitors, own)
	}
	if heldObjects.Load() > 0 {
		a.label, a.outerLabel = newLabel(), goroutineLabel()
		setGoroutineLabel(a.label)
	}
	d.findObjects()
	a.objects = d.objects
	for _, o := range d.objects {
		if m := o.monitor; m != nil && m.wantedBy != a.serial {
			m.wantedBy, a.monitors = a.serial, append(a.monitors, m)
		}
	}
	if a.blocker() != nil {
		a.wait()
	}
	for _, m := range a.monitors {
		m.holders = append(m.holders, a)
	}
}

func (a *activity) blocker() *activity {
	for _, m := range a.monitors {
		if n := len(m.holders); n > 0 && m.holders[n-1] != a && !slices.Contains(a.admitters, m.holders[n-1].serial) {
			return m.holders[n-1]
		}
	}
	return nil
}

// wait also ends for a holder that stays in one callback, which may be waiting
// for this thread. Its Go code is paused there, and stays so until this call ends.
func (a *activity) wait() {
	var watched uint64
	var begun int
	var since time.Time
	for b := a.blocker(); b != nil; b = a.blocker() {
		if b.serial != watched || b.begun != begun {
			watched, begun, since = b.serial, b.begun, time.Now()
		}
		if time.Since(since) > patience && (b.begun > b.ended || b.serial == a.suspect) {
			a.admitters, b.intruded = append(slices.Clip(a.admitters), b.serial), true
			continue
		}
		awaitChange()
		check(host.Poll())
	}
}

// awaitChange gives up mu meanwhile.
func awaitChange() {
	if changed == nil {
		changed = make(chan struct{})
	}
	signal := changed
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-signal:
	case <-time.After(pollInterval):
	}
}

func without[T any](list []*T, member *T) []*T {
	if last := len(list) - 1; last >= 0 && list[last] == member {
		list[last] = nil
		return list[:last]
	}
	if i := slices.Index(list, member); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// leave returns what a callback raised, if anything.
func (a *activity) leave() error {
	if a.serial == 0 {
		return nil
	}
	mu.Lock()
	for _, m := range a.monitors {
		m.holders = without(m.holders, a)
	}
	activities = without(activities, a)
	if changed != nil {
		close(changed)
		changed = nil
	}
	failure := a.failure
	mu.Unlock()
	if a.label != nil {
		setGoroutineLabel(a.outerLabel)
	}
	a.objects, a.label, a.outerLabel = nil, nil, nil
	return failure
}
