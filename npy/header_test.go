package npy_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"

	npyio "codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"
	"pgregory.net/rapid"

	"ndbridge/internal/dtype"
	"ndbridge/internal/layout"
	"ndbridge/internal/seeded"
	"ndbridge/npy"
)

// array is one .npy file, taken apart.
type array struct {
	npy.Header
	encoded, data []byte
}

func golden(t testing.TB, name string) []byte {
	t.Helper()
	contents, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// split takes apart the arrays that follow one another in a stream.
func split(t testing.TB, contents []byte) (arrays []array) {
	t.Helper()
	for stream := bytes.NewBuffer(contents); ; {
		rest := stream.Bytes()
		h, err := npy.ReadHeader(stream)
		if errors.Is(err, io.EOF) {
			return arrays
		}
		if err != nil {
			t.Fatal(err)
		}
		encoded := rest[:len(rest)-stream.Len()]
		arrays = append(arrays, array{h, encoded, stream.Next(h.DataBytes())})
	}
}

func TestEveryDTypeInBothByteOrders(t *testing.T) {
	arrays := split(t, golden(t, "dtypes.npy"))
	if len(arrays) != 2*len(dtype.All) {
		t.Fatalf("read %d arrays", len(arrays))
	}
	for i, got := range arrays {
		elem := dtype.All[i/2]
		if want := (npy.Header{DType: elem, Shape: []int{3}, BigEndian: i%2 == 1 && elem.Size() > 1}); !reflect.DeepEqual(got.Header, want) {
			t.Errorf("got %+v, want %+v", got.Header, want)
		}
		var want []byte
		for x := range int64(3) {
			bits := dtype.FromInt(elem, x)
			if elem.Is(dtype.Complex) {
				bits = dtype.FromComplex(elem, complex(float64(x), float64(-2*x)))
			}
			want = append(want, bits.Bytes(elem)...)
		}
		got.ToNative(got.data[:elem.Size()])
		got.ToNative(got.data[elem.Size():])
		if !bytes.Equal(got.data, want) {
			t.Errorf("%+v: data is % x, want % x", got.Header, got.data, want)
		}
	}
}

func TestShapesAndOrders(t *testing.T) {
	arrays := split(t, golden(t, "shapes.npy"))
	for i, shape := range [][]int{{}, {0}, {3, 0}, {5}, {1, 5}, {10, 2}, {2, 1, 10}, slices.Repeat([]int{1}, 64)} {
		got := arrays[i]
		if !slices.Equal(got.Shape, shape) || got.Fortran != (i == 5 || i == 6) || len(got.data) != layout.Size(shape) {
			t.Errorf("shape %v: got %+v with %d bytes", shape, got.Header, len(got.data))
		}
		// NumPy was given each of these in Fortran order.
		if got.Fortran = true; !bytes.Equal(got.Encode(), got.encoded) {
			t.Errorf("got  %q\nwant %q", got.Encode(), got.encoded)
		}
	}
}

func TestEncodeWritesWhatNumPyDoes(t *testing.T) {
	for _, a := range split(t, append(golden(t, "dtypes.npy"), golden(t, "shapes.npy")...)) {
		if got := a.Encode(); !bytes.Equal(got, a.encoded) {
			t.Errorf("got  %q\nwant %q", got, a.encoded)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		h := npy.Header{
			DType:     rapid.SampledFrom(dtype.All).Draw(t, "dtype"),
			Shape:     rapid.SliceOfN(rapid.IntRange(2, 3000), 2, 4).Draw(t, "shape"),
			Fortran:   rapid.Bool().Draw(t, "fortran"),
			BigEndian: rapid.Bool().Draw(t, "big-endian"),
		}
		h.Shape = append(h.Shape, slices.Repeat([]int{1}, rapid.IntRange(0, 60).Draw(t, "unit axes"))...)
		encoded := h.Encode()
		if len(encoded)%64 != 0 {
			t.Fatalf("the data would start at byte %d", len(encoded))
		}
		h.BigEndian = h.BigEndian && h.DType.Size() > 1
		if got, err := npy.ReadHeader(bytes.NewReader(encoded)); err != nil || !reflect.DeepEqual(got, h) {
			t.Fatalf("got %+v, %v", got, err)
		}
		peer, err := npyio.NewReader(bytes.NewReader(encoded))
		if err != nil || !slices.Equal(peer.Header.Descr.Shape, h.Shape) || peer.Header.Descr.Fortran != h.Fortran {
			t.Fatalf("npyio read %+v, %v", peer, err)
		}
	})
}

func TestNpyioReadsWhatWeWrite(t *testing.T) {
	wants := map[npy.DType]any{
		dtype.Bool: []bool{false, true, true},
		dtype.Int8: []int8{0, 1, 2}, dtype.Int16: []int16{0, 1, 2},
		dtype.Int32: []int32{0, 1, 2}, dtype.Int64: []int64{0, 1, 2},
		dtype.Uint8: []uint8{0, 1, 2}, dtype.Uint16: []uint16{0, 1, 2},
		dtype.Uint32: []uint32{0, 1, 2}, dtype.Uint64: []uint64{0, 1, 2},
		dtype.Float16: []float16.Num{float16.New(0), float16.New(1), float16.New(2)},
		dtype.Float32: []float32{0, 1, 2}, dtype.Float64: []float64{0, 1, 2},
		dtype.Complex64: []complex64{0, 1 - 2i, 2 - 4i}, dtype.Complex128: []complex128{0, 1 - 2i, 2 - 4i},
	}
	for _, a := range split(t, golden(t, "dtypes.npy")) {
		var got npyio.Array
		if err := npyio.Read(bytes.NewReader(append(a.Encode(), a.data...)), &got); err != nil {
			t.Errorf("%+v: %v", a.Header, err)
		} else if !reflect.DeepEqual(got.Data(), wants[a.DType]) {
			t.Errorf("%+v: npyio read %#v", a.Header, got.Data())
		}
	}
	for _, a := range split(t, golden(t, "shapes.npy")) {
		peer, err := npyio.NewReader(bytes.NewReader(a.Encode()))
		if err != nil || !slices.Equal(peer.Header.Descr.Shape, a.Shape) || peer.Header.Descr.Fortran != a.Fortran {
			t.Errorf("%+v: npyio read %+v, %v", a.Header, peer, err)
		}
	}
}

var small = npy.Header{DType: dtype.Float32, Shape: []int{2, 4}}

func BenchmarkEncode(b *testing.B) {
	for b.Loop() {
		small.Encode()
	}
}

func BenchmarkReadHeader(b *testing.B) {
	encoded := small.Encode()
	for b.Loop() {
		if _, err := npy.ReadHeader(bytes.NewReader(encoded)); err != nil {
			b.Fatal(err)
		}
	}
}
