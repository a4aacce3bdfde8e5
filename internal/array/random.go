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
	var temporaries Scope
	defer temporaries.Release()
	origin := temporaries.Own(d.Empty(t, 0))
	if err := origin.Err(); err != nil {
		return Failed(err)
	}
	if _, has := backend.As[backend.NormalRandomizer](origin.engine().Backend()); !has {
		return nil
	}
	return temporaries.Keep(origin.RunPrimitive(t, []int{count}, nil, func(b backend.Backend, _ backend.Scratch, out backend.Dense) error {
		return backend.RandomNormals{Type: t, Out: out, Count: count, Stream: stream}.Run(b)
	}))
}
