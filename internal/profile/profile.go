// Package profile records what devices do, by the line of the user's code that
// caused it. While nothing records, it costs one load for each piece of work.
package profile

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ndbridge/internal/host"
)

// Kind is a sort of work.
type Kind string

// The kinds.
const (
	Kernel   Kind = "kernel"
	Compile  Kind = "compile"
	Upload   Kind = "upload"
	Download Kind = "download"
	Fallback Kind = "fallback" // the embedder's own work, on host copies
)

// Event is one piece of work.
type Event struct {
	Kind Kind
	// Name is, if empty, that of the operation which the user called.
	Name, Device string
	Start        time.Time
	Duration     time.Duration
	// Count is zero for a later chunk of a transfer, or work that launched no kernel.
	Count, Bytes int
	Line         string // "file:number", which Record fills in
}

// MaxEvents bounds a trace. The totals go on counting.
const MaxEvents = 100_000

// Recording holds the events between Start and Stop.
type Recording struct {
	start   time.Time
	elapsed time.Duration // zero until it stops
	events  []Event
	dropped int
	totals  map[Event]*Total // by kind, name, device and line
}

var (
	on     atomic.Bool
	mu     sync.Mutex // guards every Recording too
	active []*Recording
	// compiling is the time of all compiles that were recorded.
	compiling atomic.Int64
)

// On reports whether anything records.
func On() bool { return on.Load() }

// Compiling is a clock that runs only during recorded compiles.
func Compiling() time.Duration { return time.Duration(compiling.Load()) }

// Start begins a recording. Several may run at once.
func Start() *Recording {
	mu.Lock()
	defer mu.Unlock()
	r := &Recording{start: time.Now(), totals: map[Event]*Total{}}
	active = append(active, r)
	on.Store(true)
	return r
}

// Stop ends a recording. A second call does nothing.
func (r *Recording) Stop() {
	mu.Lock()
	defer mu.Unlock()
	if i := slices.Index(active, r); i >= 0 {
		active, r.elapsed = slices.Delete(active, i, i+1), time.Since(r.start)
		on.Store(len(active) > 0)
	}
}

// RecordCompile notes a compile, or with a count of zero a load from the cache,
// that has just ended.
func RecordCompile(name string, count int, start time.Time) {
	if On() {
		took := time.Since(start)
		compiling.Add(int64(took))
		Record(Event{Kind: Compile, Name: name, Device: "host", Start: start, Duration: took, Count: count})
	}
}

// Record adds an event to every recording. Call it on the goroutine that the user did.
func Record(e Event) {
	if e.Line = host.Line(); e.Line == "" || e.Name == "" {
		fromStack(&e)
	}
	key := Event{Kind: e.Kind, Name: e.Name, Device: e.Device, Line: e.Line}
	mu.Lock()
	defer mu.Unlock()
	for _, r := range active {
		if len(r.events) < MaxEvents {
			r.events = append(r.events, e)
		} else {
			r.dropped++
		}
		total := r.totals[key]
		if total == nil {
			total = &Total{Line: e.Line, Kind: string(e.Kind), Name: e.Name, Device: e.Device}
			r.totals[key] = total
		}
		total.Count, total.Bytes, total.Time = total.Count+e.Count, total.Bytes+e.Bytes, total.Time+e.Duration
	}
}

// fromStack fills in what an event lacks from the call by which Go code entered this module.
func fromStack(e *Event) {
	var callers [128]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	line, operation := "(background)", ""
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "ndbridge/internal/") && !strings.HasPrefix(frame.Function, "ndbridge/bridge.") {
			if !strings.HasPrefix(frame.Function, "time.") { // the timer of the memory budget
				line = fmt.Sprintf("%s:%d", frame.File, frame.Line)
			}
			break
		}
		name := strings.TrimSuffix(frame.Function, "[...]")
		operation = strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	}
	if e.Line == "" {
		e.Line = line
	}
	if e.Name == "" {
		e.Name = operation
	}
}
