// Package random draws arrays of random numbers on a device. A backend gives only
// the words of a PCG64 stream, and each distribution is composed from those.
package random //bridge:export

import (
	"encoding/binary"
	"sync"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
	"ndbridge/internal/pcg"
)

// Generator draws random arrays on a device. For one seed, [Generator.Random] and
// [Generator.Uniform] give the bits of NumPy's default_rng. The other methods
// follow NumPy's laws but not its numbers, and agree between devices but for
// rounding. It is safe for concurrent use, and not for cryptography.
//
// A parameter of type any takes a Go number or an *Array. Parameters broadcast
// to the shape, or with no shape, to each other. A draw that fails leaves the
// generator as it was.
type Generator struct {
	device *array.Device
	mutex  sync.Mutex
	state  state
}

// state is what NumPy's PCG64 holds. A float32 takes half a word, and leaves the
// other half for the next.
type state struct {
	Stream   pcg.Stream
	HasSpare bool
	Spare    uint32
}

// NewGenerator returns a generator that draws on d.
func NewGenerator(d *array.Device, seed uint64) *Generator {
	return &Generator{device: d, state: state{Stream: pcg.Seeded(seed)}}
}

// MarshalBinary returns the generator's place in its stream, but not its device.
func (g *Generator) MarshalBinary() ([]byte, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return binary.Append([]byte(stateTag), binary.BigEndian, g.state)
}

// UnmarshalBinary returns to a place that MarshalBinary gave.
func (g *Generator) UnmarshalBinary(data []byte) error {
	var s state
	if len(data) == len(stateTag)+binary.Size(s) && string(data[:len(stateTag)]) == stateTag {
		_, _ = binary.Decode(data[len(stateTag):], binary.BigEndian, &s) // the length is right
	}
	if s.Stream.Increment.Low&1 == 0 {
		return errs.New(errs.ErrFormat, "the data is not the state of a generator")
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.state = s
	return nil
}

const stateTag = "pcg64:"
