package cuda

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/backendtest"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

func open(t *testing.T) *Device {
	adapters, err := Discover()
	if err != nil {
		t.Skip(err)
	}
	d, err := adapters[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Log(d.Info().Name, d.Info().Driver)
	return d
}

func TestBackend(t *testing.T) { backendtest.Run(t, open(t)) }

func TestOwnProductWithoutCUBLAS(t *testing.T) {
	d := open(t)
	d.blas.once.Do(func() {})
	backendtest.RunMatMul(t, d)
}

func TestNoDevicesHaveAReason(t *testing.T) {
	adapters, err := Discover()
	if len(adapters) > 0 {
		t.Skip("there is a GPU")
	}
	if !errors.Is(err, errs.ErrDevice) || !strings.Contains(err.Error(), "driver") {
		t.Errorf("got %v", err)
	}
}

func TestAdoptFindsTheWholeBlock(t *testing.T) {
	d := open(t)
	for _, kind := range []backend.Kind{backend.Plain, backend.Pinned} {
		block, err := d.Alloc(4096, kind)
		if err != nil {
			t.Fatal(err)
		}
		if found, err := d.Adopt(block.Handle + 100); err != nil || found != block {
			t.Errorf("got %+v and %v, want %+v", found, err, block)
		}
		d.Free(block)
	}
	if _, err := d.Adopt(uintptr(unsafe.Pointer(d))); !errors.Is(err, errs.ErrSharing) {
		t.Errorf("ordinary memory: got %v", err)
	}
}

func TestTheSettingForTF32(t *testing.T) {
	for _, setting := range []string{"", "0", "1", "yes"} {
		t.Setenv("NDBRIDGE_TF32", setting)
		if on, err := wantsTF32(); on != (setting == "1") || errors.Is(err, errs.ErrValue) != (setting == "yes") {
			t.Errorf("%q: got %v and %v", setting, on, err)
		}
	}
}

func TestBlockFor(t *testing.T) {
	for _, c := range []struct{ global, local, want []int }{
		{[]int{1000}, nil, []int{250}},
		{[]int{1009}, nil, []int{1}},
		{[]int{1, 1, 128}, nil, []int{1, 1, 64}},
		{[]int{32, 64}, nil, []int{32, 8}},
		{[]int{1024}, []int{512}, []int{512}},
		{[]int{1000}, []int{256}, nil},
		{[]int{1000}, []int{0}, nil},
		{[]int{64, 64}, []int{64, 64}, nil},
		{[]int{64, 64}, []int{64}, nil},
		{[]int{1, 1 << 16}, []int{1, 1}, nil},
		{[]int{-1}, nil, nil},
		{nil, nil, nil},
	} {
		got, err := blockFor(c.global, c.local, 1024)
		if !slices.Equal(got, c.want) || errors.Is(err, errs.ErrValue) != (c.want == nil) {
			t.Errorf("%v in blocks of %v: got %v and %v", c.global, c.local, got, err)
		}
	}
}

func TestLayoutsThatCUBLASReads(t *testing.T) {
	for _, c := range []struct {
		rows, columns       int
		strides             []int
		transposed, leading uintptr
	}{
		{3, 4, []int{12, 4, 1}, 0, 4},
		{3, 4, []int{0, 9, 1}, 0, 9},
		{3, 4, []int{12, 1, 3}, 1, 3},
		{1, 4, []int{4, 0, 1}, 0, 4},
		{1, 4, []int{4, 0, 7}, 1, 7},
		{3, 1, []int{3, 5, 0}, 0, 5},
		{3, 4, []int{12, 0, 1}, 1, 0},
		{3, 4, []int{12, -4, 1}, 1, 0},
		{3, 4, []int{24, 8, 2}, 1, 0},
		{3, 4, []int{-12, 4, 1}, 0, 0},
	} {
		m := matricesOf(backend.Operand{Strides: c.strides}, dtype.Float32, 2, c.rows, c.columns)
		if m.transposed != c.transposed || m.leading != c.leading {
			t.Errorf("%+v: got %+v", c, m)
		}
	}
}
