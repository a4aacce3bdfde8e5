package bridge_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ndbridge/bridge"
	"ndbridge/internal/dtype"
	"ndbridge/npy"
)

// anyBits returns an array of random bytes, with one bit pattern for every NaN.
func anyBits(s *bridge.Scope, d *bridge.Device, t bridge.DType, rows, columns int) *bridge.Array {
	data := make([]byte, rows*columns*t.Size())
	rand.NewChaCha8([32]byte{byte(t)}).Read(data) //nolint:errcheck // it never fails
	a := s.Own(bridge.FromSliceOn(cpu, data)).Reinterpret(dtype.Part(t))
	if t == bridge.Bool {
		a = a.Reinterpret(bridge.Int8).Less(0)
	} else if t.Is(dtype.Inexact) {
		a = bridge.Where(a.IsNaN(), math.NaN(), a)
	}
	return a.Reinterpret(t).Reshape(rows, columns).To(d)
}

// wantSame compares the types, shapes and bytes of two arrays.
func wantSame(t tester, got, expected *bridge.Array) {
	t.Helper()
	var s bridge.Scope
	defer s.Release()
	raw := func(a *bridge.Array) []byte {
		return elements[uint8](t, s.Use(a).To(cpu).Copy().Ravel().Reinterpret(bridge.Uint8))
	}
	if !bytes.Equal(raw(got), raw(expected)) || got.DType() != expected.DType() || !slices.Equal(got.Shape(), expected.Shape()) {
		t.Errorf("got %v %+[1]v, want %v %+[2]v", got, expected)
	}
}

type record struct {
	Weights, Absent *bridge.Array
	Part            bridge.Slice
}

var codecs = map[string]func(from, to *record) error{
	"json": func(from, to *record) error {
		text, err := json.MarshalIndent(from, "", " ")
		return errors.Join(err, json.Unmarshal(text, to))
	},
	"xml": func(from, to *record) error {
		text, err := xml.Marshal(from)
		return errors.Join(err, xml.Unmarshal(text, to))
	},
	"gob": func(from, to *record) error {
		var stream bytes.Buffer
		return errors.Join(gob.NewEncoder(&stream).Encode(from), gob.NewDecoder(&stream).Decode(to))
	},
}

func TestEveryCodecKeepsEveryBit(t *testing.T) {
	s := scoped(t)
	for name, copyBy := range codecs {
		for _, of := range dtype.All {
			a := anyBits(s, cpu, of, 20, 30)
			for _, a := range []*bridge.Array{a, a.Transpose(), a.Flip(), a.Index(1, 2), a.Index(bridge.Span(0, 0))} {
				from, to := record{Weights: a, Part: bridge.All().To(-2).By(3)}, record{}
				if err := copyBy(&from, &to); err != nil || to.Absent != nil || to.Part != from.Part {
					t.Fatalf("%s of %v: got %v, and %v", name, a, to, err)
				}
				wantSame(t, s.Own(to.Weights), a)
			}
		}
		wantError(t, copyBy(&record{Weights: cpu.Empty(bridge.Int8, -1)}, new(record)), bridge.ErrShape, "")
	}
}

func TestDecodingReplacesAnArrayOnItsDevice(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s := scoped(t)
		for name, copyBy := range codecs {
			to := record{Weights: s.Own(d.Ones(bridge.Int32, 2))}
			view := to.Weights.Flip()
			must(t, copyBy(&record{Weights: s.Own(bridge.FromSliceOn(d, []float32{1, 2, 3}))}, &to))
			wantError(t, to.Weights.UnmarshalBinary([]byte("text")), bridge.ErrFormat, "not a .npy file")
			want(t, to.Weights, []float32{1, 2, 3})
			want(t, view, []int32{1, 1})
			if to.Weights.Device() != d || !to.Weights.Writable() {
				t.Errorf("%s gave %v", name, to.Weights)
			}
		}
	})
}

func TestJSONSpelling(t *testing.T) {
	for expected, value := range map[string]any{
		`{"dtype":"float32","shape":[2,3],"data":[0.1,-0.0,1e+30,"NaN","Infinity","-Infinity"]}`: bridge.FromSlice(
			[]float64{0.1, math.Copysign(0, -1), 1e30, math.NaN(), math.Inf(1), math.Inf(-1)}, 2, 3).AsType(bridge.Float32),
		`{"dtype":"complex128","shape":[],"data":[[1,-2]]}`:            cpu.Full(1-2i, bridge.Complex128),
		`{"dtype":"uint64","shape":[1],"data":[18446744073709551615]}`: bridge.FromSlice([]uint64{math.MaxUint64}),
		`{"dtype":"bool","shape":[2],"data":[false,true]}`:             bridge.FromSlice([]uint8{0, 2}).Reinterpret(bridge.Bool),
		`["cpu","1:5","::-1","Kernel(, )"]`:                            []any{cpu, bridge.Span(1, 5), bridge.All().By(-1), new(bridge.Kernel)},
	} {
		if got, err := json.Marshal(value); string(got) != expected {
			t.Errorf("got %s and %v, want %s", got, err, expected)
		}
	}
	spec := bridge.Spec{Device: cpu}
	wantError(t, json.Unmarshal([]byte(`{"Device":"gpu"}`), &spec), bridge.ErrDevice, "FindDevice")
	for _, text := range []string{"", "3", "a:b", "1:2:3:4"} {
		wantError(t, new(bridge.Slice).UnmarshalText([]byte(text)), bridge.ErrFormat, "not a slice")
	}
}

