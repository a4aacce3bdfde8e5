// Package host lets long work cooperate with a program that embeds the Go
// code, such as Python. In a plain Go program its calls do nothing.
package host

import (
	"sync"

	"ndbridge/internal/errs"
)

// Hooks are the embedder's callbacks. They act on the thread that called into
// Go, and do nothing on any other.
type Hooks struct {
	Yield       func()
	Interrupted func() bool
	Line        func() string // may be nil
}

var hooks = Hooks{Yield: func() {}, Interrupted: func() bool { return false }}

// Install sets the hooks. Call it once, before any other work.
func Install(h Hooks) { hooks = h }

// Yield announces work that is long or may block, so that the embedder lets
// its other threads run (Python releases the GIL until the call returns). Call
// it on the calling goroutine, before any wait on a lock, a driver or a worker.
func Yield() { hooks.Yield() }

// Lock takes a lock, and yields first if it must wait.
func Lock(mu *sync.Mutex) {
	if !mu.TryLock() {
		Yield()
		mu.Lock()
	}
}

// Poll returns ErrInterrupted once the user has pressed Ctrl-C. Call it on the
// calling goroutine, before and between the chunks of long work, and only where
// stopping loses nothing: the embedder may repeat the call.
func Poll() error {
	if hooks.Interrupted() {
		return errs.ErrInterrupted
	}
	return nil
}

// Line returns the "file:number" of the embedder's code that made the current
// call, or "" if it does not say.
func Line() string {
	if hooks.Line == nil {
		return ""
	}
	return hooks.Line()
}
