package backendtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"ndbridge/internal/backend"
)

func testTransfer(r *rig) {
	sizes := []int{1, 3, 4097, 1<<16 - 1, 1<<20 + 1, 9<<20 + 7}
	if stress {
		sizes = append(sizes, 2<<20, 4<<20-1, 130<<20+3)
	}
	for _, size := range sizes {
		want := r.noise(size)
		for _, k := range kernelKinds {
			r.run(fmt.Sprint(k.name, " ", size), func(r *rig) { testRoundTrip(r, k.kind, want) })
		}
		r.run(fmt.Sprint("through mapped ", size), func(r *rig) { testMapped(r, want) })
	}
	r.run("in order", testOrder)
}

func (r *rig) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(r.random.Uint32())}).Read(data) // It never fails.
	return data
}

func (r *rig) sameBytes(got, want []byte) {
	r.Helper()
	if bytes.Equal(got, want) {
		return
	}
	for i := range want {
		if got[i] != want[i] {
			r.Fatalf("byte %d of %d is %#x, want %#x", i, len(want), got[i], want[i])
		}
	}
}

// testRoundTrip uploads, copies within a block and between two, and downloads,
// all at odd offsets.
func testRoundTrip(r *rig, kind backend.Kind, data []byte) {
	size := len(data)
	want := make([]byte, 2*size+20)
	poison(want)
	block, other := r.alloc(len(want), kind), r.alloc(size+1, backend.Plain)
	r.must(r.backend.Upload(block, 0, want))

	src := append([]byte{0}, data...)[1:]
	r.must(r.backend.Upload(block, 5, src))
	clear(src)
	r.must(r.backend.Copy(block, size+12, block, 5, size))
	r.must(r.backend.Copy(other, 1, block, size+12, size))
	copy(want[5:], data)
	copy(want[size+12:], data)
	r.sameBytes(r.download(block, len(want)), want)

	got := make([]byte, size+6)
	poison(got)
	r.must(r.backend.Download(got[3:3+size], other, 1))
	r.sameBytes(got, want[2:size+8])
}

func testMapped(r *rig, want []byte) {
	block := r.alloc(len(want)+7, backend.Plain)
	staging := r.alloc(len(want)+1, backend.Mapped).HostBytes()[1 : 1+len(want)]
	copy(staging, want)
	r.must(r.backend.Upload(block, 7, staging))
	clear(staging)
	r.must(r.backend.Download(staging, block, 7))
	r.sameBytes(staging, want)
}

// testOrder enqueues overlapping writes, large and small, with no wait between.
func testOrder(r *rig) {
	const size = 1 << 20
	for _, k := range kernelKinds {
		want, noise := make([]byte, 2*size), r.noise(size)
		block := r.alloc(len(want), k.kind)
		r.must(r.backend.Upload(block, 0, want))
		for range 40 {
			count := 1 + r.random.IntN(size>>r.random.IntN(16))
			low, high := r.random.IntN(size-count+1), size+r.random.IntN(size-count+1)
			r.must(r.backend.Upload(block, low, noise[size-count:]))
			r.must(r.backend.Copy(block, high, block, low, count))
			copy(want[low:], noise[size-count:])
			copy(want[high:], noise[size-count:])
		}
		r.sameBytes(r.download(block, len(want)), want)
	}
}