func TestADereferencedArrayIsRefused(t *testing.T) {
	a := scoped(t).Own(bridge.FromSlice([]int{1}))
	copied := reflect.ValueOf(a).Elem().Interface() // *a, which go vet would report
	for _, marshal := range []func(any) ([]byte, error){json.Marshal, xml.Marshal} {
		_, err := marshal(copied)
		wantError(t, err, bridge.ErrValue, "encode the *Array")
	}
}

func arrayJSON(of, shape, data string) string {
	return fmt.Sprintf(`{"dtype":"%s","shape":%s,"data":%s}`, of, shape, data)
}

var badJSON = map[string]string{
	`[1,2]`:                                                          "an object with dtype",
	`{}`:                                                             "the dtype",
	`{"dtype":"int8","data":[1]}`:                                    "a list for its shape",
	arrayJSON("object", "[]", "[1]"):                                 `"object" is none of`,
	arrayJSON("int8", "[1]", "null"):                                 "one for its data",
	arrayJSON("int8", "[null]", "[]"):                                "list of integers",
	arrayJSON("int8", "[-1]", "[1]"):                                 "negative",
	arrayJSON("int8", "[0]", "[1]"):                                  "takes 0 numbers, but there are 1",
	arrayJSON("int8", "[1099511627776]", "[1]"):                      "but there are 1",
	arrayJSON("int8", "[4294967296,4294967296]", "[]"):               "limit",
	arrayJSON("int8", "[1"+strings.Repeat(",1", 64)+"]", "[1]"):      "limit of 64 dimensions",
	arrayJSON("int8", "[2,1]", "[[1],[2]]"):                          "flat list",
	arrayJSON("int8", "[2]", "[1,128]"):                              "element 1",
	arrayJSON("int8", "[1]", "[1.5]"):                                "element 0",
	arrayJSON("uint8", "[1]", "[-1]"):                                "element 0",
	arrayJSON("bool", "[1]", "[1]"):                                  "element 0",
	arrayJSON("float16", "[1]", "[70000]"):                           "element 0",
	arrayJSON("float32", "[1]", "[1e39]"):                            "element 0",
	arrayJSON("float32", "[1]", "[null]"):                            "element 0",
	arrayJSON("float32", "[3]", `["1,2,3"]`):                         "element 0",
	arrayJSON("complex64", "[1]", "[1,2]"):                           "element 0",
	arrayJSON("complex64", "[2]", "[[1,2,3],[4]]"):                   "element 0",
	arrayJSON("int8", "[1]", strings.Repeat("[", 20_000)+"1 and on"): "depth",
}

func TestBadEncodingsAreRefused(t *testing.T) {
	noLeaks(t)
	for text, cause := range badJSON {
		wantError(t, new(bridge.Array).UnmarshalJSON([]byte(text)), bridge.ErrFormat, cause)
	}
	header := npy.Header{DType: bridge.Int8, Shape: []int{2}}.Encode()
	wantError(t, new(bridge.Array).UnmarshalBinary(append(header, 1, 2, 3)), bridge.ErrFormat, "1 stray bytes")
	forged := npy.Header{DType: bridge.Int8, Shape: []int{1 << 50}}.Encode()
	wantError(t, new(bridge.Array).UnmarshalBinary(forged), bridge.ErrFormat, "truncated")

	var s bridge.Scope
	defer s.Release()
	huge := s.Own(cpu.Ones(bridge.Float64)).BroadcastTo(1 << 50)
	for _, marshal := range []func() ([]byte, error){huge.MarshalJSON, huge.MarshalBinary} {
		_, err := marshal()
		wantError(t, err, bridge.ErrOutOfMemory, "")
	}
}

// fuzzDecoder checks that what decodes also encodes, to something that decodes alike.
func fuzzDecoder(f *testing.F, decode func(*bridge.Array, []byte) error, encode func(*bridge.Array) ([]byte, error)) {
	for _, of := range []bridge.DType{bridge.Bool, bridge.Int16, bridge.Float16, bridge.Complex64} {
		var s bridge.Scope
		seed, err := encode(anyBits(&s, cpu, of, 2, 2))
		must(f, err)
		f.Add(seed)
		s.Release()
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var s bridge.Scope
		defer s.Release()
		first, second := s.Own(cpu.Ones(bridge.Int8)), s.Own(cpu.Ones(bridge.Int8))
		if err := decode(first, data); err != nil {
			wantError(t, err, bridge.ErrFormat, "")
			return
		}
		again, err := encode(first)
		must(t, errors.Join(err, decode(second, again)))
		wantSame(t, second, first)
	})
}

