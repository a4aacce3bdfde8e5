package main

import (
	"bytes"
	"sync"
	"time"

	"ndbridge/internal/array"
	"ndbridge/internal/profile"
)

func init() { register(profilingFunctions) }

// profiles holds those that are recording, by a number of Python's.
var profiles sync.Map

var profilingFunctions = map[string]any{
	"stats": func() []int {
		s := array.ReadStats()
		return []int{
			s.Uploads, s.Downloads, s.BytesUploaded, s.BytesDownloaded, s.KernelsLaunched, s.KernelsCompiled,
			s.LiveBuffers, s.LiveBytes, s.PeakBytes, s.PooledBytes,
		}
	},
	"reset_peak":  array.ResetPeak,
	"empty_pool":  array.EmptyPool,
	"synchronize": array.Synchronize,

	"start_profile": func(number int) { profiles.Store(number, array.StartProfile()) },
	"stop_profile":  stopProfile,
	"record_fallback": func(name string, size, nanoseconds int) {
		took := time.Duration(nanoseconds)
		profile.Record(profile.Event{
			Kind: profile.Fallback, Name: name, Device: "host", Start: time.Now().Add(-took), Duration: took, Count: 1, Bytes: size,
		})
	},
}

// stopProfile gives an empty report in a forked child, whose core never had the profile.
func stopProfile(number int) (table string, rows [][]any, trace []byte, err error) {
	found, _ := profiles.LoadAndDelete(number)
	p, _ := found.(*array.Profile)
	p.Stop()
	for _, r := range p.Rows() {
		rows = append(rows, []any{r.Line, r.Kind, r.Name, r.Device, r.Count, r.Bytes, r.Time.Seconds()})
	}
	var encoded bytes.Buffer
	err = p.WriteTrace(&encoded)
	return p.String(), rows, encoded.Bytes(), err
}
