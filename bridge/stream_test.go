package bridge_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	npyio "codeberg.org/sbinet/npyio/npy"

	"ndbridge/bridge"
	"ndbridge/internal/backend"
	"ndbridge/npy"
)

func saved(t *testing.T, a *bridge.Array) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, bridge.Save(&file, a))
	return file.Bytes()
}

func load(t *testing.T, s *bridge.Scope, r io.Reader, d *bridge.Device) *bridge.Array {
	t.Helper()
	a, err := bridge.Load(r, d)
	must(t, err)
	return s.Own(a)
}

func TestSaveAndLoadEachLayout(t *testing.T) {
	s := scoped(t)
	m := s.Own(bridge.FromSlice(counting[int32](6), 2, 3))
	for name, c := range map[string]struct {
		a       *bridge.Array
		fortran bool
		stored  []int32
	}{
		"rows":    {m, false, []int32{0, 1, 2, 3, 4, 5}},
		"columns": {m.Transpose(), true, []int32{0, 1, 2, 3, 4, 5}},
		"strided": {m.Flip(1), false, []int32{2, 1, 0, 5, 4, 3}},
		"offset":  {m.Index(1), false, []int32{3, 4, 5}},
		"pending": {m.Transpose().Add(1), true, []int32{1, 2, 3, 4, 5, 6}},
		"scalar":  {m.Index(1, 1), false, []int32{4}},
		"empty":   {m.Index(bridge.Span(0, 0)), false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			file := saved(t, c.a)
			peer, err := npyio.NewReader(bytes.NewReader(file))
			must(t, err)
			var stored []int32
			must(t, peer.Read(&stored))
			if descr := peer.Header.Descr; descr.Fortran != c.fortran || !slices.Equal(descr.Shape, c.a.Shape()) ||
				!slices.Equal(stored, c.stored) {
				t.Errorf("npyio reads %+v with %v", descr, stored)
			}
			back := load(t, s, iotest.OneByteReader(bytes.NewReader(file)), nil)
			if want(t, back, elements[int32](t, c.a), c.a.Shape()...); back.IsContiguous() == c.fortran {
				t.Errorf("the strides are %v", back.Strides())
			}
		})
	}
}

func TestAStreamOfManyChunks(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s, data := scoped(t), counting[int64](1100*1000)
		header := npy.Header{DType: bridge.Int64, Shape: []int{1100, 1000}, Fortran: true}
		file := saved(t, s.Own(bridge.FromSliceOn(d, data, 1000, 1100)).Transpose())
		var back *bridge.Array
		uploads := counted(backend.Uploads, func() { back = load(t, s, bytes.NewReader(file), d) })
		if !bytes.HasPrefix(file, header.Encode()) || back.Device() != d || uploads != 1 ||
			!slices.Equal(elements[int64](t, back.Transpose()), data) {
			t.Errorf("got %v after %d uploads, or other elements", back, uploads)
		}
	})
}

func TestLoadConvertsForeignBytes(t *testing.T) {
	s := scoped(t)
	stream := bytes.NewReader(slices.Concat(
		npy.Header{DType: bridge.Complex64, Shape: []int{1}, BigEndian: true}.Encode(), []byte{0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0},
		npy.Header{DType: bridge.Bool, Shape: []int{3}}.Encode(), []byte{0, 1, 200},
	))
	want(t, load(t, s, stream, nil), []complex64{1 - 2i})
	want(t, load(t, s, stream, nil).Reinterpret(bridge.Uint8), []uint8{0, 1, 1})
	if _, err := bridge.Load(stream, nil); err != io.EOF { //nolint:errorlint // it must be the bare value
		t.Errorf("got %v at the end of the stream", err)
	}
}

func TestLoadRefusesEveryTruncation(t *testing.T) {
	file := saved(t, scoped(t).Own(cpu.Ones(bridge.Float64, 3)))
	for length := 1; length < len(file); length++ {
		err := second(bridge.Load(bytes.NewReader(file[:length]), nil))
		if wantError(t, err, bridge.ErrFormat, "truncated"); errors.Is(err, io.EOF) {
			t.Errorf("%d bytes look like a clean end", length)
		}
	}
	wantError(t, second(bridge.Load(bytes.NewReader(file), cpu.WithoutFP64())), bridge.ErrUnsupported, "float64")
}

// spy notes the most array memory that is live during any read.
type spy struct {
	io.Reader
	peak int
}

func (s *spy) Read(p []byte) (int, error) {
	s.peak = max(s.peak, backend.LiveBytes.Value())
	return s.Reader.Read(p)
}

func TestAForgedSizeCostsNothing(t *testing.T) {
	noLeaks(t)
	forged := func(size int) *spy {
		header := npy.Header{DType: bridge.Uint8, Shape: []int{size}}
		return &spy{Reader: bytes.NewReader(append(header.Encode(), make([]byte, 5<<20)...))}
	}
	wantError(t, second(bridge.Load(forged(1<<60), nil)), bridge.ErrOutOfMemory, "limit")

	stream, live := forged(512<<20), backend.LiveBytes.Value()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantError(t, second(bridge.Load(stream, nil)), bridge.ErrFormat, "truncated")
	runtime.ReadMemStats(&after)
	if heap := after.TotalAlloc - before.TotalAlloc; heap > 16<<20 || stream.peak > live {
		t.Errorf("it took %d bytes of the Go heap and %d of array memory", heap, stream.peak-live)
	}
	// This one is believed, and then ends too soon.
	wantError(t, second(bridge.Load(forged(6<<20), nil)), bridge.ErrFormat, "truncated")
}

// fullDisk takes so many bytes.
type fullDisk int

var errDisk = errors.New("the disk failed")

func (room *fullDisk) Write(p []byte) (int, error) {
	if *room -= fullDisk(len(p)); *room < 0 {
		return 0, errDisk
	}
	return len(p), nil
}

func TestTheCallersErrorsPassThrough(t *testing.T) {
	a := scoped(t).Own(cpu.Ones(bridge.Float64, 3)).Flip()
	file := saved(t, a)
	for _, length := range []int{0, 20, len(file) - 1} {
		room := fullDisk(length)
		wantError(t, bridge.Save(&room, a), errDisk, "save: ")
		failing := io.MultiReader(bytes.NewReader(file[:length]), iotest.ErrReader(errDisk))
		wantError(t, second(bridge.Load(failing, nil)), errDisk, "load: ")
	}
}
