package gpu

import (
	"errors"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestPrefaultMapsItsPagesAndKeepsTheirContents(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 6*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(memory) }()
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	if errors.Is(unix.Madvise(memory[:page], unix.MADV_POPULATE_WRITE), unix.EINVAL) {
		t.Skip("this kernel cannot populate pages")
	}
	memory[2*page] = 7

	prefault(memory[2*page+100 : 4*page+1])

	resident := make([]byte, 6)
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE,
		uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), uintptr(unsafe.Pointer(&resident[0]))); errno != 0 {
		t.Fatal(errno)
	}
	if want := []byte{1, 0, 1, 1, 1, 0}; !slices.Equal(resident, want) || memory[2*page] != 7 {
		t.Errorf("pages %v are resident, want %v; the neighbouring byte is %d, want 7", resident, want, memory[2*page])
	}
}
