//go:build unix

package vector

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced is a page between two that fault when touched.
type fenced []byte

func newFenced(t *testing.T) fenced {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:2*size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return pages[size : 2*size]
}

// place copies data up against one fence or the other.
func (f fenced) place(data []byte, atEnd bool) []byte {
	if atEnd {
		f = f[len(f)-len(data):]
	}
	return f[:copy(f, data)]
}

// Every window of the operands must give that window of the whole result, NaN
// payloads included, without touching a byte beyond it, and also in place.
func TestWindowsStayInBoundsAndAgree(t *testing.T) {
	const total, longest = 400, 100
	outPage, pages := newFenced(t), []fenced{newFenced(t), newFenced(t), newFenced(t)}
	for _, s := range subjects(t) {
		t.Run(s.name, func(t *testing.T) {
			operands := s.draw(total)
			whole := s.compute(s.loop, total, operands)
			for n := 1; n <= longest; n++ {
				window := func(data []byte) []byte { return data[3*n*len(data)/total : 4*n*len(data)/total] }
				want := window(whole)
				for _, atEnd := range []bool{false, true} {
					for reused := -1; reused < len(operands); reused++ {
						placed := make([][]byte, len(operands))
						for i, operand := range operands {
							placed[i] = pages[i].place(window(operand), atEnd)
						}
						out := outPage.place(slices.Repeat([]byte{0xa5}, len(want)), atEnd)
						if reused >= 0 && len(placed[reused]) == len(want) {
							out = placed[reused]
						}
						if call(s.loop, n, out, placed); !bytes.Equal(out, want) {
							t.Fatalf("n=%d, over operand %d: got %x, want %x", n, reused, out, want)
						}
					}
				}
			}
		})
	}
}

func TestReductionsStayInBounds(t *testing.T) {
	reducesInBounds(t, SumFloat32, MinFloat32, MaxFloat32)
	reducesInBounds(t, SumFloat64, MinFloat64, MaxFloat64)
}

func reducesInBounds[T float](t *testing.T, sum, least, greatest func([]T) T) {
	page := newFenced(t)
	all := unsafe.Slice((*T)(unsafe.Pointer(&page[0])), len(page)/int(unsafe.Sizeof(T(0))))
	for i := range all {
		all[i] = 1
	}
	for n := 1; n <= len(all); n++ {
		for _, x := range [][]T{all[:n], all[len(all)-n:]} {
			if sum(x) != T(n) || least(x) != 1 || greatest(x) != 1 {
				t.Fatalf("%d ones: sum %v, min %v, max %v", n, sum(x), least(x), greatest(x))
			}
		}
	}
}
