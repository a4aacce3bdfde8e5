package bridge_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ndbridge/bridge"
)

func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+1)
}

func TestProfileNamesTheCallersLine(t *testing.T) {
	var s bridge.Scope
	defer s.Release()
	a := s.Own(bridge.CPU().Ones(bridge.Float32, 1000))
	before, p := bridge.ReadStats(), bridge.StartProfile()
	pending := a.Add(1).Sqrt()
	line := nextLine()
	sorted := pending.Sort(0, false)
	p.Stop()
	if err := sorted.Err(); err != nil {
		t.Fatal(err)
	}
	var names []string
	launched := 0
	for _, row := range p.Rows() {
		if names, launched = append(names, row.Name), launched+row.Count; row.Line != line {
			t.Errorf("%+v is not at %s", row, line)
		}
	}
	if change := bridge.ReadStats().Sub(before); launched != change.KernelsLaunched {
		t.Errorf("the profile has %d kernels, and the counters %d", launched, change.KernelsLaunched)
	}
	if !slices.Contains(names, "add sqrt") || !slices.Contains(names, "sort") {
		t.Errorf("the rows are named %q", names)
	}
	var trace bytes.Buffer
	if err := p.WriteTrace(&trace); err != nil || !json.Valid(trace.Bytes()) || !strings.Contains(p.String(), "add sqrt") {
		t.Errorf("the trace is %s (%v), and the table\n%s", &trace, err, p)
	}
}

func TestSynchronizeLeavesNothingPending(t *testing.T) {
	var s bridge.Scope
	defer s.Release()
	pending := s.Own(bridge.CPU().Ones(bridge.Float32, 1000)).Add(1)
	if err := bridge.Synchronize(); err != nil {
		t.Fatal(err)
	}
	before := bridge.ReadStats()
	if err := bridge.Evaluate(pending); err != nil || bridge.ReadStats().Sub(before).KernelsLaunched != 0 {
		t.Errorf("a kernel was left to run (%v)", err)
	}
}
