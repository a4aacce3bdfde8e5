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

// RandomNormals returns standard normal numbers, or nil if the backend cannot draw them itself.
func (d *Device) RandomNormals(stream pcg.Stream, t DType, count int) *Array {
	origin := d.Empty(t, 0)
	if origin.Err() != nil {
		return origin
	}
	defer origin.Release()
	if _, has := backend.As[backend.NormalRandomizer](origin.engine().Backend()); !has {
		return nil
	}
	return origin.RunPrimitive(t, []int{count}, nil, func(b backend.Backend, _ backend.Scratch, out backend.Dense) error {
		return backend.RandomNormals{Type: t, Out: out, Count: count, Stream: stream}.Run(b)
	})
}
