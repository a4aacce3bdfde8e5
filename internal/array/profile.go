package array //bridge:export

import (
	"io"
	"time"

	"ndbridge/internal/profile"
)

// Profile records kernels, compiles and transfers, on every device and goroutine,
// by the line of code that made them run. Meanwhile each is waited for.
type Profile struct{ recording *profile.Recording }

// ProfileRow sums the work of one kind and name that one line caused on a device.
type ProfileRow struct {
	// Line is "file:number", and Kind "kernel", "compile", "upload" or "download".
	Line, Kind, Name, Device string
	Count, Bytes             int
	Time                     time.Duration
}

// StartProfile begins to record. Profiles may overlap.
func StartProfile() *Profile { return &Profile{profile.Start()} }

func (p *Profile) orEmpty() *profile.Recording {
	if p == nil || p.recording == nil {
		empty := profile.Start()
		empty.Stop()
		return empty
	}
	return p.recording
}

// Stop ends the recording. Values that are still pending are not part of it.
func (p *Profile) Stop() { p.orEmpty().Stop() }

// Rows lists every row, longest first.
func (p *Profile) Rows() (rows []ProfileRow) {
	for _, total := range p.orEmpty().Totals() {
		rows = append(rows, ProfileRow(total))
	}
	return rows
}

// String is a table of the longest rows, and of the totals.
func (p *Profile) String() string { return p.orEmpty().Table() }

// WriteTrace writes the first 100,000 events as JSON that Perfetto opens.
func (p *Profile) WriteTrace(w io.Writer) error { return p.orEmpty().WriteTrace(w) }
