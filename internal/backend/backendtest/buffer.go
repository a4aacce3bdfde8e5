package backendtest

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
)

// guard counts the elements that lie around dense data to catch stray writes.
// It is odd, so that the data is not aligned for vector loads.
const guard = 3

// buffer is device memory, with a mirror of what it ought to hold.
type buffer struct {
	dtype  dtype.DType
	memory backend.Memory
	mirror []byte
}

func (b *buffer) at(i int) dtype.Bits {
	size := b.dtype.Size()
	switch data := b.mirror[i*size:]; size {
	case 1:
		return dtype.Bits{uint64(data[0])}
	case 2:
		return dtype.Bits{uint64(binary.NativeEndian.Uint16(data))}
	case 4:
		return dtype.Bits{uint64(binary.NativeEndian.Uint32(data))}
	case 8:
		return dtype.Bits{binary.NativeEndian.Uint64(data)}
	default:
		return dtype.Bits{binary.NativeEndian.Uint64(data), binary.NativeEndian.Uint64(data[8:])}
	}
}

// set avoids Bits.Bytes, which makes x escape under the race detector.
func (b *buffer) set(i int, x dtype.Bits) {
	size := b.dtype.Size()
	switch data := b.mirror[i*size:]; size {
	case 1:
		data[0] = byte(x[0])
	case 2:
		binary.NativeEndian.PutUint16(data, uint16(x[0]))
	case 4:
		binary.NativeEndian.PutUint32(data, uint32(x[0]))
	case 8:
		binary.NativeEndian.PutUint64(data, x[0])
	default:
		binary.NativeEndian.PutUint64(data, x[0])
		binary.NativeEndian.PutUint64(data[8:], x[1])
	}
}

// dense names the elements that follow the guard.
func (b *buffer) dense() backend.Dense { return backend.Dense{Memory: b.memory, Offset: guard} }

// alloc returns a block that is freed when the subtest ends.
func (r *rig) alloc(bytes int, kind backend.Kind) backend.Memory {
	r.Helper()
	r.skipIfShort(bytes, 1<<20+1)
	block, err := r.backend.Alloc(bytes, kind)
	r.must(err)
	r.Cleanup(func() { r.backend.Free(block) })
	return block
}

// newBuffer makes a buffer of poison, with count values from source, if there
// is one, at position start, and a guard after them.
func (r *rig) newBuffer(t dtype.DType, start, count int, source source) *buffer {
	r.Helper()
	r.skipIfShort(count, 100_000)
	b := &buffer{dtype: t, mirror: make([]byte, (start+count+guard)*t.Size())}
	poison(b.mirror)
	for i := 0; source != nil && i < count; i++ {
		b.set(start+i, source())
	}
	b.memory = r.alloc(len(b.mirror), backend.Plain)
	r.must(r.backend.Upload(b.memory, 0, b.mirror))
	return b
}

func (r *rig) denseInput(t dtype.DType, count int, source source) *buffer {
	r.Helper()
	return r.newBuffer(t, guard, count, source)
}

func (r *rig) denseOutput(t dtype.DType, count int) *buffer {
	r.Helper()
	return r.newBuffer(t, guard, count, nil)
}

func (r *rig) download(block backend.Memory, bytes int) []byte {
	r.Helper()
	data := make([]byte, bytes)
	r.must(r.backend.Download(data, block, 0))
	return data
}

// contents returns a buffer whose mirror is what the device holds now.
func (r *rig) contents(b *buffer) *buffer {
	r.Helper()
	return &buffer{dtype: b.dtype, memory: b.memory, mirror: r.download(b.memory, len(b.mirror))}
}

// verify checks the whole of each buffer, guards included, against its mirror.
func (r *rig) verify(match matcher, buffers ...*buffer) {
	r.Helper()
	for which, want := range buffers {
		got, t := r.contents(want), want.dtype
		if bytes.Equal(got.mirror, want.mirror) {
			continue
		}
		for i := range len(want.mirror) / t.Size() {
			if !match(t, got.at(i), want.at(i)) {
				r.Fatalf("buffer %d (%v): position %d of %d holds %s, want %s",
					which, t, i, len(want.mirror)/t.Size(), show(t, got.at(i)), show(t, want.at(i)))
			}
		}
	}
}

func show(t dtype.DType, x dtype.Bits) string {
	return fmt.Sprintf("%v (bytes % x)", x.Value(t), x.Bytes(t))
}

// repeatable checks that work leaves the same bytes in out on every run.
func (r *rig) repeatable(out *buffer, work func()) {
	r.Helper()
	var first []byte
	for run := range 4 {
		r.must(r.backend.Upload(out.memory, 0, out.mirror))
		work()
		got := r.contents(out).mirror
		if run == 0 {
			first = got
		}
		if bytes.Equal(got, out.mirror) || !bytes.Equal(got, first) {
			r.Fatalf("run %d wrote nothing, or not what the first run did", run)
		}
	}
}

// launches runs work, and checks that the backend counted it.
func (r *rig) launches(work func() error) {
	r.Helper()
	before := backend.KernelsLaunched.Value()
	r.must(work())
	if backend.KernelsLaunched.Value() == before {
		r.Error("no kernel launch was counted")
	}
}
