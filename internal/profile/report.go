package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// Total sums the events that one line caused, of one kind, name and device.
type Total struct {
	Line, Kind, Name, Device string
	Count, Bytes             int
	Time                     time.Duration
}

// Totals lists the totals, longest first.
func (r *Recording) Totals() []Total {
	mu.Lock()
	defer mu.Unlock()
	totals := make([]Total, 0, len(r.totals))
	for _, total := range r.totals {
		totals = append(totals, *total)
	}
	slices.SortFunc(totals, func(a, b Total) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return totals
}

const tableRows = 15

// Table shows the longest totals, and then the sum of each kind.
func (r *Recording) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(t Total) {
		_, _ = fmt.Fprintf(table, "%10.3f\t%7d\t%11d\t%s\t%s\t%s\t%s\n",
			t.Time.Seconds()*1e3, t.Count, t.Bytes, t.Kind, t.Device, t.Line, t.Name)
	}
	_, _ = fmt.Fprintf(table, "%10s\t%7s\t%11s\tkind\tdevice\tline\twhat\n", "ms", "count", "bytes")
	totals := r.Totals()
	for _, t := range totals[:min(len(totals), tableRows)] {
		t.Line = path.Base(t.Line)
		row(t)
	}
	for _, kind := range []Kind{Kernel, Compile, Upload, Download, Fallback} {
		sum := Total{Kind: string(kind), Device: "all", Line: "all", Name: "total"}
		for _, t := range totals {
			if t.Kind == sum.Kind {
				sum.Count, sum.Bytes, sum.Time = sum.Count+t.Count, sum.Bytes+t.Bytes, sum.Time+t.Time
			}
		}
		if sum.Count > 0 || sum.Time > 0 {
			row(sum)
		}
	}
	_ = table.Flush() // a Builder does not fail

	mu.Lock()
	defer mu.Unlock()
	fmt.Fprintf(&text, "%10.3f  ms elapsed", cmp.Or(r.elapsed, time.Since(r.start)).Seconds()*1e3)
	if len(totals) > tableRows {
		fmt.Fprintf(&text, "; %d shorter rows are not shown", len(totals)-tableRows)
	}
	if r.dropped > 0 {
		fmt.Fprintf(&text, "; the trace lacks the last %d events", r.dropped)
	}
	return text.String()
}

// traceEvent is an event of the Trace Event Format. Its times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category Kind           `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args"`
}

// WriteTrace writes the events as JSON in the Trace Event Format. Each kind of
// work on each device has a track, since events on one must not overlap.
func (r *Recording) WriteTrace(w io.Writer) error {
	mu.Lock()
	events := r.events
	mu.Unlock()
	trace := []traceEvent{{Name: "process_name", Phase: "M", Process: 1, Args: map[string]any{"name": "ndbridge"}}}
	tracks := map[string]int{}
	for _, e := range events {
		track := fmt.Sprintf("%s: %ss", e.Device, e.Kind)
		if tracks[track] == 0 {
			tracks[track] = len(tracks) + 1
			trace = append(trace, traceEvent{
				Name: "thread_name", Phase: "M", Process: 1, Thread: tracks[track], Args: map[string]any{"name": track},
			})
		}
		trace = append(trace, traceEvent{
			Name: e.Name, Category: e.Kind, Phase: "X", Process: 1, Thread: tracks[track],
			Start: float64(max(e.Start.Sub(r.start), 0)) / 1e3, Duration: float64(e.Duration) / 1e3,
			Args: map[string]any{"line": e.Line, "count": e.Count, "bytes": e.Bytes},
		})
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": trace})
}
