package array

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/pcg"
)

// RandomWords returns the next words of a stream, as uint64.
func (d *Device) RandomWords(stream pcg.Stream, count int) *Array {
	var temporaries Scope
	defer temporaries.Release()
	return temporaries.Keep(temporaries.Own(d.Empty(Uint64, 0)).RunPrimitive(Uint64, []int{count}, nil, func(b backend.Backend, _ backend.Scratch, out backend.Dense) error {
		return backend.RandomWords{Out: out, Count: count, Stream: stream}.Run(b)
	}))
}