func FuzzUnmarshalJSON(f *testing.F) {
	fuzzDecoder(f, (*bridge.Array).UnmarshalJSON, (*bridge.Array).MarshalJSON)
}

func FuzzUnmarshalBinary(f *testing.F) {
	fuzzDecoder(f, (*bridge.Array).UnmarshalBinary, (*bridge.Array).MarshalBinary)
}

func TestWriteToCountsItsBytes(t *testing.T) {
	var written, saved bytes.Buffer
	a := bridge.FromSlice([]int16{1, 2, 3})
	n, err := a.WriteTo(&written)
	must(t, errors.Join(err, bridge.Save(&saved, a)))
	if n != int64(saved.Len()) || !bytes.Equal(written.Bytes(), saved.Bytes()) {
		t.Errorf("wrote %d bytes: %q", n, &written)
	}
}

func TestVerbsPrintAsForNestedSlices(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		floats := bridge.FromSliceOn(d, []float32{0.1, -2, 3e10, 4, 5, 6}, 2, 3)
		for _, c := range []struct {
			array, like any
			formats     string
		}{
			{floats.Transpose(), [][]float32{{0.1, 4}, {-2, 5}, {3e10, 6}}, "%+v %f %8.2f %-8.1e %+g"},
			{bridge.FromSliceOn(d, []int16{-1, 255}), []int16{-1, 255}, "%+v %d %04d %x %#o %b"},
			{bridge.FromSliceOn(d, []bool{true, false}), []bool{true, false}, "%+v %t"},
			{d.Full(0.1+2i, bridge.Complex64), complex64(0.1 + 2i), "%+v %.2f"},
			{d.Empty(bridge.Int8, 1<<40, 0), []int{}, "%+v %d"},
			{floats, floats.String(), "%v %s %q %40v"},
			{(*bridge.Array)(nil), "Array(error: the array is nil or was never made)", "%v %+v"},
		} {
			for format := range strings.FieldsSeq(c.formats) {
				if got, expected := fmt.Sprintf(format, c.array), fmt.Sprintf(format, c.like); got != expected {
					t.Errorf("%s gave %s, want %s", format, got, expected)
				}
			}
		}
	})
}

func TestLargeArraysPrintTheirEnds(t *testing.T) {
	a := cpu.Arange(0, 2000, 1, bridge.Int32).Reshape(2, 1, 1000).Flip(0)
	if got := fmt.Sprintf("%d", a); got != "[[[1000 1001 1002 ... 1997 1998 1999]] [[0 1 2 ... 997 998 999]]]" {
		t.Errorf("got %s", got)
	}
	for _, shape := range [][]int{slices.Repeat([]int{2}, 60), slices.Repeat([]int{100}, 9)} {
		got := fmt.Sprintf("%d", cpu.Ones(bridge.Int8).BroadcastTo(shape...))
		if shown := strings.Count(got, "1"); shown < 1000 || shown > 2000 || !strings.HasSuffix(got, "] ...]") {
			t.Errorf("shape %v shows %d elements", shape, shown)
		}
	}
}

func TestLogs(t *testing.T) {
	var log bytes.Buffer
	a := bridge.FromSlice([]float64{1, math.NaN()}, 2, 1)
	slog.New(slog.NewJSONHandler(&log, nil)).Info("step", "weights", a)
	var logged record
	must(t, json.Unmarshal(log.Bytes(), &logged))
	wantSame(t, logged.Weights, a)

	slog.New(slog.NewTextHandler(&log, nil)).Info("step", "a", a, "b", cpu.Ones(bridge.Int8, 2000), "c", a.Reshape(5), "d", cpu)
	for _, part := range []string{`a.dtype=float64 a.shape="[2 1]" a.data="[1,\"NaN\"]"`, `b.summary="[1 1 1 ... 1 1 1]"`, `c.error="reshape`, "d=cpu"} {
		if !strings.Contains(log.String(), part) {
			t.Errorf("no %s in %s", part, &log)
		}
	}
}

func TestGoNeverSeesABoolAboveOne(t *testing.T) {
	s := scoped(t)
	raw := s.Own(bridge.FromSlice([]uint8{0, 1, 2}))
	flags := raw.Reinterpret(bridge.Bool)
	_, err := bridge.View[bool](flags)
	wantError(t, err, bridge.ErrSharing, "NotEqual(false)")
	want(t, raw, []uint8{0, 1, 2})
	want(t, flags, []bool{false, true, true})
	viewed, err := bridge.View[bool](flags.NotEqual(false))
	if err != nil || !slices.Equal(viewed, []bool{false, true, true}) {
		t.Errorf("got %v, and %v", viewed, err)
	}
}
