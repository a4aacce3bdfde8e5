package link

// A call from C runs on a goroutine that is locked to its thread, and Go ends the
// process if an iter.Pull made there is resumed under any other lock. A library that
// keeps one runs each call on an unlocked goroutine, and the locked one does for it
// whatever needs Python's thread.

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
)

// Relay joins an unlocked goroutine to the thread that waits for it.
type Relay struct {
	errands chan func()
	done    chan struct{}
	// device is the number of the thread's default device.
	device int
	// listening says that the thread has been asked about Ctrl-C, which makes the host watch for it.
	listening bool
}

var (
	relays     sync.Map // by goroutineID
	relayCount atomic.Int64
)

// goroutineID reads "goroutine 7 [running]". A profiler label would not tell a
// goroutine from those that it starts.
func goroutineID() string {
	var header [32]byte
	id, _, _ := bytes.Cut(header[:runtime.Stack(header[:], false)], []byte(" ["))
	return string(id)
}

// RunUnlocked runs work on a goroutine of its own, and serves it until it returns.
func RunUnlocked(work func()) {
	r := &Relay{errands: make(chan func()), done: make(chan struct{}), device: threadDevice()}
	relayCount.Add(1)
	defer relayCount.Add(-1)
	returned := false
	go func() {
		defer close(r.errands)
		id := goroutineID()
		relays.Store(id, r)
		defer relays.Delete(id)
		work()
		returned = true
	}()
	for errand := range r.errands {
		errand()
		r.done <- struct{}{}
	}
	if !returned {
		runtime.Goexit() // as work did, which has left no reply
	}
}

// CurrentRelay is nil on any goroutine but one of RunUnlocked's.
func CurrentRelay() *Relay {
	if relayCount.Load() == 0 {
		return nil
	}
	found, _ := relays.Load(goroutineID())
	r, _ := found.(*Relay)
	return r
}

// Do has the waiting thread run an errand, which must not panic.
func (r *Relay) Do(errand func()) {
	r.errands <- errand
	<-r.done
}

func (r *Relay) interrupted() (pressed bool) {
	if !r.listening || InterruptPending() {
		r.listening = true
		r.Do(func() { pressed = threadInterrupted() })
	}
	return pressed
}

func interrupted() bool {
	if r := CurrentRelay(); r != nil {
		return r.interrupted()
	}
	return threadInterrupted()
}

func defaultDevice() int {
	if r := CurrentRelay(); r != nil {
		return r.device
	}
	return threadDevice()
}
